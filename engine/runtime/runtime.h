/* Creates and ends one engine: its port, workers, control and dispatcher. For the thread that opens
 * or closes it, unless marked. */
#pragma once

#include "engine/runtime/control.h"
#include "engine/runtime/dispatcher.h"
#include "engine/runtime/wake_ahead.h"
#include "engine/runtime/worker_claim.h"

struct bora_runtime_config {
    unsigned worker_count;
    enum bora_run_mode modes[BORA_MAX_QUEUES];
    struct bora_placement workers[BORA_MAX_QUEUES];
    struct bora_placement control;
    struct bora_placement dispatcher;
    uint32_t static_peers[BORA_MAX_STATIC_PEERS];
    unsigned static_peer_count;
    unsigned participant_indices;
    unsigned first_participant_index;
    const char *domain_tag;
    uint32_t max_sample_size;
    unsigned wake_ahead; /* percent of a CPU */
    enum bora_severity verbosity;
    bora_log_sink *log_sink;
    void *log_argument;
    const struct bora_type_system *types;
    struct bora_process process;
    uint64_t seed;
    struct bora_simulation *simulation; /* or NULL; its workers must be caller-run */
};

struct bora_runtime {
    struct bora_port *port;
    struct bora_simulation *simulation;
    unsigned worker_count;
    uint32_t max_sample_size;
    struct bora_worker *workers[BORA_MAX_QUEUES];
    struct bora_match_table table;
    struct bora_control control;
    struct bora_dispatcher dispatcher;
    bora_time opened_at;
    struct bora_spin_budget spin_budget;
};

/* `runtime` must be zeroed and cache-aligned. It owns the port from here on, even if this fails. */
int bora_runtime_open(struct bora_runtime *runtime, struct bora_port *port,
                      const struct bora_runtime_config *config, struct bora_error *error);

/* Both once it has no participants. The first may be left out. */
void bora_runtime_stop_workers(struct bora_runtime *runtime);
void bora_runtime_close(struct bora_runtime *runtime);

/* Returns once what control has written so far has been offered to the port. */
void bora_runtime_flush_control(struct bora_runtime *runtime);

/* Whether control's part of a counter is left out of the engine's sum. Discovery repairs as a
 * matter of course, which would look like trouble with the user's data. */
static inline bool bora_is_routine_for_control(enum bora_counter_id id)
{
    return id == BORA_COUNT_SENT || id == BORA_COUNT_REPAIRS || id == BORA_COUNT_GAPS ||
           id == BORA_COUNT_DUPLICATE;
}

/* Any thread. Sums over every agent, or every queue. */
uint64_t bora_runtime_counter(const struct bora_runtime *runtime, enum bora_counter_id id);
uint64_t bora_runtime_port_counter(const struct bora_runtime *runtime, enum bora_port_counter id);
