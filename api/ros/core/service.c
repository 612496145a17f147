#include "api/ros/core/service.h"

#include <bora/discovery.h>
#include <bora/instance.h>
#include <bora/request.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/ros/core/error.h"

#define MAX_SERVERS 64
#define MATCH_TIMEOUT BORA_SECONDS(2)

/* Requests that went nowhere are numbered from here, apart from the writer's sequence numbers. */
#define FIRST_UNSENT (INT64_C(1) << 62)

static const bora_guid no_guid;

struct bora_ros_client {
    bora_guid name; /* its reader, if its requests say which, and otherwise its writer */
    bora_guid writer;
    bool sends_header;
    uint64_t header_id;
};

/* A GUID starts with its vendor's id (RTPS 2.5, 9.3.1.5). */
static bool is_cyclone(bora_guid guid)
{
    return guid.bytes[0] == 0x01 && guid.bytes[1] == 0x10;
}

static bool is_fast_dds(bora_guid guid)
{
    return guid.bytes[0] == 0x01 && guid.bytes[1] == 0x0f;
}

static bool same_guid(bora_guid a, bora_guid b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

static uint32_t entity_id_of(bora_guid guid)
{
    uint32_t id;
    memcpy(&id, guid.bytes + sizeof guid - sizeof id, sizeof id);
    return id;
}

static bool has_header(const bora_loan *sample)
{
    return same_guid(bora_loan_identities(sample).related.writer, no_guid) &&
           !is_fast_dds(sample->info.writer);
}

/* Every client gets every reply. Those to others must not push this one's out of its history. */
static bool is_own_reply(const bora_loan *reply, void *context)
{
    struct bora_ros_service_end *client = context;
    bora_guid writer = client->out.guid;
    struct bora_ros_call_header header;
    if (has_header(reply))
        return bora_ros_peek_header(reply->payload, reply->size, &header) &&
               header.client == bora_instance_of_guid(writer);
    /* Pairs with the store in bora_ros_service_open(), which comes before any request. */
    uint32_t reader_id = atomic_load_explicit(&client->reader_id, memory_order_relaxed);
    bora_guid named = bora_loan_identities(reply).related.writer;
    return same_guid(named, writer) ||
           (bora_ros_same_participant(named, writer) && entity_id_of(named) == reader_id);
}

static void on_match(const void *context, size_t count)
{
    (void)count;
    bora_guard_set(((const struct bora_ros_context *)context)->graph_changed, true);
}

/* rmw_cyclonedds_cpp tells which writer and reader belong together by an id in their user data. */
static void make_user_data(bora_ros_name text, bool server, bora_participant *participant)
{
    static atomic_uint count;
    snprintf(text, sizeof(bora_ros_name), "%sid=%" PRIx64 ".%x;", server ? "service" : "client",
             bora_instance_of_entity(BORA_ENTITY(participant)),
             atomic_fetch_add_explicit(&count, 1, memory_order_relaxed));
}

int bora_ros_service_open(struct bora_ros_service_end *end,
                          struct bora_ros_endpoint_options requests,
                          struct bora_ros_endpoint_options replies)
{
    bool server = replies.writer;
    *end = (struct bora_ros_service_end){.server = server, .lock = PTHREAD_MUTEX_INITIALIZER};
    bora_ros_name user_data;
    make_user_data(user_data, server, requests.context->participant);
    requests.user_data = replies.user_data = user_data;
    replies.filter_function = is_own_reply;
    replies.filter_context = end;

    int result = bora_ros_endpoint_open(&end->out, server ? &replies : &requests);
    if (result == 0)
        result = bora_ros_endpoint_open(&end->in, server ? &requests : &replies);
    if (result == 0 && !server) {
        atomic_store_explicit(&end->reader_id, entity_id_of(end->in.guid), memory_order_relaxed);
        result = bora_ros_endpoint_set_callback(&end->out, BORA_PUBLICATION_MATCHED, on_match,
                                                requests.context);
        if (result == 0)
            result = bora_ros_endpoint_set_callback(&end->in, BORA_SUBSCRIPTION_MATCHED, on_match,
                                                    requests.context);
    }
    if (result < 0)
        bora_ros_service_close(end);
    return result;
}

void bora_ros_service_close(struct bora_ros_service_end *end)
{
    bora_ros_endpoint_close(&end->in);
    bora_ros_endpoint_close(&end->out);
    free(end->clients);
}

struct servers {
    bora_guid guids[MAX_SERVERS];
    int count;
    bool cyclone, fast_dds;
};

static int list_servers(bora_entity *endpoint, struct servers *servers)
{
    servers->count = bora_matched(endpoint, servers->guids, MAX_SERVERS);
    if (servers->count > MAX_SERVERS)
        return bora_ros_fail(-E2BIG, "the service has over %d servers", MAX_SERVERS);
    servers->cyclone = servers->fast_dds = false;
    for (int i = 0; i < servers->count; i++) {
        servers->cyclone |= is_cyclone(servers->guids[i]);
        servers->fast_dds |= is_fast_dds(servers->guids[i]);
    }
    return bora_ros_check(servers->count);
}

int bora_ros_server_is_ready(struct bora_ros_service_end *client)
{
    struct servers readers, writers;
    int result = list_servers(BORA_ENTITY(client->out.writer), &readers);
    if (result <= 0 || (result = list_servers(BORA_ENTITY(client->in.reader), &writers)) <= 0)
        return result;
    for (int r = 0; r < readers.count; r++) {
        bora_request_id server = {.writer = readers.guids[r], .reader = readers.guids[r]};
        for (int w = 0; w < writers.count; w++)
            if (bora_ros_same_participant(server.reader, writers.guids[w]) &&
                bora_wait_for_requester(client->out.writer, &server, BORA_NO_WAIT) == 0)
                return 1;
    }
    return 0;
}

static int write_call(struct bora_ros_service_end *end, const struct bora_ros_call_header *header,
                      bora_sample_identity related, const void *message)
{
    bora_sample_identities identities = {.related = related};
    return bora_ros_check(bora_write_with(end->out.writer, &(struct bora_ros_call){header, message},
                                          BORA_TIMESTAMP_NOW, header ? NULL : &identities, NULL));
}

int bora_ros_send_request(struct bora_ros_service_end *client, const void *request,
                          int64_t *sequence)
{
    struct servers servers;
    int result = list_servers(BORA_ENTITY(client->out.writer), &servers);
    if (result < 0)
        return result;
    if (servers.cyclone && servers.fast_dds)
        return bora_ros_fail(-EPROTO,
                             "%s has servers on both Cyclone DDS and Fast DDS, which cannot read "
                             "the same request",
                             bora_topic_name(client->out.topic));

    /* Only this writes, so `sent` is the writer's sequence number, and serves for both ways. */
    pthread_mutex_lock(&client->lock);
    struct bora_ros_call_header header = {bora_instance_of_guid(client->out.guid),
                                          client->sent + 1};
    if (servers.count == 0)
        *sequence = FIRST_UNSENT + client->unsent++;
    else if ((result = write_call(client, servers.cyclone ? &header : NULL,
                                  (bora_sample_identity){client->in.guid, 0}, request)) == 0)
        *sequence = ++client->sent;
    pthread_mutex_unlock(&client->lock);
    return result;
}

static struct bora_ros_client *find_client(struct bora_ros_service_end *server, bora_guid name)
{
    for (size_t i = 0; i < server->client_count; i++)
        if (same_guid(server->clients[i].name, name))
            return &server->clients[i];
    return NULL;
}

static void forget_departed_clients(struct bora_ros_service_end *server)
{
    for (size_t i = server->client_count; i-- > 0;)
        if (bora_guid_of_instance(server->in.context->participant,
                                  bora_instance_of_guid(server->clients[i].writer),
                                  &(bora_guid){0}) == -ENOENT)
            server->clients[i] = server->clients[--server->client_count];
}

/* ROS's request id has room for one GUID, and a reply needs more than that. */
static int remember_client(struct bora_ros_service_end *server, struct bora_ros_client sender)
{
    pthread_mutex_lock(&server->lock);
    struct bora_ros_client *client = find_client(server, sender.name);
    if (!client) {
        forget_departed_clients(server);
        client = reallocarray(server->clients, server->client_count + 1, sizeof *client);
        if (client) {
            server->clients = client;
            client += server->client_count++;
        }
    }
    if (client)
        *client = sender;
    pthread_mutex_unlock(&server->lock);
    return client ? 0 : bora_ros_out_of_memory();
}

static int read_call(struct bora_ros_service_end *end, const bora_loan *loan, void *message,
                     struct bora_ros_call_info *info)
{
    const struct bora_ros_plan *plan = end->in.type->plan;
    struct bora_ros_call_header storage, *header = has_header(loan) ? &storage : NULL;
    int result = bora_ros_decode(plan, header, loan->payload, loan->size, NULL);
    if (result < 0 ||
        (result = bora_ros_decode(plan, header, loan->payload, loan->size, message)) < 0)
        return result == -ENOMEM ? bora_ros_out_of_memory() : result;

    info->sent_at = loan->info.source_time == BORA_TIMESTAMP_NONE ? 0 : loan->info.source_time;
    info->received_at = bora_ros_received_at(&end->in, &loan->info);
    if (!end->server) {
        info->client = end->in.guid;
        info->sequence =
            header ? header->sequence : (int64_t)bora_loan_identities(loan).related.sequence;
        return 0;
    }
    bora_request_id id = bora_loan_request_id(loan);
    info->client = same_guid(id.reader, no_guid) ? id.writer : id.reader;
    info->sequence = header ? header->sequence : (int64_t)id.sequence;
    return remember_client(end, (struct bora_ros_client){info->client, id.writer, header != NULL,
                                                         header ? header->client : 0});
}

int bora_ros_take_call(struct bora_ros_service_end *end, void *message,
                       struct bora_ros_call_info *info)
{
    int result;
    for (bora_loan loan; (result = bora_ros_endpoint_take(&end->in, &loan)) > 0;) {
        result = read_call(end, &loan, message, info);
        bora_return_loans(end->in.reader, &loan, 1);
        if (result != -EBADMSG)
            return result < 0 ? result : 1;
    }
    return result;
}

int bora_ros_send_reply(struct bora_ros_service_end *server, bora_guid client, int64_t sequence,
                        const void *reply)
{
    pthread_mutex_lock(&server->lock);
    const struct bora_ros_client *known = find_client(server, client);
    struct bora_ros_client sender = known ? *known : (struct bora_ros_client){0};
    pthread_mutex_unlock(&server->lock);
    if (!known)
        return 0;

    /* Only the writer tells whether the client has gone: its reader may be yet to be discovered. */
    bora_request_id id = {sender.writer, same_guid(client, sender.writer) ? no_guid : client, 0};
    struct bora_ros_call_header header = {sender.header_id, sequence};
    int result = bora_wait_for_requester(server->out.writer, &id, MATCH_TIMEOUT);
    if (result < 0)
        return result == -EPIPE ? 0 : bora_ros_check(result);
    return write_call(server, sender.sends_header ? &header : NULL,
                      (bora_sample_identity){client, (uint64_t)sequence}, reply);
}
