/* One process's part in a benchmark, made with some DDS implementation. Each implementation defines
 * these calls, and the same roles drive them all. Samples are reliable and volatile KeyedSeqs with
 * one key. A failure ends the program. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SIDE_FIXED_SIZE 12 /* of a KeyedSeq without its baggage */
#define SIDE_BLOCKING_NS 100000000
#define SIDE_BAGGAGE_FILL 0xee

enum side_topic {
    SIDE_PING, /* these two keep the last sample */
    SIDE_PONG,
    SIDE_DATA, /* and this keeps all */
    SIDE_TOPICS,
};

extern const char *const side_topic_names[SIDE_TOPICS];

/* `tuning` names a configuration of the implementation's own; NULL is its defaults. */
void side_open(const char *tuning);

/* Its samples all have this size. */
void side_add_writer(enum side_topic topic, uint32_t size);

/* At most one reader `waits`. The others have a listener. */
void side_add_reader(enum side_topic topic, bool waits);

bool side_is_matched(enum side_topic writer);

/* One thread at a time for each topic. False if the writer stayed full. */
bool side_write(enum side_topic topic, uint32_t seq);

/* Sends what a tuned writer is holding back for a fuller datagram. */
void side_flush(enum side_topic topic);

/* Waits on a waitset for at most this many nanoseconds, and takes what has come. */
void side_wait(int64_t timeout);

/* Replaces a second participant, which has a writer and a reader of its own topic. */
void side_replace_visitor(void);

/* Afterwards no listener runs. */
void side_close(void);

/* Defined by the roles: bytes for a sample of that size, which last as long as the process. */
uint8_t *side_baggage(uint32_t size);

/* Defined by the roles, and called for each sample: in side_wait(), or on a listener's thread. */
void side_heard(enum side_topic topic, uint32_t seq, uint32_t size);

#ifdef __cplusplus
}
#endif
