/* Nodes in two contexts, below the glue to rmw: the graph, callbacks, filters, loans and services.
 * With "serve" or "call" it is instead one end of a service, for another stack to be the other. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/ros/core/error.h"
#include "api/ros/core/listing.h"
#include "api/ros/core/loans.h"
#include "api/ros/core/service.h"
#include "api/ros/core/wait.h"
#include "check.h"
#include "tests/ros/messages.h"

#define OK(call) CHECK((call) >= 0, "%s", bora_ros_last_error())

struct node {
    struct bora_ros_context *context;
    struct bora_ros_node *node;
    struct bora_ros_wait wait;
};

static void open_node(struct node *node, const char *name, enum bora_ros_range range,
                      size_t gid_size)
{
    struct bora_ros_context_options options = {.enclave = "/cell", .gid_size = gid_size};
    bora_ros_settings_init(&options.settings, range);
    OK(bora_ros_context_create(&options, &node->context));
    OK(bora_ros_graph_add_node(node->context->graph, name, "/", &node->node));
    OK(bora_ros_wait_open(&node->wait, node->context));
}

static void close_node(struct node *node)
{
    bora_ros_wait_close(&node->wait);
    bora_ros_context_release(node->context);
}

static void await(struct node *node, bora_condition condition)
{
    node->wait.wanted[0] = condition;
    OK(bora_ros_wait_for(&node->wait, 1, BORA_FOREVER));
    CHECK(bora_ros_wait_is_ready(&node->wait, 0));
}

static void await_graph(struct node *node)
{
    await(node, (bora_condition){BORA_ENTITY(node->context->graph_changed)});
}

static void await_sample(struct node *node, struct bora_ros_endpoint *endpoint)
{
    await(node, (bora_condition){BORA_ENTITY(endpoint->reader), .states = BORA_ANY_STATE});
}

static struct bora_ros_endpoint_options options_of(struct node *node, enum bora_ros_role role,
                                                   const bora_ros_members *members, bool writer)
{
    struct bora_ros_endpoint_options options = {
        node->context,    node->node,
        .role = role,     .name = role == BORA_ROS_TOPIC ? "/points" : "/add",
        .writer = writer, .qos = {.reliability = BORA_RELIABLE, .depth = 10}};
    OK(bora_ros_type_get(members, &bora_ros_c, &options.type));
    return options;
}

static void open_service(struct node *node, struct bora_ros_service_end *end, bool server)
{
    OK(bora_ros_service_open(end, options_of(node, BORA_ROS_REQUEST, &add_request_members, !server),
                             options_of(node, BORA_ROS_REPLY, &add_response_members, server)));
}

static int64_t ask(struct node *node, struct bora_ros_service_end *client, int64_t a)
{
    node->wait.wanted[0] = (bora_condition){BORA_ENTITY(node->context->graph_changed)};
    while (bora_ros_server_is_ready(client) == 0) /* as rclcpp waits */
        bora_ros_wait_for(&node->wait, 1, BORA_MS(100));
    int64_t sequence;
    OK(bora_ros_send_request(client, &(struct add){a, 100}, &sequence));
    return sequence;
}

static struct bora_ros_call_info receive(struct node *node, struct bora_ros_service_end *end,
                                         struct add *message)
{
    struct bora_ros_call_info info;
    await_sample(node, &end->in);
    CHECK(bora_ros_take_call(end, message, &info) == 1);
    return info;
}

static void answer(struct node *node, struct bora_ros_service_end *server)
{
    struct add request;
    struct bora_ros_call_info info = receive(node, server, &request);
    struct add reply = {request.a + request.b};
    int result;
    do
        result = bora_ros_send_reply(server, info.client, info.sequence, &reply);
    while (result == -ETIMEDOUT);
    OK(result);
}

static void check_reply(struct node *node, struct bora_ros_service_end *client, int64_t sequence,
                        int64_t sum)
{
    struct add reply;
    CHECK(receive(node, client, &reply).sequence == sequence && reply.a == sum);
}

static void test_services(struct node *here, struct node *there)
{
    struct bora_ros_service_end server, first, second;
    open_service(here, &first, false);
    open_service(here, &second, false);
    CHECK(bora_ros_server_is_ready(&first) == 0);
    open_service(there, &server, true);
    int64_t one = ask(here, &first, 1), two = ask(here, &second, 2);
    answer(there, &server);
    answer(there, &server);
    check_reply(here, &second, two, 102);
    check_reply(here, &first, one, 101);
    CHECK(bora_ros_take_call(&first, &(struct add){0}, &(struct bora_ros_call_info){0}) == 0);
    bora_ros_service_close(&first);
    bora_ros_service_close(&second);
    bora_ros_service_close(&server);
}

static size_t count_nodes(struct node *node)
{
    struct bora_ros_listing nodes;
    OK(bora_ros_list_nodes(node->context->graph, &nodes));
    bora_ros_listing_free(&nodes);
    return nodes.count;
}

static bool lists_topic(struct node *node, const char *owner)
{
    struct bora_ros_graph_query query = {.writers = true, .node = owner, .node_namespace = "/"};
    struct bora_ros_listing names;
    int result = bora_ros_list_names(node->context->graph, &query, BORA_ROS_TOPIC, &names);
    CHECK(result == 0 || result == -ENOENT);
    CHECK(names.count == 0 || (strcmp(names.rows[0].columns[0], "/points") == 0 &&
                               strcmp(names.rows[0].columns[1], "demo/msg/Point") == 0));
    bora_ros_listing_free(&names);
    return names.count;
}

static int check_hash(const struct bora_ros_graph_entry *entry, void *context)
{
    (void)context;
    bora_bytes data = {entry->data->qos.user_data._buffer, entry->data->qos.user_data._length};
    bora_ros_name hash;
    CHECK(bora_ros_user_value(data, "typehash", hash) && strcmp(hash, "RIHS01_ab") == 0);
    CHECK(entry->of_ros && strcmp(entry->owner->name, "there") == 0);
    return 1;
}

static atomic_size_t announced;

static void on_samples(const void *guard, size_t count)
{
    announced += count;
    bora_guard_set((bora_guard *)guard, true);
}

static void test_topics(struct node *here, struct node *there)
{
    struct bora_ros_endpoint writer, reader;
    struct bora_ros_endpoint_options options =
        options_of(there, BORA_ROS_TOPIC, &point_members, true);
    options.type_hash = "RIHS01_ab";
    options.qos.deadline = BORA_SECONDS(1000);
    OK(bora_ros_endpoint_open(&writer, &options));
    while (!lists_topic(here, "there"))
        await_graph(here);
    struct bora_ros_graph_query query = {
        .writers = true, .topic = "rt/points", .find_owners = true};
    CHECK(bora_ros_graph_endpoints(here->context->graph, &query, check_hash, NULL) == 1);

    options = options_of(here, BORA_ROS_TOPIC, &point_members, false);
    bora_qos best;
    OK(bora_ros_best_available(&options, &best));
    CHECK(best.reliability == BORA_RELIABLE && best.durability == BORA_VOLATILE &&
          best.deadline == BORA_SECONDS(1000));
    options.filter = "x > %0";
    options.filter_parameters = (const char *[]){"1", NULL};
    OK(bora_ros_endpoint_open(&reader, &options));
    OK(bora_ros_endpoint_set_callback(&reader, BORA_DATA_AVAILABLE, on_samples,
                                      here->context->graph_changed));
    MUST(bora_writer_wait_matched(writer.writer, 1, BORA_FOREVER));

    struct bora_ros_loans written = {PTHREAD_MUTEX_INITIALIZER}, read = {PTHREAD_MUTEX_INITIALIZER};
    void *message;
    for (int x = 1; x <= 4; x++) {
        OK(bora_ros_loan_for_writing(&written, &writer, &message));
        *(struct point *)message = (struct point){x};
        OK(bora_ros_loan_end(&written, &writer, message, true));
    }
    while (announced < 3)
        await_graph(here);
    for (int x = 2; x <= 4; x++) {
        CHECK(bora_ros_loan_for_reading(&read, &reader, &message, &(bora_sample_info){0}) == 1);
        CHECK(((struct point *)message)->x == x);
    }
    CHECK(announced == 3 && bora_ros_loan_end(&read, &reader, &best, false) == -ENOENT);
    bora_ros_loans_free(&read, &reader);
    bora_ros_loans_free(&written, &writer);
    bora_ros_endpoint_close(&reader);
    bora_ros_endpoint_close(&writer);
    while (lists_topic(here, "there"))
        await_graph(here);
}

static void be_one_end(struct node *node, bool server)
{
    struct bora_ros_service_end end;
    open_service(node, &end, server);
    for (int i = 0; server || i < 3; i++)
        if (server)
            answer(node, &end);
        else
            check_reply(node, &end, ask(node, &end, i), 100 + i);
    bora_ros_service_close(&end);
}

int main(int argc, char **argv)
{
    struct node here, there, apart;
    open_node(&here, "here", BORA_ROS_SUBNET, BORA_ROS_GID_SIZE);
    if (argc > 1) {
        be_one_end(&here, strcmp(argv[1], "serve") == 0);
    } else {
        open_node(&apart, "apart", BORA_ROS_NOBODY, BORA_ROS_GID_SIZE);
        open_node(&there, "there", BORA_ROS_LOCALHOST, BORA_ROS_PADDED_GID_SIZE);
        test_topics(&here, &there);
        test_services(&here, &there);
        CHECK(count_nodes(&here) == 2 && count_nodes(&apart) == 1);
        close_node(&there);
        while (count_nodes(&here) > 1)
            await_graph(&here);
        close_node(&apart);
    }
    close_node(&here);
    puts("ended");
}
