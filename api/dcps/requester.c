/* The side of request and reply that asks. Each request names the reader that awaits its reply, so
 * that the replier can wait until it has matched that reader. */
#include "api/dcps/reader_reach.h"
#include "api/dcps/request_end.h"

#include <stdio.h>

bool bora_is_own_reply(const bora_loan *reply, void *handle)
{
    if (bora_handle_pin(handle, 0) < 0)
        return false;
    struct bora_dcps_request_end *end = bora_entity_of(handle);
    struct bora_rtps_guid writer = bora_guid_load(end->entity.parent->guid.bytes);
    uint32_t reader = atomic_load_explicit(&end->reader_entity, memory_order_relaxed);
    bora_unpin(handle, 0);
    struct bora_rtps_guid named = bora_guid_load(bora_loan_identities(reply).related.writer.bytes);
    return bora_prefix_equal(&named.prefix, &writer.prefix) &&
           (named.entity == writer.entity || named.entity == reader);
}

int bora_requester_create(bora_topic *requests, bora_topic *replies,
                          const bora_request_options *options, bora_requester **requester)
{
    return bora_request_end_create(requests, replies, options, bora_is_own_reply, requester);
}

int bora_requester_delete(bora_requester *requester)
{
    return bora_request_end_delete(requester);
}

bora_reader *bora_requester_reader(bora_requester *requester)
{
    struct bora_request_endpoints endpoints;
    bora_request_end_endpoints(requester, &endpoints);
    return endpoints.reader;
}

/* Fills in the writers that the reader has matched, and the reader's own count of match events. */
static int list_writers(bora_reader *handle, struct bora_repliers *repliers)
{
    int result = bora_handle_pin(handle, 0);
    if (result < 0)
        return result;
    const struct bora_dcps_entity *reader = bora_entity_of(handle);
    repliers->reader_events = bora_match_events(reader->statuses);
    result = bora_matched(BORA_ENTITY(handle), repliers->writers, BORA_WATCHED_REPLIERS);
    repliers->incomplete = result > BORA_WATCHED_REPLIERS;
    repliers->count = result < 0 ? 0 : bora_min((size_t)result, BORA_WATCHED_REPLIERS);
    return bora_unpin(handle, result < 0 ? result : 0);
}

struct search {
    bora_requester *requester;
    struct bora_request_endpoints endpoints; /* the writer is pinned */
    struct bora_repliers found;
};

static int find_repliers(struct search *search)
{
    struct bora_dcps_writer *writer = bora_entity_of(search->endpoints.writer);
    uint64_t writer_events = bora_match_events(writer->entity.statuses);
    struct bora_repliers *found = &search->found;
    int result = list_writers(search->endpoints.reader, found);
    size_t reached = 0;
    for (size_t i = 0; result == 0 && i < found->count; i++) {
        struct bora_rtps_guid participant = {bora_guid_load(found->writers[i].bytes).prefix,
                                             BORA_ENTITY_PARTICIPANT};
        if (bora_writer_reaches(writer, bora_public_guid(&participant)))
            found->writers[reached++] = found->writers[i];
    }
    found->count = reached;
    found->writer_events = writer_events;
    return result;
}

static bool is_up_to_date(const struct search *search)
{
    if (!search->found.count || bora_handle_pin(search->endpoints.reader, 0) < 0)
        return false;
    const struct bora_dcps_entity *writer = bora_entity_of(search->endpoints.writer);
    const struct bora_dcps_entity *reader = bora_entity_of(search->endpoints.reader);
    return bora_unpin(search->endpoints.reader,
                      search->found.writer_events == bora_match_events(writer->statuses) &&
                          search->found.reader_events == bora_match_events(reader->statuses));
}

/* Positive if there is a replier. While no match changes, this waits for no engine thread. */
static int test_repliers(void *argument)
{
    struct search *search = argument;
    int result = bora_handle_pin(search->requester, 0);
    if (result < 0)
        return result;
    struct bora_dcps_request_end *end = bora_entity_of(search->requester);
    bora_lock(&end->lock);
    search->found = end->repliers;
    bora_unlock(&end->lock);
    if (!is_up_to_date(search) && (result = find_repliers(search)) == 0) {
        bora_lock(&end->lock);
        end->repliers = search->found;
        bora_unlock(&end->lock);
    }
    return bora_unpin(search->requester, result < 0 ? result : search->found.count > 0);
}

static int explain_absence(const struct bora_request_endpoints *endpoints)
{
    if (bora_writer_wait_matched(endpoints->writer, 1, BORA_NO_WAIT) == 0 &&
        bora_reader_wait_matched(endpoints->reader, 1, BORA_NO_WAIT) == 0)
        return bora_refuse(-ETIMEDOUT, "no replier was found: no participant both reads the "
                                       "requests and writes the replies");
    struct bora_error cause;
    snprintf(cause.text, sizeof cause.text, "%s", bora_last_error());
    return BORA_FAIL(-ETIMEDOUT, "no replier was found: %s", cause.text);
}

static int wait_for_replier(struct search *search, bora_duration timeout)
{
    int result = bora_request_end_endpoints(search->requester, &search->endpoints);
    if (result < 0 || (result = bora_handle_pin(search->endpoints.writer, 0)) < 0)
        return result;
    result =
        bora_writer_await(bora_entity_of(search->endpoints.writer), test_repliers, search, timeout);
    bora_unpin(search->endpoints.writer, 0);
    if (result == -ETIMEDOUT)
        return explain_absence(&search->endpoints);
    return result > 0 ? 0 : bora_wait_result(result, NULL);
}

int bora_requester_wait_replier(bora_requester *requester, bora_duration timeout)
{
    return wait_for_replier(&(struct search){requester}, timeout);
}

static int send_request(struct search *search, const void *request, uint64_t *sequence,
                        bora_duration timeout)
{
    int result = wait_for_replier(search, timeout);
    if (result < 0)
        return result;
    bora_sample_identities identities = {.related.writer =
                                             bora_reader_guid(search->endpoints.reader)};
    return bora_write_with(search->endpoints.writer, request, BORA_TIMESTAMP_NOW, &identities,
                           sequence);
}

int bora_send_request(bora_requester *requester, const void *request, uint64_t *sequence,
                      bora_duration timeout)
{
    return send_request(&(struct search){requester}, request, sequence, timeout);
}

int bora_take_reply(bora_requester *requester, void *reply, uint64_t *sequence,
                    bora_duration timeout)
{
    struct bora_awaited_sample awaited = {.sample = reply};
    int result = bora_request_end_take(requester, &awaited, timeout);
    if (sequence)
        *sequence = awaited.related_sequence;
    return result > 0 ? 0 : bora_wait_result(result, "no reply came in time");
}

static bool any_remains(const struct bora_repliers *asked, const struct bora_repliers *matched)
{
    for (size_t i = 0; i < asked->count; i++)
        for (size_t j = 0; j < matched->count; j++)
            if (memcmp(&asked->writers[i], &matched->writers[j], sizeof(bora_guid)) == 0)
                return true;
    return matched->incomplete || (asked->incomplete && matched->count);
}

static int call(bora_requester *requester, const void *request, void *reply, bora_duration timeout)
{
    const bora_engine *engine = bora_slot_of(requester)->engine;
    bora_time began = bora_time_of(engine);
    struct search search = {requester};
    struct bora_awaited_sample awaited = {.sample = reply, .until_match_event = true};
    int result = send_request(&search, request, &awaited.reply_to, timeout);
    for (struct bora_repliers matched = search.found; result == 0;) {
        /* A replier that answers and then leaves has delivered its reply by now. */
        bool gone = !any_remains(&search.found, &matched);
        awaited.match_events = matched.reader_events;
        result = bora_request_end_take(
            requester, &awaited, gone ? BORA_NO_WAIT : bora_timeout_left(engine, began, timeout));
        if (gone && (result == 0 || result == -ETIMEDOUT))
            return bora_refuse(-EPIPE, "the replier has gone without replying");
        if (result != 0)
            return result > 0 ? 0 : bora_wait_result(result, "no reply came in time");
        result = list_writers(search.endpoints.reader, &matched);
    }
    return result;
}

static int set_calling(bora_requester *requester, bool calling)
{
    int result = bora_pin_outside_callback(requester);
    if (result < 0)
        return result;
    struct bora_dcps_request_end *end = bora_entity_of(requester);
    if (atomic_exchange_explicit(&end->calling, calling, memory_order_relaxed) && calling)
        result = bora_refuse(-EBUSY, "another thread is in bora_call() on this requester");
    return bora_unpin(requester, result);
}

int bora_call(bora_requester *requester, const void *request, void *reply, bora_duration timeout)
{
    int result = set_calling(requester, true);
    if (result < 0)
        return result;
    result = call(requester, request, reply, timeout);
    set_calling(requester, false);
    return result;
}
