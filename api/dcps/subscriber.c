/* What a subscriber does with all of its readers: finding those that have samples, and calling
 * their listeners. */
#include "api/dcps/entity_tree.h"
#include "api/dcps/group.h"
#include "api/dcps/listener.h"
#include "api/dcps/sample_info.h"

struct readers_with_samples {
    struct bora_query query;
    bora_reader **found;
    size_t capacity;
    size_t count;
};

static void add(struct bora_data_reader *core, void *argument)
{
    struct readers_with_samples *readers = argument;
    if (readers->count < readers->capacity)
        readers->found[readers->count] =
            BORA_CONTAINER(core, struct bora_dcps_reader, core)->handle;
    readers->count++;
}

static int add_if_it_has_samples(struct bora_dcps_entity *entity, void *argument)
{
    struct readers_with_samples *readers = argument;
    struct bora_dcps_reader *reader = (struct bora_dcps_reader *)entity;
    if (bora_is_enabled(entity->handle) > 0 && !reader->on_sample &&
        bora_data_reader_has(&reader->core, readers->query) > 0)
        add(&reader->core, readers);
    return 0;
}

int bora_subscriber_readers(bora_subscriber *handle, uint32_t states, bora_reader **found,
                            size_t capacity)
{
    if (states & ~BORA_ANY_STATE)
        return bora_refuse(-EINVAL, "states are bora_state bits");
    int result = bora_pin_enabled_outside_callback(handle);
    if (result < 0)
        return result;
    struct readers_with_samples readers = {
        {.states = bora_complete_states(states)}, found, capacity};
    struct bora_dcps_group *subscriber = bora_entity_of(handle);
    if (bora_reader_group_is_ordered(&subscriber->readers))
        bora_reader_group_list(&subscriber->readers, readers.query.states, add, &readers);
    else
        result = bora_visit_descendants(&subscriber->entity, BORA_DCPS_READER,
                                        add_if_it_has_samples, &readers);
    return bora_unpin(handle, result < 0 ? result : (int)readers.count);
}

/* The subscriber is not pinned while listeners run, since they may delete it. */
int bora_subscriber_notify_readers(bora_subscriber *handle)
{
    int result = bora_pin_enabled_outside_callback(handle);
    if (result < 0)
        return result;
    struct bora_handle_list readers;
    result = bora_unpin(handle,
                        bora_list_descendants(bora_entity_of(handle), BORA_DCPS_READER, &readers));
    for (size_t i = 0; i < readers.count; i++)
        bora_listener_notify_reader(readers.handles[i]);
    free(readers.handles);
    return result;
}
