/* One writer or reader of KeyedSeq, made with some DDS implementation. Each implementation defines
 * these calls, and main.c drives them from one thread. A failure ends the program. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PEER_BLOCKING_SECONDS 30
#define PEER_INSTANCE_SIZE 16

struct peer_config {
    char *topic;
    bool writes;
    bool best_effort;
    bool transient_local;
    uint32_t depth; /* 0 keeps all */
    uint32_t lease_seconds;
    char *group; /* for a reader to join, or NULL; Cyclone takes it from its configuration */
    bool always_multicast;   /* Bora only */
    bool second_participant; /* Cyclone only: the endpoint belongs to the second of two */
};

struct peer_sample {
    uint32_t seq;
    uint32_t key;
    uint8_t *baggage;
    uint32_t length;
};

struct peer_status {
    uint32_t matched;
    uint32_t refused_policy; /* the DDS id of the last incompatible policy, or 0 */
};

void peer_open(const struct peer_config *config);
struct peer_status peer_get_status(void);
void peer_write(const struct peer_sample *sample);

/* Calls peer_received() for each sample that is waiting. */
void peer_take(void);

void peer_delete_endpoint(void);
void peer_close(void);

/* Defined by main.c. `instance` is the implementation's own name for the sample's instance. */
void peer_received(const struct peer_sample *sample, const void *instance, size_t instance_size);

#ifdef __cplusplus
}
#endif
