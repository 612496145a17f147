/* The objects behind the public handles. Each wraps the engine's own, and links it to its parent.
 * The lists are guarded by control's lock. */
#pragma once

#include "api/dcps/error.h"
#include "engine/runtime/data_reader.h"
#include "engine/runtime/data_writer.h"

#include <bora/bora.h>

struct bora_engine {
    struct bora_runtime runtime;
    struct bora_link participants;
    bora_log_callback *on_log;
    void *log_context;
};

struct bora_participant {
    struct bora_local_participant local;
    bora_engine *engine;
    struct bora_link link;
    struct bora_link topics;
};

struct bora_topic {
    bora_participant *participant;
    struct bora_link link;
    struct bora_topic_entry *entry;
    const bora_type *type;
    enum bora_fan_out fan_out;
    uint32_t group;
    struct bora_link writers;
    struct bora_link readers;
};

struct bora_writer {
    struct bora_data_writer core;
    const bora_type *type;
    bora_representation representation;
    size_t max_payload_size;
    bora_duration linger;
    struct bora_link link;
};

struct bora_reader {
    struct bora_data_reader core;
    const bora_type *type;
    bora_sample_callback *on_sample;
    void *context;
    struct bora_link link;
};

/* Opens an engine on a port that is already open, and that it then owns. With a simulation it runs
 * no thread, and every worker must be caller-run. `options->port` is not read. */
int bora_engine_open_on(const bora_engine_options *options, struct bora_port *port,
                        struct bora_simulation *simulation, uint64_t seed, bora_engine **engine);

/* Deleting many entities takes each step for all before the next: writers linger while their
 * readers still exist, and readers go before the writers that their callbacks may use. Lingering is
 * counted from `since`, so that many writers take no longer than one. Loans do not stop these. */
void bora_participant_linger(bora_participant *participant, uint64_t since);
void bora_participant_destroy_readers(bora_participant *participant);
void bora_participant_destroy(bora_participant *participant, uint64_t since);

void bora_topic_destroy(bora_topic *topic, uint64_t since); /* which has no readers */
void bora_writer_linger(bora_writer *writer, uint64_t since);
void bora_writer_destroy(bora_writer *writer, uint64_t since);
void bora_reader_destroy(bora_reader *reader);

/* bora_wait_result(), naming the reader that held the writer back. */
int bora_writer_explain_wait(bora_writer *writer, int result, const char *what);

bool bora_topic_has_loans(bora_topic *topic);
bool bora_reader_has_loans(const bora_reader *reader);

/* Adds to, or removes from, one of the lists above. */
void bora_enlist(struct bora_runtime *runtime, struct bora_link *list, struct bora_link *link);
void bora_delist(struct bora_runtime *runtime, struct bora_link *link);

static inline bora_guid bora_public_guid(const struct bora_rtps_guid *guid)
{
    bora_guid bytes;
    bora_guid_store(bytes.bytes, guid);
    return bytes;
}

/* What a duration in an options struct means. */
static inline bora_duration bora_duration_or(bora_duration given, bora_duration fallback)
{
    if (given == 0)
        return fallback;
    return given < 0 ? 0 : given;
}
