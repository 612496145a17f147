/* What a publisher does with all of its writers: holding samples back, and awaiting their
 * acknowledgement. */
#include "api/dcps/entity_tree.h"
#include "api/dcps/group.h"
#include "api/dcps/writer.h"

/* With `qos_lock`. A writer that is not enabled asks its publisher once it is. */
static int hold_for_publisher(struct bora_dcps_entity *writer, void *order)
{
    return writer->enabled ? bora_data_writer_hold(&((struct bora_dcps_writer *)writer)->core,
                                                   *(enum bora_hold_order *)order)
                           : 0;
}

static int hold_all(struct bora_dcps_group *publisher, enum bora_hold_order order)
{
    int result = bora_refuse_in_callback();
    if (result < 0)
        return result;
    pthread_mutex_lock(&publisher->entity.engine->qos_lock);
    uint32_t left = publisher->suspensions + (order == BORA_SUSPEND) - (order == BORA_RESUME);
    if (order != BORA_FLUSH)
        order = left ? BORA_SUSPEND_GROUP : BORA_RESUME_GROUP;
    if (left == UINT32_MAX)
        result = -EINVAL;
    else if ((result = bora_visit_descendants(&publisher->entity, BORA_DCPS_WRITER,
                                              hold_for_publisher, &order)) == 0)
        publisher->suspensions = left;
    pthread_mutex_unlock(&publisher->entity.engine->qos_lock);
    return result;
}

static int hold(void *handle, enum bora_hold_order order)
{
    int result = bora_handle_pin(handle, BORA_SLOT_DISABLED);
    if (result < 0)
        return result;
    struct bora_dcps_entity *entity = bora_entity_of(handle);
    if (entity->kind == BORA_DCPS_WRITER)
        result = bora_data_writer_hold(&((struct bora_dcps_writer *)entity)->core, order);
    else if (entity->kind == BORA_DCPS_PUBLISHER)
        result = hold_all((struct bora_dcps_group *)entity, order);
    else
        return bora_unpin(handle, bora_refuse(-EINVAL, "that is no writer or publisher"));
    return bora_unpin(handle, result == -EINVAL ? bora_refuse(result, "it has not been suspended")
                                                : bora_wait_result(result, NULL));
}

int bora_suspend_publications(bora_entity *entity)
{
    return hold(entity, BORA_SUSPEND);
}

int bora_resume_publications(bora_entity *entity)
{
    return hold(entity, BORA_RESUME);
}

int bora_flush(bora_entity *entity)
{
    return hold(entity, BORA_FLUSH);
}

int bora_writer_wait_sent(bora_writer *handle, bora_duration timeout)
{
    int result = bora_handle_pin(handle, BORA_SLOT_DISABLED);
    if (result < 0)
        return result;
    struct bora_dcps_writer *writer = bora_entity_of(handle);
    return bora_unpin(handle, bora_wait_result(bora_data_writer_wait_sent(&writer->core, timeout),
                                               "some samples were not sent in time"));
}

/* The publisher is not pinned while it waits, so deleting it ends the wait for each writer. */
int bora_publisher_wait_acknowledged(bora_publisher *handle, bora_duration timeout)
{
    int result = hold(handle, BORA_FLUSH);
    if (result < 0 || (result = bora_pin_outside_callback(handle)) < 0)
        return result;
    struct bora_dcps_entity *publisher = bora_entity_of(handle);
    bora_engine *engine = publisher->engine;
    struct bora_handle_list writers;
    result = bora_unpin(handle, bora_list_descendants(publisher, BORA_DCPS_WRITER, &writers));
    bora_time began = bora_time_of(engine);
    for (size_t i = 0; result == 0 && i < writers.count; i++) {
        bora_duration spent =
            timeout <= 0 || timeout == BORA_FOREVER ? 0 : bora_elapsed(began, bora_time_of(engine));
        result = bora_writer_wait_acknowledged(writers.handles[i], timeout - spent);
        if (result == -ENOTCONN || result == -EIDRM)
            result = bora_is_enabled(BORA_ENTITY(handle)) < 0 ? -EIDRM : 0;
    }
    free(writers.handles);
    return result;
}
