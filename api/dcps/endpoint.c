#include "api/dcps/endpoint.h"

int bora_endpoint_create(struct bora_dcps_topic *topic, void *group,
                         struct bora_entity_request request, void *handle)
{
    request.parent = topic->entity.parent;
    request.topic = topic;
    request.builtin = topic->builtin;
    request.internal = topic->entity.internal;
    if (!group)
        return bora_entity_create(&request, handle);
    int result = bora_handle_pin(group, 0);
    if (result < 0)
        return result;
    request.parent = bora_entity_of(group);
    if (request.parent->parent != topic->entity.parent)
        return bora_unpin(group,
                          BORA_FAIL(-EINVAL, "the %s and topic '%s' are in different participants",
                                    bora_kind_name(request.parent->kind), topic->entry->name));
    return bora_unpin(group, bora_entity_create(&request, handle));
}

static int wait_matched(const void *handle, uint32_t count, bora_duration timeout)
{
    int result = bora_handle_pin(handle, BORA_SLOT_DISABLED);
    if (result < 0)
        return result;
    result =
        bora_endpoint_wait_matched(bora_endpoint_of(handle), count, timeout, bora_thread_error());
    return bora_unpin(handle, bora_wait_result(result, NULL));
}

static bora_guid guid_of(const void *handle)
{
    if (bora_handle_pin(handle, 0) < 0)
        return (bora_guid){0};
    bora_guid guid = bora_public_guid(&bora_endpoint_of(handle)->local.endpoint.guid);
    bora_unpin(handle, 0);
    return guid;
}

/* Generated code calls this for each sample, so it takes no pin. The call that follows it finds out
 * for itself if the endpoint has been deleted since. */
static inline const bora_type *type_of(const void *handle)
{
    struct bora_slot *slot = bora_slot_of(handle);
    return slot && bora_slot_is_open(atomic_load_explicit(&slot->word, memory_order_relaxed),
                                     handle, 0)
               ? atomic_load_explicit(&slot->type, memory_order_relaxed)
               : NULL;
}

int bora_writer_wait_matched(bora_writer *writer, uint32_t count, bora_duration timeout)
{
    return wait_matched(writer, count, timeout);
}

bora_guid bora_writer_guid(const bora_writer *writer)
{
    return guid_of(writer);
}

const bora_type *bora_writer_type(const bora_writer *writer)
{
    return type_of(writer);
}

int bora_reader_wait_matched(bora_reader *reader, uint32_t count, bora_duration timeout)
{
    return wait_matched(reader, count, timeout);
}

bora_guid bora_reader_guid(const bora_reader *reader)
{
    return guid_of(reader);
}

const bora_type *bora_reader_type(const bora_reader *reader)
{
    return type_of(reader);
}
