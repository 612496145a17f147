#include "api/dcps/request_end.h"

#include "api/dcps/reader.h"
#include "api/dcps/type_calls.h"

#include <bora/typed.h>

/* A peer that has crashed acknowledges nothing until its lease is over. This much can be written
 * meanwhile before the others have to wait. */
#define WINDOW (32u << 20)

static const struct bora_entity_ops request_end_ops = {
    .kind = BORA_DCPS_REQUEST_END,
    .size = sizeof(struct bora_dcps_request_end),
    .statuses_offset = offsetof(struct bora_dcps_request_end, statuses),
};

static int check_topics(const struct bora_dcps_topic *one, const struct bora_dcps_topic *other)
{
    if (one->entity.parent != other->entity.parent || one->entry == other->entry)
        return bora_refuse(-EINVAL, "requests and replies need two topics of one participant");
    if (!bora_type_has_samples(one->type) || !bora_type_has_samples(other->type))
        return bora_refuse(-EINVAL, "requests and replies need typed topics");
    return 0;
}

static int pin_and_check_topics(bora_topic *one, bora_topic *other)
{
    int result = bora_pin_outside_callback(one);
    if (result < 0)
        return result;
    if ((result = bora_handle_pin(other, 0)) == 0)
        result = bora_unpin(other, check_topics(bora_entity_of(one), bora_entity_of(other)));
    return bora_unpin(one, result);
}

/* The writer is pinned, so its child lasts unless it is deleted by its own handle. */
static int add_reader(bora_writer *writer, bora_topic *read, bora_reader_options *options,
                      bora_reader **reader)
{
    struct bora_entity_request request = {&request_end_ops, .parent = bora_entity_of(writer)};
    int result = bora_entity_create(&request, &options->context);
    if (result < 0 || (result = bora_reader_create(read, options, reader)) < 0 ||
        (result = bora_enable(BORA_ENTITY(*reader))) < 0)
        return result;
    struct bora_dcps_request_end *end = bora_entity_of(options->context);
    end->endpoints = (struct bora_request_endpoints){writer, *reader};
    atomic_store_explicit(&end->reader_entity,
                          bora_guid_load(bora_reader_guid(*reader).bytes).entity,
                          memory_order_relaxed);
    return 0;
}

int bora_request_end_create(bora_topic *written, bora_topic *read,
                            const bora_request_options *options, bora_filter_function *filter,
                            void *handle)
{
    memset(handle, 0, sizeof(void *));
    int result = options ? bora_check_reserved(options->reserved, sizeof options->reserved) : 0;
    if (result < 0 || (result = pin_and_check_topics(written, read)) < 0)
        return result;
    bora_qos qos = {.reliability = BORA_RELIABLE,
                    .history = BORA_KEEP_ALL,
                    .partitions = options ? options->partitions : NULL,
                    .exact = true};
    bora_reader_options reading = {.qos = qos, .filter_function = filter};
    struct bora_request_endpoints made = {0};
    if ((result = bora_writer_create(written, &(bora_writer_options){.qos = qos, .window = WINDOW},
                                     &made.writer)) == 0 &&
        (result = bora_enable(BORA_ENTITY(made.writer))) == 0 &&
        (result = bora_handle_pin(made.writer, 0)) == 0)
        result = bora_unpin(made.writer, add_reader(made.writer, read, &reading, &made.reader));
    if (result == 0) {
        memcpy(handle, &reading.context, sizeof(void *));
        return 0;
    }
    struct bora_error cause = *bora_thread_error();
    bora_reader_delete(made.reader);
    bora_writer_delete(made.writer);
    *bora_thread_error() = cause;
    return result;
}

int bora_request_end_endpoints(void *handle, struct bora_request_endpoints *endpoints)
{
    *endpoints = (struct bora_request_endpoints){0};
    int result = bora_pin_outside_callback(handle);
    if (result < 0)
        return result;
    *endpoints = ((struct bora_dcps_request_end *)bora_entity_of(handle))->endpoints;
    return bora_unpin(handle, 0);
}

/* The reader goes first, since a loan may keep it. The handle itself goes with the writer. */
int bora_request_end_delete(void *handle)
{
    struct bora_request_endpoints endpoints;
    int result = handle ? bora_request_end_endpoints(handle, &endpoints) : 0;
    if (!handle || result < 0 || (result = bora_reader_delete(endpoints.reader)) < 0)
        return result;
    return bora_writer_delete(endpoints.writer);
}

bora_request_id bora_loan_request_id(const bora_loan *request)
{
    bora_request_id id = {.writer = request->info.writer, .sequence = request->info.sequence};
    bora_guid related = bora_loan_identities(request).related.writer;
    if (bora_entity_is_reader(bora_guid_load(related.bytes).entity))
        id.reader = related;
    return id;
}

/* 1, 0 if there is none, or a failure. */
static int take_one(struct bora_dcps_reader *reader, struct bora_awaited_sample *awaited)
{
    int result;
    for (bora_loan loan; (result = bora_reader_borrow(reader, &loan)) > 0;) {
        awaited->id = bora_loan_request_id(&loan);
        awaited->related_sequence = bora_loan_identities(&loan).related.sequence;
        bool wanted = !awaited->reply_to || awaited->related_sequence == awaited->reply_to;
        result = wanted ? bora_typed_from_loan(reader->type, &loan, awaited->sample) : 0;
        bora_reader_give_back(reader, &loan);
        if (wanted)
            return result < 0 ? result : 1;
    }
    return result;
}

int bora_request_end_take(void *handle, struct bora_awaited_sample *awaited, bora_duration timeout)
{
    struct bora_request_endpoints endpoints;
    int result = bora_request_end_endpoints(handle, &endpoints);
    if (result < 0 || (result = bora_handle_pin(endpoints.reader, 0)) < 0)
        return result;
    struct bora_dcps_reader *reader = bora_entity_of(endpoints.reader);
    struct bora_data_endpoint *endpoint = &reader->core.endpoint;
    struct bora_statuses *statuses = &endpoint->local.statuses;
    struct bora_wait wait = bora_endpoint_wait(endpoint, &statuses->signal, timeout);
    wait.source = endpoint->home;
    while ((result = take_one(reader, awaited)) == 0 &&
           (!awaited->until_match_event || bora_match_events(statuses) == awaited->match_events) &&
           (result = bora_wait_more(&wait)) == 0) {
    }
    bora_wait_end(&wait, result > 0);
    return bora_unpin(endpoints.reader, result);
}
