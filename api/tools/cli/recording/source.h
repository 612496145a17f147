/* A writer that is being recorded: puts its events into the ring in order, and counts what it
 * misses. The caller lets one thread at a time use a sink and all its sources. */
#pragma once

#include "api/tools/cli/recording/event_ring.h"
#include "api/tools/cli/store/profile.h"

struct cli_event_sink {
    struct cli_event_ring *ring;
    size_t capacity;
    /* Waits a moment for room. False if there never will be any. */
    bool (*wait)(void *context);
    void *context;
};

struct cli_source_state {
    size_t number;
    bora_timestamp last_time; /* of its last event */
    uint64_t last_sequence;
    uint64_t lost, dropped; /* that no event has counted yet */
};

/* These never wait. A sample that finds no room is counted. */
void cli_source_add_sample(const struct cli_event_sink *sink, struct cli_source_state *source,
                           struct cli_event event);

/* False if some count has found no room yet. */
bool cli_source_add_counts(const struct cli_event_sink *sink, struct cli_source_state *source);

/* For the other kinds, which may use room that samples may not. False if there is none. */
bool cli_source_add_event(const struct cli_event_sink *sink, struct cli_source_state *source,
                          struct cli_event event);

/* The bytes of a CLI_EVENT_DESCRIBED in the ring, for free(): the saved QoS, and after its NUL the
 * rest of the profile and the writer's name. */
bora_bytes cli_description_pack(const struct cli_profile *profile, const char *name);

/* Returns the name, which is in the event. The profile goes to cli_profile_free(). */
const char *cli_description_unpack(const struct cli_event *event, struct cli_profile *profile);
