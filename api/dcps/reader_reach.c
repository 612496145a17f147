#include "api/dcps/reader_reach.h"

#include "engine/runtime/worker_claim.h"

#define TEST_PERIOD BORA_MS(50)

struct search {
    struct bora_stateful_writer *writer;
    struct bora_rtps_guid reader;
};

static bool search_on_worker(void *argument, struct bora_context *context)
{
    (void)context;
    struct search *search = argument;
    bool any_reader = search->reader.entity == BORA_ENTITY_PARTICIPANT, found = false;
    BORA_LIST_EACH(struct bora_reader_proxy, proxy, &search->writer->proxies, link) {
        if (!bora_prefix_equal(&proxy->guid.prefix, &search->reader.prefix) ||
            (!any_reader && proxy->guid.entity != search->reader.entity))
            continue;
        if (!proxy->confirmed && !proxy->timed_out)
            return false;
        found |= proxy->confirmed;
    }
    return found;
}

bool bora_writer_reaches(struct bora_dcps_writer *writer, bora_guid reader)
{
    return bora_worker_call(writer->core.home, search_on_worker,
                            &(struct search){&writer->core.protocol, bora_guid_load(reader.bytes)});
}

int bora_writer_await(struct bora_dcps_writer *writer, int (*test)(void *argument), void *argument,
                      bora_duration timeout)
{
    struct bora_data_endpoint *endpoint = &writer->core.endpoint;
    bora_time began = bora_time_of(writer->entity.engine);
    for (;;) {
        bora_duration left = bora_timeout_left(writer->entity.engine, began, timeout);
        struct bora_wait wait = bora_endpoint_wait(endpoint, &endpoint->local.statuses.signal,
                                                   left < TEST_PERIOD ? left : TEST_PERIOD);
        int result;
        while ((result = test(argument)) == 0 && (result = bora_wait_more(&wait)) == 0) {
        }
        if (result != -ETIMEDOUT || left <= TEST_PERIOD)
            return result;
    }
}

struct requester {
    struct bora_dcps_writer *writer;
    const bora_request_id *id;
    bora_guid reader;
};

static int test_requester(void *argument)
{
    struct requester *requester = argument;
    if (bora_writer_reaches(requester->writer, requester->reader))
        return 1;
    int result =
        bora_guid_of_instance(bora_participant_of(&requester->writer->entity)->entity.handle,
                              bora_instance_of_guid(requester->id->writer), &(bora_guid){0});
    return result == -ENOENT ? bora_refuse(-EPIPE, "the requester has gone") : result;
}

/* It changes whenever a match of the writer's ends, so that it then stands for nothing. */
static uint64_t fingerprint_of(struct bora_dcps_writer *writer, bora_guid guid)
{
    const struct bora_statuses *statuses = &writer->core.endpoint.local.statuses;
    uint64_t current = bora_status_matched(statuses);
    uint64_t total =
        atomic_load_explicit(&statuses->tallies[BORA_EVENT_MATCHED].total, memory_order_acquire);
    struct bora_key key;
    memcpy(&key, guid.bytes, sizeof key);
    return bora_instance_handle(
        key, bora_scramble(writer->core.instances.by_key.seed + total - current));
}

static int wait_for_requester(struct bora_dcps_writer *writer, const bora_request_id *id,
                              bora_duration timeout)
{
    bool named = bora_instance_of_guid(id->reader) != BORA_NO_INSTANCE;
    uint64_t fingerprint = fingerprint_of(writer, named ? id->reader : id->writer);
    for (size_t i = 0; i < BORA_LENGTH(writer->reached); i++)
        if (atomic_load_explicit(&writer->reached[i], memory_order_relaxed) == fingerprint)
            return 0;
    if (bora_current_worker)
        return bora_wait_result(-EAGAIN, NULL);

    struct bora_rtps_guid participant = {bora_guid_load(id->writer.bytes).prefix,
                                         BORA_ENTITY_PARTICIPANT};
    struct requester requester = {writer, id, named ? id->reader : bora_public_guid(&participant)};
    int result = bora_writer_await(writer, test_requester, &requester, timeout);
    if (result < 0)
        return bora_wait_result(result, "the requester's reader was not matched in time");
    uint32_t place = atomic_fetch_add_explicit(&writer->next_reached, 1, memory_order_relaxed);
    atomic_store_explicit(&writer->reached[place % BORA_LENGTH(writer->reached)], fingerprint,
                          memory_order_relaxed);
    return 0;
}

int bora_wait_for_requester(bora_writer *writer, const bora_request_id *id, bora_duration timeout)
{
    int result = bora_handle_pin(writer, BORA_SLOT_DISABLED);
    return result < 0 ? result
                      : bora_unpin(writer, wait_for_requester(bora_entity_of(writer), id, timeout));
}
