#include "api/dcps/durability.h"

#include "api/dcps/identity.h"
#include "api/dcps/reader.h"
#include "engine/discovery/durability_service.h"

#include <bora/durability.h>

/* Nothing wakes a writer when a service is discovered or goes, so it looks this often. */
#define LOOK_PERIOD BORA_MS(20)

static bool can_be_stored(const struct bora_dcps_writer *writer)
{
    const struct bora_endpoint *endpoint = &writer->core.endpoint.local.endpoint;
    return bora_needs_service(endpoint) && endpoint->qos.reliable;
}

static bool expects_service(struct bora_dcps_writer *writer)
{
    const struct bora_local_endpoint *local = &writer->core.endpoint.local;
    struct bora_control *control = bora_control_in(&writer->entity);
    if (bora_gauge_read(&writer->core.protocol.services_matched) || bora_current_worker)
        return true;
    bora_control_lock(control);
    /* Until the writer has said that there is none, so that even a brief program says it. */
    bool expects =
        bora_knows_a_service(local->participant) || bora_timer_armed(&local->service_timer);
    bora_control_unlock(control);
    return expects;
}

static bora_duration time_left(const struct bora_dcps_writer *writer, bora_time since,
                               bora_duration timeout)
{
    return timeout == BORA_FOREVER
               ? timeout
               : timeout - bora_elapsed(since, bora_time_of(writer->entity.engine));
}

static int wait_for_service(struct bora_dcps_writer *writer, bool insists, bora_duration timeout,
                            bool lingering)
{
    struct bora_data_writer *core = &writer->core;
    bora_time since = bora_time_of(writer->entity.engine);
    int result = bora_lock_endpoint(&core->lock);
    if (result < 0)
        return bora_wait_result(result, NULL);
    uint64_t written = core->queue.written;
    bora_unlock(&core->lock);
    bora_data_writer_ask(core, BORA_WRITER_SOLICIT);
    while (bora_gauge_read(&core->protocol.stored) < written &&
           (insists || expects_service(writer))) {
        bora_duration left = time_left(writer, since, timeout);
        struct bora_wait wait =
            bora_endpoint_wait(&core->endpoint, &core->progress, bora_shorter(left, LOOK_PERIOD));
        if (lingering)
            wait.cancelled = NULL;
        while (bora_gauge_read(&core->protocol.stored) < written &&
               (result = bora_wait_more(&wait)) == 0) {
        }
        if (result < 0 && (result != -ETIMEDOUT || left <= LOOK_PERIOD))
            return bora_wait_result(
                result, bora_gauge_read(&core->protocol.services_matched)
                            ? "the durability service did not store all in time: it has stopped, "
                              "or its log says why"
                            : "no durability service has matched the writer: start 'bora "
                              "durability', or see its log");
    }
    return 0;
}

int bora_writer_wait_delivered(struct bora_dcps_writer *writer, bora_duration timeout,
                               bool lingering)
{
    if (can_be_stored(writer)) {
        bora_time since = bora_time_of(writer->entity.engine);
        int result = wait_for_service(writer, false, timeout, lingering);
        if (result < 0)
            return result;
        timeout = time_left(writer, since, timeout);
    }
    return bora_writer_failure(writer,
                               bora_data_writer_wait_done(&writer->core, timeout, lingering),
                               "some samples were not acknowledged in time");
}

static int pin_enabled(const void *handle)
{
    return bora_current_worker ? bora_pin_outside_callback(handle)
                               : bora_handle_pin(handle, BORA_SLOT_DISABLED);
}

int bora_writer_wait_stored(bora_writer *handle, bora_duration timeout)
{
    int result = pin_enabled(handle);
    if (result < 0)
        return result;
    struct bora_dcps_writer *writer = bora_entity_of(handle);
    return bora_unpin(handle, can_be_stored(writer)
                                  ? wait_for_service(writer, true, timeout, false)
                                  : bora_refuse(-EINVAL, "only a reliable writer that is TRANSIENT "
                                                         "or PERSISTENT learns what is stored"));
}

static int pin_service_endpoint(const void *handle)
{
    int result = pin_enabled(handle);
    if (result < 0)
        return result;
    const struct bora_dcps_entity *entity = bora_entity_of(handle);
    const struct bora_data_endpoint *endpoint =
        entity->kind == BORA_DCPS_WRITER
            ? &((const struct bora_dcps_writer *)entity)->core.endpoint
            : &((const struct bora_dcps_reader *)entity)->core.endpoint;
    return endpoint->local.endpoint.qos.of_service
               ? 0
               : bora_unpin(handle,
                            bora_refuse(-EINVAL, "that call needs `of_service` in the QoS"));
}

static struct bora_data_reader *core_of(bora_reader *handle)
{
    return &((struct bora_dcps_reader *)bora_entity_of(handle))->core;
}

int bora_reader_checkpoint(bora_reader *reader)
{
    int result = pin_service_endpoint(reader);
    return result < 0 ? result
                      : bora_unpin(reader, bora_service_reader_checkpoint(core_of(reader)));
}

int bora_reader_acknowledge(bora_reader *reader)
{
    int result = pin_service_endpoint(reader);
    if (result < 0)
        return result;
    bora_service_reader_acknowledge(core_of(reader));
    return bora_unpin(reader, 0);
}

static uint16_t traits_of(const struct bora_dcps_writer *writer, const bora_stored_sample *sample)
{
    static const uint16_t kinds[] = {[BORA_SAMPLE_DISPOSED] = BORA_KEY_ONLY | BORA_DISPOSED,
                                     [BORA_SAMPLE_UNREGISTERED] =
                                         BORA_KEY_ONLY | BORA_UNREGISTERED};
    return kinds[sample->kind] |
           (writer->type->keyed && !sample->made_up_hash ? BORA_HAS_KEY_HASH : 0);
}

/* The payload is not checked: it was when it was received, and the readers will again. */
static int write_stored(struct bora_dcps_writer *writer, const bora_stored_sample *sample,
                        uint32_t depth)
{
    size_t size = sample->bytes.size;
    if (sample->kind > BORA_SAMPLE_UNREGISTERED || !depth)
        return bora_refuse(-EINVAL, "a stored sample needs a kind and a depth");
    if (size > writer->max_payload_size)
        return bora_refuse(-EMSGSIZE, "the sample is larger than max_sample_size");
    if ((size || sample->kind == BORA_SAMPLE_DATA) && size < BORA_ENCAPSULATION_SIZE)
        return bora_refuse(-EBADMSG, "a payload starts with a 4-byte encapsulation header");
    bora_sample_identities identities = {.original = {sample->writer, sample->sequence}};
    struct bora_change *change;
    int result = bora_check_reserved(sample->reserved, sizeof sample->reserved);
    if (result < 0)
        return result;
    if ((result = bora_data_writer_begin(
             &writer->core, bora_round_up(size, 4) + bora_room_for(&identities), &change)) < 0)
        return bora_write_result(writer, result);
    struct bora_key key;
    memcpy(&key, sample->key_hash, sizeof key);
    if (size)
        memcpy(change->payload, sample->bytes.data, size);
    bora_label_payload(
        change, size, key,
        &(struct bora_write_times){{sample->source_time}, .traits = traits_of(writer, sample)});
    change->depth = depth;
    return bora_writer_finish_with(writer, change, &identities, NULL);
}

int bora_write_stored(bora_writer *writer, const bora_stored_sample *sample, uint32_t depth)
{
    int result = pin_service_endpoint(writer);
    return result < 0 ? result
                      : bora_unpin(writer, write_stored(bora_entity_of(writer), sample, depth));
}

int bora_writer_serve(bora_writer *handle)
{
    int result = pin_service_endpoint(handle);
    if (result < 0)
        return result;
    struct bora_dcps_writer *writer = bora_entity_of(handle);
    /* What the worker has yet to number would count as written after the match. */
    bora_data_writer_wait_sent(&writer->core, BORA_FOREVER);
    bora_control_lock(bora_control_in(&writer->entity));
    bool revealed = bora_service_reveal(&writer->core.endpoint.local);
    bora_control_unlock(bora_control_in(&writer->entity));
    return bora_unpin(handle, revealed ? 0 : bora_out_of_memory());
}
