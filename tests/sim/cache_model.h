/* What the DDS standard says that a reader holds, written as plainly as it can be. */
#pragma once

#include "pmd/os/time.h"

#include <bora/bora.h>

#define MODEL_KEYS 4
#define MODEL_WRITERS 3
#define MODEL_SAMPLES 512
#define MODEL_QUERIES 3

struct model_sample {
    uint32_t number; /* counts all the operations, so it is also the order of arrival */
    bool has_data;
    bool read;
    unsigned writer;
    uint32_t disposed_generation;
    uint32_t no_writers_generation;
    bora_time written_at;
};

struct model_instance {
    uint32_t birth; /* 0 while the reader does not have it */
    bool forgotten; /* since the last time that the test made sure of that */
    uint8_t state;  /* 0 before its first value or dispose */
    bool is_new;
    bool registered[MODEL_WRITERS];
    uint32_t orphaned_until; /* the author of the samples up to this number has left */
    unsigned author;
    uint32_t disposed_generation;
    uint32_t no_writers_generation;
    bora_time purge_at;
    bool accepted[MODEL_QUERIES]; /* the query has passed one of its values */
    unsigned count;
    struct model_sample samples[MODEL_SAMPLES];
};

/* It passes the values whose number is a multiple of `divisor`, except those of `key`. With no
 * divisor it has no filter. */
struct model_query {
    uint32_t states;
    unsigned key;
    unsigned divisor;
};

struct model {
    bora_qos qos; /* the reader's */
    bool instance_events;
    bora_duration lifespan;
    int32_t strengths[MODEL_WRITERS];
    struct model_query queries[MODEL_QUERIES];

    uint32_t number;
    bora_time now;
    struct model_instance instances[MODEL_KEYS];
};

void model_write(struct model *model, unsigned writer, unsigned key);
void model_end(struct model *model, unsigned writer, unsigned key, bool dispose, bool unregister);

/* Lets time pass, and forgets what has neither a writer nor a sample. */
void model_advance(struct model *model, bora_time now);

bool model_matches(const struct model_instance *instance, const struct model_sample *sample,
                   uint32_t states);
bool model_query_matches(const struct model *model, unsigned query, unsigned key,
                         const struct model_sample *sample);

/* Has a query judge what is held: `afresh` after its filter has been set. True if it then holds. */
bool model_query_judge(struct model *model, unsigned query, bool afresh);

void model_remove(struct model_instance *instance, unsigned index);
