/* Readers. Any number of threads may take from one; each sample goes to one of them. */
#pragma once

#include <bora/status.h>

BORA_BEGIN_DECLS

typedef enum bora_sample_kind {
    BORA_SAMPLE_DATA,
    BORA_SAMPLE_DISPOSED,     /* no data: the writer disposed the instance */
    BORA_SAMPLE_UNREGISTERED, /* no data: the instance has lost its last writer */
} bora_sample_kind;

/* Sample, view and instance states, as bits. */
typedef enum bora_state {
    BORA_READ = 0x01,
    BORA_NOT_READ = 0x02,
    BORA_NEW = 0x04, /* nothing of the instance has been read or taken since it last came alive */
    BORA_NOT_NEW = 0x08,
    BORA_ALIVE = 0x10,
    BORA_NOT_ALIVE_DISPOSED = 0x20,
    BORA_NOT_ALIVE_NO_WRITERS = 0x40,
} bora_state;

#define BORA_ANY_STATE 0x7fu

typedef struct bora_sample_info {
    bora_guid writer;
    uint8_t key_hash[BORA_KEY_HASH_SIZE]; /* the same in every reader; zero on a keyless topic */
    uint64_t sequence;                    /* the writer's count, from 1 */
    bora_timestamp source_time;
    int64_t receive_time; /* on the clock of bora_engine_now() */
    /* Samples of this writer that were lost on the way just before this one; filtered ones do not
     * count. A sample that keep-last evicts takes its count with it, and BORA_SAMPLE_LOST has the
     * total. */
    uint32_t lost;
    bora_sample_kind kind;
    bora_instance instance;
    uint8_t sample_state; /* each of these is one bora_state */
    uint8_t view_state;
    uint8_t instance_state;       /* as it is now, which may be later than the sample */
    uint32_t disposed_generation; /* how often the instance had come back from each end by then */
    uint32_t no_writers_generation;
    uint32_t sample_rank;     /* samples of the instance that follow in what was returned */
    uint32_t generation_rank; /* generations before the last of those */
    uint32_t absolute_generation_rank; /* and before the instance as it is now */
    /* On the clock of bora_engine_now(): it was written then, or a little later.
     * BORA_TIMESTAMP_NONE if that is not known. */
    int64_t write_time;
    uint64_t reserved[1];
} bora_sample_info;

/* A serialised sample, where it lies: in the port's receive buffer if it came in one datagram. */
typedef struct bora_loan {
    const void *payload; /* starts with the encapsulation header; unaligned; passed its check */
    size_t size;
    const void *key; /* in place of those, without data: the serialised key, or NULL if unknown */
    size_t key_size;
    bora_sample_info info;
    void *handle; /* Bora's own */
} bora_loan;

/* Runs on the topic's worker as each sample arrives, and holds up that worker while it does. The
 * loan ends when it returns. It may write and take; a call that would wait fails instead. */
typedef void bora_sample_callback(bora_reader *reader, const bora_loan *sample, void *context);

/* Runs on the worker too, by the same rules. Its info has no instance or states yet. */
typedef bool bora_filter_function(const bora_loan *sample, void *context);

typedef struct bora_reader_options {
    bora_qos qos;
    /* An inline callback. It consumes every sample, so the reader has nothing to take. It can run
     * before bora_reader_create() returns. */
    bora_sample_callback *on_sample;
    void *context; /* for the three inline callbacks */
    /* Also deliver a sample without data when an instance stops being alive. */
    bool instance_events;
    /* Raises BORA_WATCHDOG_EXPIRED for each such time without a sample of a live instance or, while
     * none is alive, without any sample. It runs from creation, and is no part of matching. */
    bora_duration watchdog;
    /* An inline callback for a missed deadline and for the watchdog. It resets neither status. */
    bora_status_callback *on_deadline;
    bora_listener listener;
    /* Only samples that pass both are kept. The expression is in the SQL subset of DDS, and its
     * parameters, %0 and on, end with NULL. */
    const char *filter;
    const char *const *filter_parameters;
    bora_filter_function *filter_function;
    uint64_t reserved[24]; /* zero */
} bora_reader_options;

/* `options` may be NULL. Not from an inline callback. */
BORA_API int bora_reader_create(bora_topic *topic, const bora_reader_options *options,
                                bora_reader **reader);

/* Once this returns, none of its callbacks runs on another thread. -EBUSY while a loan is out. Not
 * from an inline callback. NULL is ignored. */
BORA_API int bora_reader_delete(bora_reader *reader);

/* As for a writer. */
BORA_API int bora_reader_qos(bora_reader *reader, bora_qos *qos);
BORA_API int bora_reader_set_qos(bora_reader *reader, const bora_qos *qos);

/* Replaces the filter expression, for samples that come from now on; NULL removes it. Not from an
 * inline callback. */
BORA_API int bora_reader_set_filter(bora_reader *reader, const char *expression,
                                    const char *const *parameters);

/* Moves up to `capacity` samples into the array `samples` and returns how many; 0 if there are
 * none. Each must be zeroed, or have been taken into before. `infos` may be NULL unless the reader
 * has instance_events; a sample without data has only its key members filled. Never waits. */
BORA_API int bora_take(bora_reader *reader, void *samples, bora_sample_info *infos,
                       size_t capacity);

/* The same, but the samples stay in the reader and are marked read. */
BORA_API int bora_read(bora_reader *reader, void *samples, bora_sample_info *infos,
                       size_t capacity);

/* Zeroed, or NULL, selects everything. */
typedef struct bora_selector {
    uint32_t states;        /* bora_state bits. Of a kind that is not named, any state will do. */
    bora_instance instance; /* only this one */
    bool next_instance;     /* instead, the first after it that has a sample in those states */
    uint64_t reserved;      /* zero */
} bora_selector;

BORA_API int bora_take_where(bora_reader *reader, const bora_selector *selector, void *samples,
                             bora_sample_info *infos, size_t capacity);
BORA_API int bora_read_where(bora_reader *reader, const bora_selector *selector, void *samples,
                             bora_sample_info *infos, size_t capacity);

/* The same without a copy. Every loan must be given to bora_return_loans(). */
BORA_API int bora_take_loans(bora_reader *reader, bora_loan *loans, size_t capacity);
BORA_API int bora_take_loans_where(bora_reader *reader, const bora_selector *selector,
                                   bora_loan *loans, size_t capacity);
BORA_API int bora_read_loans_where(bora_reader *reader, const bora_selector *selector,
                                   bora_loan *loans, size_t capacity);

/* Any thread, in any order. Never waits. Loans that were returned already are skipped. */
BORA_API void bora_return_loans(bora_reader *reader, bora_loan *loans, size_t count);

/* Reads the newest value, of any instance or of one, so that silence is never taken for a command.
 * It can be read again, and older samples of its instance are marked read too. Never waits.
 *   -ENODATA  the reader holds none
 *   -EPIPE    its writer has gone, lost liveliness or unregistered, or it has been disposed
 *   -ESTALE   it was written more than `max_age` ago, or may have been
 * bora_latest() gives these only if no instance's newest value will do. After them `sample` is
 * untouched. `info` may be NULL, and is filled whenever there is a value: its age is
 * bora_engine_now() less `write_time`. */
BORA_API int bora_latest(bora_reader *reader, bora_duration max_age, void *sample,
                         bora_sample_info *info);
BORA_API int bora_latest_of(bora_reader *reader, bora_instance instance, bora_duration max_age,
                            void *sample, bora_sample_info *info);

/* From the key members of `sample` to an instance, and back. -ENOENT if the reader does not have
 * it: it forgets one that has neither a writer nor a sample. */
BORA_API int bora_reader_lookup(bora_reader *reader, const void *sample, bora_instance *instance);
BORA_API int bora_reader_key(bora_reader *reader, bora_instance instance, void *sample);

/* Waits until there is a sample that has not been read. -ETIMEDOUT otherwise. */
BORA_API int bora_reader_wait(bora_reader *reader, bora_duration timeout);

/* Waits until `count` writers are matched. On -ETIMEDOUT, bora_last_error() says what was found
 * instead. */
BORA_API int bora_reader_wait_matched(bora_reader *reader, uint32_t count, bora_duration timeout);

/* Waits until all that the writers matched so far had kept for late joiners is in the reader, so
 * wait for them first. -ETIMEDOUT, or -EINVAL unless the reader is reliable and transient local. */
BORA_API int bora_reader_wait_history(bora_reader *reader, bora_duration timeout);

/* These never wait. They give zero once the reader has been deleted. */
BORA_API bora_match_status bora_reader_match_status(const bora_reader *reader);
BORA_API bora_guid bora_reader_guid(const bora_reader *reader);
BORA_API const bora_type *bora_reader_type(const bora_reader *reader);

BORA_END_DECLS
