/* The side of request and reply that answers. */
#include "api/dcps/request_end.h"

int bora_replier_create(bora_topic *requests, bora_topic *replies,
                        const bora_request_options *options, bora_replier **replier)
{
    return bora_request_end_create(replies, requests, options, NULL, replier);
}

int bora_replier_delete(bora_replier *replier)
{
    return bora_request_end_delete(replier);
}

bora_reader *bora_replier_reader(bora_replier *replier)
{
    struct bora_request_endpoints endpoints;
    bora_request_end_endpoints(replier, &endpoints);
    return endpoints.reader;
}

int bora_take_request(bora_replier *replier, void *request, bora_request_id *id,
                      bora_duration timeout)
{
    struct bora_awaited_sample awaited = {.sample = request};
    int result = bora_request_end_take(replier, &awaited, timeout);
    *id = awaited.id;
    return result > 0 ? 0 : bora_wait_result(result, "no request came in time");
}

/* A requester that names its reader expects that GUID back, as ROS 2's on Fast DDS do. */
int bora_send_reply(bora_replier *replier, const bora_request_id *id, const void *reply,
                    bora_duration timeout)
{
    struct bora_request_endpoints endpoints;
    int result = bora_request_end_endpoints(replier, &endpoints);
    if (result < 0 || (result = bora_wait_for_requester(endpoints.writer, id, timeout)) < 0)
        return result;
    bora_sample_identities identities = {
        .related = {bora_instance_of_guid(id->reader) ? id->reader : id->writer, id->sequence}};
    return bora_write_with(endpoints.writer, reply, BORA_TIMESTAMP_NOW, &identities, NULL);
}
