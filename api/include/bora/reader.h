/* Readers. Any number of threads may take from one; each sample goes to one of them. */
#pragma once

#include <bora/qos.h>

BORA_BEGIN_DECLS

typedef enum bora_sample_kind {
    BORA_SAMPLE_DATA,
    BORA_SAMPLE_DISPOSED,     /* no data: the writer disposed the instance */
    BORA_SAMPLE_UNREGISTERED, /* no data: the writer no longer updates the instance */
} bora_sample_kind;

typedef struct bora_sample_info {
    bora_guid writer;
    uint8_t key_hash[BORA_KEY_HASH_SIZE]; /* names the instance; zero on a keyless topic */
    uint64_t sequence;                    /* the writer's count, from 1 */
    bora_timestamp source_time;
    int64_t receive_time; /* on the clock of bora_engine_now() */
    /* Samples of this writer that went missing just before this one. A sample that keep-last evicts
     * takes its count with it; the counter reader.lost has the total. */
    uint32_t lost;
    bora_sample_kind kind;
    uint64_t reserved[4];
} bora_sample_info;

/* A serialised sample, where it lies: in the port's receive buffer if it came in one datagram. */
typedef struct bora_loan {
    const void *payload; /* starts with the encapsulation header; unaligned; passed its check */
    size_t size;
    bora_sample_info info;
    void *handle; /* Bora's own */
} bora_loan;

/* Runs on the topic's worker as each sample arrives, and holds up that worker while it does. The
 * loan ends when it returns. It may write and take; a call that would wait fails instead. */
typedef void bora_sample_callback(bora_reader *reader, const bora_loan *sample, void *context);

typedef struct bora_reader_options {
    bora_qos qos;
    /* An inline callback. It consumes every sample, so the reader has nothing to take. It can run
     * before bora_reader_create() returns. */
    bora_sample_callback *on_sample;
    void *context;
    /* Also deliver samples without data, for disposed and unregistered instances. */
    bool instance_events;
    uint64_t reserved[24]; /* zero */
} bora_reader_options;

/* `options` may be NULL. Not from an inline callback. */
BORA_API int bora_reader_create(bora_topic *topic, const bora_reader_options *options,
                                bora_reader **reader);

/* Once this returns its callback is not running and will not run. -EBUSY while a loan is out. Not
 * from an inline callback. NULL is ignored. */
BORA_API int bora_reader_delete(bora_reader *reader);

/* Moves up to `capacity` samples into the array `samples` and returns how many; 0 if there are
 * none. Each must be zeroed, or have been taken into before. `infos` may be NULL unless the reader
 * has instance_events. Never waits. */
BORA_API int bora_take(bora_reader *reader, void *samples, bora_sample_info *infos,
                       size_t capacity);

/* The same without a copy. Every loan must be given to bora_return_loans(). */
BORA_API int bora_take_loans(bora_reader *reader, bora_loan *loans, size_t capacity);

/* Any thread, in any order. Never waits. Loans that were returned already are skipped. */
BORA_API void bora_return_loans(bora_reader *reader, bora_loan *loans, size_t count);

/* Waits until there is a sample to take. -ETIMEDOUT otherwise. */
BORA_API int bora_reader_wait(bora_reader *reader, bora_duration timeout);

/* Waits until `count` writers are matched. On -ETIMEDOUT, bora_last_error() says what was found
 * instead. */
BORA_API int bora_reader_wait_matched(bora_reader *reader, uint32_t count, bora_duration timeout);

/* These never wait, and work from any thread. */
BORA_API bora_match_status bora_reader_match_status(const bora_reader *reader);
BORA_API bora_guid bora_reader_guid(const bora_reader *reader);
BORA_API const bora_type *bora_reader_type(const bora_reader *reader);

BORA_END_DECLS
