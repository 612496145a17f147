/* One side of a reliable, keep-last-1 ping-pong, made with some DDS implementation and its default
 * settings. Each implementation defines these calls. A failure ends the program. */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

void side_open(const char *read_topic, const char *write_topic);
void side_write(int64_t sent);

/* Waits for a sample, for at most this many nanoseconds. */
void side_wait(int64_t timeout);

void side_close(void);

/* Defined by main.c, and called for each sample: in side_wait(), or on one listener thread. */
void side_heard(int64_t sent);

#ifdef __cplusplus
}
#endif
