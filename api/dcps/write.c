/* The three ways to write: from a struct, from a payload, and in place. */
#include "api/dcps/entities.h"

/* The last byte of the encapsulation header says how many bytes of padding end the payload. */
#define PADDING_MASK 3

static int explain(bora_writer *writer, int result)
{
    if (bora_likely(result == 0))
        return 0;
    if (result == -ENOBUFS)
        return bora_refuse(result, "the writer is full: its worker is not keeping up, or it holds "
                                   "max_samples");
    if (result == -ENOMEM)
        return bora_refuse(result, "out of memory");
    return bora_writer_explain_wait(writer, result, "the writer stayed full for max_blocking_time");
}

static int check_size(const bora_writer *writer, size_t size)
{
    if (bora_unlikely(size > writer->max_payload_size))
        return bora_refuse(-EMSGSIZE,
                           "the sample is larger than max_payload_size, or than max_sample_size");
    if (bora_unlikely(size < BORA_ENCAPSULATION_SIZE))
        return bora_refuse(-EBADMSG, "a payload starts with a 4-byte encapsulation header");
    return 0;
}

static int resolve_timestamp(const bora_writer *writer, bora_timestamp *timestamp)
{
    if (*timestamp == BORA_TIMESTAMP_NOW)
        *timestamp = bora_wall_time(writer->core.runtime->simulation);
    else if (*timestamp != BORA_TIMESTAMP_NONE &&
             (*timestamp < 0 || *timestamp > BORA_LAST_TIMESTAMP))
        return bora_refuse(-EINVAL, "RTPS can only carry timestamps from 1970 to 2106");
    return 0;
}

static void label(struct bora_change *change, size_t size, bora_timestamp timestamp)
{
    change->size = (uint32_t)size;
    change->timestamp = timestamp;
    change->traits = 0;
}

int bora_write_at(bora_writer *writer, const void *sample, bora_timestamp timestamp)
{
    const bora_type *type = writer->type;
    if (bora_unlikely(!type->measure))
        return bora_refuse(-EINVAL, "an untyped writer can only write payloads");
    size_t size = type->measure(sample, writer->representation);
    if (bora_unlikely(size == 0))
        return bora_refuse(-EINVAL,
                           "the sample is no value of its type: a bound is broken, a value "
                           "is out of range or a buffer is NULL");
    int result = check_size(writer, size);
    if (result < 0 || (result = resolve_timestamp(writer, &timestamp)) < 0)
        return result;

    struct bora_change *change;
    if (bora_unlikely((result = bora_data_writer_begin(&writer->core, size, &change)) < 0))
        return explain(writer, result);
    change->instance.key = (struct bora_key){{0}};
    type->encode(sample, writer->representation, change->payload, size,
                 (uint8_t *)&change->instance.key);
    label(change, size, timestamp);
    return explain(writer, bora_data_writer_finish(&writer->core, change));
}

int bora_write(bora_writer *writer, const void *sample)
{
    return bora_write_at(writer, sample, BORA_TIMESTAMP_NOW);
}

/* Readers were promised one representation, so nothing else may go out. */
static int check_payload(const bora_writer *writer, const uint8_t *payload, size_t size,
                         struct bora_key *key)
{
    int result = check_size(writer, size);
    if (result < 0)
        return result;
    uint16_t encapsulation = bora_load16(payload, false);
    bool xcdr1 = encapsulation <= 0x03;
    bool xcdr2 = encapsulation >= 0x06 && encapsulation <= 0x0b;
    if (!(writer->representation == BORA_XCDR1 ? xcdr1 : xcdr2))
        return bora_refuse(-EBADMSG, "the payload is not in the writer's data representation");
    *key = (struct bora_key){{0}};
    if (writer->type->check && writer->type->check(payload, size, (uint8_t *)key) < 0)
        return bora_refuse(-EBADMSG, "the payload is no value of the writer's type");
    return 0;
}

static void label_payload(struct bora_change *change, size_t size, struct bora_key key,
                          bora_timestamp timestamp)
{
    size_t padding = bora_round_up(size, 4) - size;
    if (padding) {
        memset(change->payload + size, 0, padding);
        change->payload[3] = (uint8_t)((change->payload[3] & ~PADDING_MASK) | padding);
    }
    change->instance.key = key;
    label(change, size + padding, timestamp);
}

int bora_write_payload(bora_writer *writer, const void *payload, size_t size,
                       bora_timestamp timestamp)
{
    struct bora_key key;
    int result = check_payload(writer, payload, size, &key);
    if (result < 0 || (result = resolve_timestamp(writer, &timestamp)) < 0)
        return result;
    struct bora_change *change;
    if ((result = bora_data_writer_begin(&writer->core, bora_round_up(size, 4), &change)) < 0)
        return explain(writer, result);
    memcpy(change->payload, payload, size);
    label_payload(change, size, key, timestamp);
    return explain(writer, bora_data_writer_finish(&writer->core, change));
}

int bora_writer_loan(bora_writer *writer, size_t size, void **payload)
{
    *payload = NULL;
    int result = check_size(writer, size);
    if (result < 0)
        return result;
    struct bora_change *change;
    if ((result = bora_data_writer_begin(&writer->core, bora_round_up(size, 4), &change)) < 0)
        return explain(writer, result);
    change->capacity = (uint32_t)size;
    bora_data_writer_lend(&writer->core);
    *payload = change->payload;
    return 0;
}

int bora_writer_commit(bora_writer *writer, void *payload, size_t size, bora_timestamp timestamp)
{
    struct bora_change *change = BORA_CONTAINER(payload, struct bora_change, payload);
    if (size > change->capacity)
        return bora_refuse(-EMSGSIZE, "the payload is larger than its loan");
    struct bora_key key;
    int result = check_payload(writer, payload, size, &key);
    if (result < 0 || (result = resolve_timestamp(writer, &timestamp)) < 0)
        return result;
    label_payload(change, size, key, timestamp);
    return explain(writer, bora_data_writer_commit(&writer->core, change));
}

int bora_writer_cancel(bora_writer *writer, void *payload)
{
    return explain(writer,
                   bora_data_writer_cancel(&writer->core,
                                           BORA_CONTAINER(payload, struct bora_change, payload)));
}
