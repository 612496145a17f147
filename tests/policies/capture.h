/* tshark as the judge of what Bora sends on the sandbox's loopback. */
#pragma once

void capture_start(void);

/* Requires that nothing is malformed, and that each of the display filters, which end with NULL,
 * passes something. */
void capture_judge(const char *const *filters);
