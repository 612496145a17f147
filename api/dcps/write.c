/* The three ways to write: from a struct, from a payload, and in place. */
#include "api/dcps/writer.h"

#include "api/dcps/endpoint_qos.h"
#include "api/dcps/identity.h"
#include "api/dcps/type_calls.h"
#include "engine/runtime/endpoint_log.h"

#include <limits.h>

/* The last byte of the encapsulation header says how many bytes of padding end the payload. */
#define PADDING_MASK 3

static const char *cause_of(int result)
{
    switch (result) {
    case -ENOBUFS:
        return "the writer is full: its worker is not keeping up, or it is at a resource limit";
    case -ENOSPC:
        return "the writer has max_instances: unregister one first";
    case -ENOENT:
        return "the instance is not registered";
    case -E2BIG:
        return "the coherent set has BORA_MAX_COHERENT_SET samples: end it first";
    case -ENOMEM:
        return "out of memory";
    default:
        return NULL;
    }
}

BORA_NOINLINE int bora_writer_failure(struct bora_dcps_writer *writer, int result,
                                      const char *timeout_message)
{
    if (cause_of(result))
        return bora_refuse(result, cause_of(result));
    struct bora_rtps_guid reader;
    if (result != -ETIMEDOUT || bora_current_worker ||
        !bora_data_writer_laggard(&writer->core, &reader))
        return bora_wait_result(result, timeout_message);
    return BORA_FAIL(result, "%s; the slowest reader is %s", timeout_message,
                     bora_name_without_waiting(&writer->core.endpoint, &reader).text);
}

static int check_size(const struct bora_dcps_writer *writer, size_t size)
{
    if (bora_unlikely(size > writer->max_payload_size))
        return bora_refuse(-EMSGSIZE,
                           "the sample is larger than max_payload_size, or than max_sample_size");
    if (bora_unlikely(size < BORA_ENCAPSULATION_SIZE))
        return bora_refuse(-EBADMSG, "a payload starts with a 4-byte encapsulation header");
    return 0;
}

static int check_typed(const struct bora_dcps_writer *writer)
{
    return bora_type_has_samples(writer->type)
               ? 0
               : bora_refuse(-EINVAL, "an untyped writer can only write payloads");
}

/* Here and below, `compiled` says that the type is known not to have callbacks. */
static inline int measure_as(const struct bora_dcps_writer *writer, bool compiled,
                             const void *sample, bora_representation version, size_t *size)
{
    *size = compiled ? writer->type->measure(sample, version)
                     : BORA_TYPE_CALL(writer->type, measure, sample, version);
    if (bora_unlikely(!*size))
        return bora_refuse(-EINVAL,
                           "the sample is no value of its type: a bound is broken, a value "
                           "is out of range or a buffer is NULL");
    return check_size(writer, *size);
}

/* Which readers have matched must not decide whether a write succeeds. So a sample that does not
 * fit in their version is written in the announced one, and the worker converts it. */
static inline int measure(const struct bora_dcps_writer *writer, bool compiled, const void *sample,
                          bora_representation *version, size_t *size)
{
    int result = measure_as(writer, compiled, sample, *version, size);
    if (bora_likely(result == 0) || *version == writer->representation)
        return result;
    *version = writer->representation;
    return measure_as(writer, compiled, sample, *version, size);
}

static inline void encode(const struct bora_dcps_writer *writer, bool compiled, const void *sample,
                          bora_representation version, size_t size,
                          const struct bora_write_times *times, struct bora_change *change)
{
    change->instance.key = (struct bora_key){{0}};
    uint8_t *key_hash = (uint8_t *)&change->instance.key;
    if (compiled)
        writer->type->encode(sample, version, change->payload, size, key_hash);
    else
        BORA_TYPE_CALL(writer->type, encode, sample, version, change->payload, size, key_hash);
    bora_label_change(change, size, times);
}

/* Begins a change that holds the sample and has `spare` bytes more. On success the writer is
 * locked. */
static inline int begin_with_sample(struct bora_dcps_writer *writer, bool compiled,
                                    const void *sample, bora_timestamp timestamp, size_t spare,
                                    struct bora_change **change)
{
    size_t size = 0;
    bora_representation version = bora_version_to_write(writer);
    struct bora_write_times times = {0};
    int result = measure(writer, compiled, sample, &version, &size);
    if (result < 0 || (result = bora_take_write_times(writer, timestamp, &times)) < 0)
        return result;
    if (bora_unlikely((result = bora_data_writer_begin(&writer->core, size + spare, change)) < 0)) {
        bora_write_result(writer, result);
        return result;
    }
    encode(writer, compiled, sample, version, size, &times, *change);
    return 0;
}

BORA_NOINLINE static int write_any_sample(struct bora_dcps_writer *writer, const void *sample,
                                          bora_timestamp timestamp,
                                          const bora_sample_identities *identities,
                                          uint64_t *sequence)
{
    struct bora_change *change = NULL;
    int result = check_typed(writer);
    if (result == 0)
        result =
            begin_with_sample(writer, false, sample, timestamp, bora_room_for(identities), &change);
    return result < 0 ? result : bora_writer_finish_with(writer, change, identities, sequence);
}

static inline int write_sample(struct bora_dcps_writer *writer, const void *sample,
                               bora_timestamp timestamp)
{
    if (bora_unlikely(!writer->type->measure))
        return write_any_sample(writer, sample, timestamp, NULL, NULL);
    struct bora_change *change = NULL;
    int result = begin_with_sample(writer, true, sample, timestamp, 0, &change);
    return result < 0 ? result
                      : bora_write_result(writer, bora_data_writer_finish(&writer->core, change));
}

BORA_HOT_PATH int bora_write_at(bora_writer *writer, const void *sample, bora_timestamp timestamp)
{
    int result = bora_handle_pin(writer, BORA_SLOT_DISABLED);
    return bora_unlikely(result < 0)
               ? result
               : bora_unpin(writer, write_sample(bora_entity_of(writer), sample, timestamp));
}

int bora_write(bora_writer *writer, const void *sample)
{
    return bora_write_at(writer, sample, BORA_TIMESTAMP_NOW);
}

int bora_write_with(bora_writer *writer, const void *sample, bora_timestamp timestamp,
                    const bora_sample_identities *identities, uint64_t *sequence)
{
    int result = bora_handle_pin(writer, BORA_SLOT_DISABLED);
    return result < 0 ? result
                      : bora_unpin(writer, write_any_sample(bora_entity_of(writer), sample,
                                                            timestamp, identities, sequence));
}

/* The next sample is measured before this one is finished, so that the writer's lock can be kept
 * from one to the next. */
static inline int write_samples(struct bora_dcps_writer *writer, bool compiled, const char *sample,
                                size_t count, bora_timestamp timestamp, size_t *written)
{
    size_t size = 0;
    bora_representation version = bora_version_to_write(writer);
    struct bora_write_times times = {0};
    int result = measure(writer, compiled, sample, &version, &size);
    if (result < 0 || (result = bora_take_write_times(writer, timestamp, &times)) < 0)
        return result;
    for (struct bora_change *change = NULL;; ++*written) {
        if (!change && (result = bora_data_writer_begin(&writer->core, size, &change)) < 0)
            break;
        encode(writer, compiled, sample, version, size, &times, change);
        sample += writer->type->sample_size;
        if (bora_unlikely(*written + 1 == count ||
                          measure(writer, compiled, sample, &version, &size) < 0)) {
            result = bora_data_writer_finish(&writer->core, change);
            *written += result == 0;
            break;
        }
        if (bora_unlikely((result = bora_data_writer_continue(&writer->core, &change, size)) < 0))
            break;
    }
    return bora_write_result(writer, result);
}

BORA_NOINLINE static int write_samples_by_callbacks(struct bora_dcps_writer *writer,
                                                    const char *samples, size_t count,
                                                    bora_timestamp timestamp)
{
    size_t written = 0;
    int result = check_typed(writer);
    if (result == 0)
        result = write_samples(writer, false, samples, count, timestamp, &written);
    return written ? (int)written : result;
}

BORA_HOT_PATH int bora_write_many(bora_writer *writer, const void *samples, size_t count,
                                  bora_timestamp timestamp)
{
    int result = bora_handle_pin(writer, BORA_SLOT_DISABLED);
    if (bora_unlikely(result < 0))
        return result;
    size_t written = 0;
    struct bora_dcps_writer *entity = bora_entity_of(writer);
    count = bora_min(count, INT_MAX);
    if (count)
        result = bora_likely(entity->type->measure)
                     ? write_samples(entity, true, samples, count, timestamp, &written)
                     : write_samples_by_callbacks(entity, samples, count, timestamp);
    return bora_unpin(writer, written ? (int)written : result);
}

/* Readers were promised one representation, so another will do only if it can be converted. */
static int check_payload(const struct bora_dcps_writer *writer, const uint8_t *payload, size_t size,
                         struct bora_key *key)
{
    int result = check_size(writer, size);
    if (result < 0)
        return result;
    uint16_t encapsulation = bora_load16(payload, false);
    bool xcdr1 = encapsulation <= 0x03;
    bool xcdr2 = encapsulation >= 0x06 && encapsulation <= 0x0b;
    if (!(writer->representation == BORA_XCDR1 ? xcdr1 : xcdr2 || (xcdr1 && writer->adapts)))
        return bora_refuse(-EBADMSG, "the payload is not in the writer's data representation");
    *key = (struct bora_key){{0}};
    const bora_type *type = writer->type;
    if (type->check ? type->check(payload, size, (uint8_t *)key) < 0
                    : type->interpreter && type->interpreter->check(type->interpreter, payload,
                                                                    size, (uint8_t *)key) < 0)
        return bora_refuse(-EBADMSG, "the payload is no value of the writer's type");
    return 0;
}

void bora_label_payload(struct bora_change *change, size_t size, struct bora_key key,
                        const struct bora_write_times *times)
{
    size_t padding = bora_round_up(size, 4) - size;
    if (padding) {
        memset(change->payload + size, 0, padding);
        change->payload[3] = (uint8_t)((change->payload[3] & ~PADDING_MASK) | padding);
    }
    change->instance.key = key;
    bora_label_change(change, size + padding, times);
}

/* `key_hash` is NULL unless it is another stack's, which is then sent along. */
static inline int write_payload(struct bora_dcps_writer *writer, const void *payload, size_t size,
                                const uint8_t *key_hash, bora_timestamp timestamp,
                                const bora_sample_identities *identities, uint64_t *sequence)
{
    struct bora_key key;
    struct bora_write_times times = {0};
    int result = check_payload(writer, payload, size, &key);
    if (result < 0 || (result = bora_take_write_times(writer, timestamp, &times)) < 0)
        return result;
    struct bora_change *change;
    size_t room = bora_round_up(size, 4) + bora_room_for(identities);
    if ((result = bora_data_writer_begin(&writer->core, room, &change)) < 0)
        return bora_write_result(writer, result);
    memcpy(change->payload, payload, size);
    if (key_hash) {
        memcpy(&key, key_hash, sizeof key);
        times.traits |= BORA_HAS_KEY_HASH;
    }
    bora_label_payload(change, size, key, &times);
    if (identities || sequence)
        return bora_writer_finish_with(writer, change, identities, sequence);
    return bora_write_result(writer, bora_data_writer_finish(&writer->core, change));
}

BORA_HOT_PATH int bora_write_payload(bora_writer *writer, const void *payload, size_t size,
                                     bora_timestamp timestamp)
{
    int result = bora_handle_pin(writer, BORA_SLOT_DISABLED);
    return bora_unlikely(result < 0)
               ? result
               : bora_unpin(writer, write_payload(bora_entity_of(writer), payload, size, NULL,
                                                  timestamp, NULL, NULL));
}

int bora_write_payload_with(bora_writer *writer, const void *payload, size_t size,
                            bora_timestamp timestamp, const bora_sample_identities *identities,
                            uint64_t *sequence)
{
    int result = bora_handle_pin(writer, BORA_SLOT_DISABLED);
    return result < 0 ? result
                      : bora_unpin(writer, write_payload(bora_entity_of(writer), payload, size,
                                                         NULL, timestamp, identities, sequence));
}

static int forward(struct bora_dcps_writer *writer, const bora_loan *loan)
{
    bool by_hash = bora_is_untyped_with_key(writer->type) && writer->core.tells_instances;
    return write_payload(writer, loan->payload, loan->size, by_hash ? loan->info.key_hash : NULL,
                         loan->info.source_time, NULL, NULL);
}

int bora_forward(bora_writer *writer, const bora_loan *loan)
{
    if (loan->info.kind != BORA_SAMPLE_DATA)
        return bora_write_event(writer, loan);
    int result = bora_handle_pin(writer, BORA_SLOT_DISABLED);
    return result < 0 ? result : bora_unpin(writer, forward(bora_entity_of(writer), loan));
}

static int lend(struct bora_dcps_writer *writer, size_t size, void **payload)
{
    int result = check_size(writer, size);
    if (result < 0)
        return result;
    struct bora_change *change;
    size_t room = bora_change_pool_loan_size(&writer->core.pool, size);
    if ((result = bora_data_writer_begin(&writer->core, room, &change)) < 0)
        return bora_write_result(writer, result);
    change->capacity = (uint32_t)size;
    bora_data_writer_lend(&writer->core);
    *payload = change->payload;
    return 0;
}

int bora_writer_loan(bora_writer *writer, size_t size, void **payload)
{
    *payload = NULL;
    int result = bora_handle_pin(writer, BORA_SLOT_DISABLED);
    if (result < 0)
        return result;
    result = lend(bora_entity_of(writer), size, payload);
    bora_slot_unpin(bora_slot_of(writer), result < 0 ? BORA_PIN : BORA_PIN - BORA_LOAN);
    return result;
}

static int commit(struct bora_dcps_writer *writer, void *payload, size_t size,
                  bora_timestamp timestamp)
{
    struct bora_change *change = BORA_CONTAINER(payload, struct bora_change, payload);
    if (size > change->capacity)
        return bora_refuse(-EMSGSIZE, "the payload is larger than its loan");
    struct bora_key key;
    struct bora_write_times times = {0};
    int result = check_payload(writer, payload, size, &key);
    if (result < 0 || (result = bora_take_write_times(writer, timestamp, &times)) < 0)
        return result;
    bora_label_payload(change, size, key, &times);
    bora_change_note_loaned(change);
    return bora_write_result(writer, bora_data_writer_commit(&writer->core, change));
}

int bora_writer_commit(bora_writer *writer, void *payload, size_t size, bora_timestamp timestamp)
{
    int result = bora_handle_pin(writer, BORA_SLOT_DISABLED);
    if (result < 0)
        return result;
    result = commit(bora_entity_of(writer), payload, size, timestamp);
    bora_slot_unpin(bora_slot_of(writer), result < 0 ? BORA_PIN : BORA_PIN + BORA_LOAN);
    return result;
}

/* This needs no pin, since the writer cannot be deleted while the loan is out. */
int bora_writer_cancel(bora_writer *handle, void *payload)
{
    struct bora_dcps_writer *writer = bora_entity_of(handle);
    int result = bora_data_writer_cancel(&writer->core,
                                         BORA_CONTAINER(payload, struct bora_change, payload));
    if (result == 0)
        bora_slot_unpin(bora_slot_of(handle), BORA_LOAN);
    return bora_wait_result(result, NULL);
}
