/* What the two ends of the guest's tests agree on. Samples on ping/N come back on pong/N. */
#pragma once

#define STREAMS 4
#define URGENT_STREAM 1 /* its pongs have a transport priority */
#define URGENT_PRIORITY 46
