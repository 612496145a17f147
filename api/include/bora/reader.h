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
    BORA_NEW = 0x04, /* no sample of the instance was read or taken since it came alive */
    BORA_NOT_NEW = 0x08,
    BORA_ALIVE = 0x10,
    BORA_NOT_ALIVE_DISPOSED = 0x20,
    BORA_NOT_ALIVE_NO_WRITERS = 0x40,
} bora_state;

#define BORA_ANY_STATE 0x7fu

typedef struct bora_sample_info {
    bora_guid writer;
    uint8_t key_hash[BORA_KEY_HASH_SIZE]; /* the same in every reader; zero on a keyless topic */
    uint64_t sequence;                    /* the writer's sequence number, from 1 */
    bora_timestamp source_time;
    int64_t receive_time; /* on the clock of bora_engine_now() */
    /* How many of this writer's samples were lost just before this one; filtered samples do not
     * count. If keep-last evicts this sample the count is lost too, but BORA_SAMPLE_LOST has the
     * total. */
    uint32_t lost;
    bora_sample_kind kind;
    bora_instance instance;
    uint8_t sample_state; /* each of these is one bora_state */
    uint8_t view_state;
    uint8_t instance_state;            /* the present state, not that when the sample came */
    uint32_t disposed_generation;      /* times it had revived after a dispose, when this came */
    uint32_t no_writers_generation;    /* likewise, after having no writers */
    uint32_t sample_rank;              /* later samples of the instance that this call returned */
    uint32_t generation_rank;          /* generations from this sample to the last of those */
    uint32_t absolute_generation_rank; /* generations from this sample to the present */
    /* When the sample was written, on the clock of bora_engine_now(). The true time may be a little
     * later, but never earlier. BORA_TIMESTAMP_NONE if it is not known. */
    int64_t write_time;
    uint64_t reserved[1];
} bora_sample_info;

/* A serialised sample that is lent without a copy. If it came in one datagram, it is still in the
 * port's receive buffer. */
typedef struct bora_loan {
    const void *payload; /* validated and unaligned; starts with the encapsulation header */
    size_t size;
    const void *key; /* for a sample without data: the serialised key, or NULL if unknown */
    size_t key_size;
    bora_sample_info info;
    void *handle; /* private to Bora */
} bora_loan;

/* An inline callback: it runs on the topic's worker, which does nothing else meanwhile. It is
 * called as each sample arrives, and the loan ends when it returns. It may write and take, but a
 * call that would wait fails instead. */
typedef void bora_sample_callback(bora_reader *reader, const bora_loan *sample, void *context);

/* An inline callback that returns true to keep a sample. The sample's info has no instance or
 * states yet. */
typedef bool bora_filter_function(const bora_loan *sample, void *context);

typedef struct bora_reader_options {
    bora_qos qos;
    /* An inline callback. It consumes every sample, so the reader has nothing to take. It can run
     * before bora_reader_create() returns. */
    bora_sample_callback *on_sample;
    void *context; /* passed to on_sample, on_deadline and filter_function */
    /* Also deliver a sample without data when an instance stops being alive. */
    bool instance_events;
    /* Raises BORA_WATCHDOG_EXPIRED each time that this long passes without a sample of some live
     * instance or, while no instance is alive, without any sample. Unlike a deadline, it runs from
     * the reader's creation and does not affect matching. Default: none. */
    bora_duration watchdog;
    /* An inline callback for a missed deadline and for the watchdog. It resets neither status. */
    bora_status_callback *on_deadline;
    bora_listener listener;
    /* A sample is kept only if it passes both `filter` and `filter_function`. `filter` is in the
     * SQL subset of DDS. Its parameters, %0 and on, are in an array that ends with NULL. */
    const char *filter;
    const char *const *filter_parameters;
    bora_filter_function *filter_function;
    bora_subscriber *subscriber;         /* of the topic's participant; default none */
    bora_filtered_topic *filtered_topic; /* a sample must pass this too; see <bora/query.h> */
    uint64_t reserved[22];               /* zero */
} bora_reader_options;

/* Creates a reader of the topic. `options` may be NULL. Not allowed in an inline callback. */
BORA_API int bora_reader_create(bora_topic *topic, const bora_reader_options *options,
                                bora_reader **reader);

/* Deletes the reader. Once this returns, none of its callbacks is running on another thread. Fails
 * with -EBUSY while a loan is out. Not allowed in an inline callback. NULL is ignored. */
BORA_API int bora_reader_delete(bora_reader *reader);

/* Get and replace the reader's QoS, by the rules of bora_writer_qos() and bora_writer_set_qos(). */
BORA_API int bora_reader_qos(bora_reader *reader, bora_qos *qos);
BORA_API int bora_reader_set_qos(bora_reader *reader, const bora_qos *qos);

/* Replaces the filter expression, for samples that come from now on; NULL removes it. Not allowed
 * in an inline callback. */
BORA_API int bora_reader_set_filter(bora_reader *reader, const char *expression,
                                    const char *const *parameters);

/* Moves up to `capacity` samples into the array `samples`, and returns how many, which may be 0.
 * Each element must be zeroed, or have been filled by an earlier call, whose storage is then
 * reused. `infos` may be NULL unless the reader has instance_events. A sample without data has only
 * its key members filled. Never waits. */
BORA_API int bora_take(bora_reader *reader, void *samples, bora_sample_info *infos,
                       size_t capacity);

/* Like bora_take(), but the samples stay in the reader and are marked as read. */
BORA_API int bora_read(bora_reader *reader, void *samples, bora_sample_info *infos,
                       size_t capacity);

/* Chooses which samples to read or take. A zeroed selector, or NULL, chooses all of them. If
 * `states` has no sample state, then any sample state matches; likewise for view and instance
 * states. */
typedef struct bora_selector {
    uint32_t states;             /* bora_state bits */
    bora_instance instance;      /* only this instance, unless it is BORA_NO_INSTANCE */
    bool next_instance;          /* instead, the first instance after it with a matching sample */
    bora_query_condition *query; /* only what this matches too, unless it is NULL */
} bora_selector;

/* bora_take() and bora_read(), for the samples that the selector chooses. */
BORA_API int bora_take_where(bora_reader *reader, const bora_selector *selector, void *samples,
                             bora_sample_info *infos, size_t capacity);
BORA_API int bora_read_where(bora_reader *reader, const bora_selector *selector, void *samples,
                             bora_sample_info *infos, size_t capacity);

/* These lend the serialised samples instead of decoding them. Every loan must be given back with
 * bora_return_loans(). */
BORA_API int bora_take_loans(bora_reader *reader, bora_loan *loans, size_t capacity);
BORA_API int bora_take_loans_where(bora_reader *reader, const bora_selector *selector,
                                   bora_loan *loans, size_t capacity);
BORA_API int bora_read_loans_where(bora_reader *reader, const bora_selector *selector,
                                   bora_loan *loans, size_t capacity);

/* Ends loans. Any thread may return them, in any order. A loan that has been returned already is
 * skipped. Never waits. */
BORA_API void bora_return_loans(bora_reader *reader, bora_loan *loans, size_t count);

/* Reads the newest value, of any instance or of one, and fails if that value cannot be trusted.
 * The value stays in the reader, and it and its instance's older samples are marked as read. Never
 * waits.
 *   -ENODATA  the reader holds none
 *   -EPIPE    its writer has gone, lost liveliness or unregistered, or it has been disposed
 *   -ESTALE   it was written more than `max_age` ago, or may have been
 * bora_latest() fails only if no instance has a usable newest value. After a failure `sample` is
 * untouched. `info` may be NULL, and is filled whenever there is a value: its age is
 * bora_engine_now() less `write_time`. */
BORA_API int bora_latest(bora_reader *reader, bora_duration max_age, void *sample,
                         bora_sample_info *info);
BORA_API int bora_latest_of(bora_reader *reader, bora_instance instance, bora_duration max_age,
                            void *sample, bora_sample_info *info);

/* The first finds the instance that has the key members of `sample`, and the second fills those
 * members from an instance. Both fail with -ENOENT if the reader does not know the instance. It
 * forgets an instance that has neither a writer nor a sample. */
BORA_API int bora_reader_lookup(bora_reader *reader, const void *sample, bora_instance *instance);
BORA_API int bora_reader_key(bora_reader *reader, bora_instance instance, void *sample);

/* Waits until the reader has a sample that has not been read, or fails with -ETIMEDOUT. */
BORA_API int bora_reader_wait(bora_reader *reader, bora_duration timeout);

/* Waits until `count` writers are matched. On -ETIMEDOUT, bora_last_error() says what was found
 * instead. */
BORA_API int bora_reader_wait_matched(bora_reader *reader, uint32_t count, bora_duration timeout);

/* Waits until the reader has every sample that its matched writers had kept for late joiners.
 * Writers that are not yet matched do not count, so call bora_reader_wait_matched() first. Fails
 * with -ETIMEDOUT, or with -EINVAL unless the reader is reliable and transient local. */
BORA_API int bora_reader_wait_history(bora_reader *reader, bora_duration timeout);

/* These never wait. Once the reader has been deleted, they return zeroes or NULL. */
BORA_API bora_match_status bora_reader_match_status(const bora_reader *reader);
BORA_API bora_guid bora_reader_guid(const bora_reader *reader);
BORA_API const bora_type *bora_reader_type(const bora_reader *reader);

BORA_END_DECLS
