/* Coherent sets of a writer or a publisher, and access to a subscriber's readers. */
#include "api/dcps/group.h"
#include "api/dcps/writer.h"

#include <bora/presentation.h>

static int refuse_set(void)
{
    return bora_refuse(-EINVAL, "a coherent set needs coherent_access");
}

static int end_result(struct bora_dcps_writer *writer, int result)
{
    if (result == -EINVAL)
        return bora_refuse(result, "no coherent set has been begun");
    return writer ? bora_write_result(writer, result) : bora_wait_result(result, NULL);
}

static int begin_in_group(struct bora_writer_group *group)
{
    return bora_wait_result(bora_writer_group_begin_set(group), NULL);
}

static int end_in_group(struct bora_writer_group *group)
{
    struct bora_data_writer *full;
    int result = bora_writer_group_end_set(group, &full);
    result = end_result(full ? BORA_CONTAINER(full, struct bora_dcps_writer, core) : NULL, result);
    if (full)
        bora_unlock(&group->lock);
    return result;
}

static int begin_in_writer(struct bora_dcps_writer *writer)
{
    if (!writer->coherent)
        return refuse_set();
    if (writer->core.is_numbered)
        return begin_in_group(writer->core.membership.group);
    int result = bora_lock_endpoint(&writer->core.lock);
    if (result < 0)
        return bora_wait_result(result, NULL);
    writer->core.set_nesting++;
    bora_unlock(&writer->core.lock);
    return 0;
}

static int end_in_writer(struct bora_dcps_writer *writer)
{
    return writer->core.is_numbered ? end_in_group(writer->core.membership.group)
                                    : end_result(writer, bora_data_writer_end_set(&writer->core));
}

int bora_begin_coherent(bora_writer *writer)
{
    int result = bora_handle_pin(writer, BORA_SLOT_DISABLED);
    return result < 0 ? result : bora_unpin(writer, begin_in_writer(bora_entity_of(writer)));
}

int bora_end_coherent(bora_writer *writer)
{
    int result = bora_handle_pin(writer, BORA_SLOT_DISABLED);
    return result < 0 ? result : bora_unpin(writer, end_in_writer(bora_entity_of(writer)));
}

static int call_on_group(void *handle, int (*call)(struct bora_dcps_group *group))
{
    int result = bora_handle_pin(handle, BORA_SLOT_DISABLED);
    return result < 0 ? result : bora_unpin(handle, call(bora_entity_of(handle)));
}

static int begin_set(struct bora_dcps_group *publisher)
{
    return publisher->coherent ? begin_in_group(&publisher->writers) : refuse_set();
}

static int end_set(struct bora_dcps_group *publisher)
{
    return end_in_group(&publisher->writers);
}

static int begin_access(struct bora_dcps_group *subscriber)
{
    return bora_wait_result(bora_reader_group_begin_access(&subscriber->readers), NULL);
}

static int end_access(struct bora_dcps_group *subscriber)
{
    int result = bora_reader_group_end_access(&subscriber->readers);
    return result == -EINVAL ? bora_refuse(result, "no access has been begun")
                             : bora_wait_result(result, NULL);
}

int bora_publisher_begin_coherent(bora_publisher *publisher)
{
    return call_on_group(publisher, begin_set);
}

int bora_publisher_end_coherent(bora_publisher *publisher)
{
    return call_on_group(publisher, end_set);
}

int bora_subscriber_begin_access(bora_subscriber *subscriber)
{
    return call_on_group(subscriber, begin_access);
}

int bora_subscriber_end_access(bora_subscriber *subscriber)
{
    return call_on_group(subscriber, end_access);
}
