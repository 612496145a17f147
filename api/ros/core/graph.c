#include "api/ros/core/graph.h"

#include <bora/bora.h>
#include <bora/ros.h>
#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "api/ros/core/error.h"
#include "api/ros/core/names.h"

#define PREFIX_SIZE 12

/* Like the built-in topics' samples, it starts with its GUID. */
struct participant {
    bora_guid guid;
    bool of_ros;
    bora_ros_name enclave;
    struct bora_ros_node *nodes;
};

struct bora_ros_graph {
    bora_guard *changed;
    size_t gid_size;
    bora_reader *builtin[BORA_DCPS_SUBSCRIPTIONS + 1];
    bora_reader *node_reader;
    bora_writer *node_writer;

    pthread_mutex_t lock;
    struct participant *own; /* in `participants` */
    void *participants;      /* these are search trees, by GUID */
    void *writers, *readers; /* of bora_EndpointData */
};

static int by_guid(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(bora_guid));
}

static int by_prefix(const void *left, const void *right)
{
    return memcmp(left, right, PREFIX_SIZE);
}

static struct participant *participant_of(struct bora_ros_graph *graph, const void *guid)
{
    struct participant **found = tfind(guid, &graph->participants, by_prefix);
    return found ? *found : NULL;
}

static void free_participant(void *participant)
{
    bora_ros_nodes_free(((struct participant *)participant)->nodes);
    free(participant);
}

static void free_endpoint(void *endpoint)
{
    bora_EndpointData_type.release(endpoint);
    free(endpoint);
}

static struct participant *add_participant(struct bora_ros_graph *graph, const void *guid)
{
    struct participant *participant = calloc(1, sizeof *participant);
    if (!participant)
        return NULL;
    memcpy(&participant->guid, guid, sizeof participant->guid);
    if (tsearch(participant, &graph->participants, by_prefix))
        return participant;
    free(participant);
    return NULL;
}

/* Whoever takes a sample sets the guard, since the listener is then not called for it. */
static int note_change(struct bora_ros_graph *graph, int taken)
{
    if (taken > 0)
        bora_guard_set(graph->changed, true);
    return taken;
}

static int take(struct bora_ros_graph *graph, bora_builtin_kind kind, void *data,
                bora_sample_info *info)
{
    return note_change(graph, bora_take(graph->builtin[kind], data, info, 1));
}

static bool is_alive(const bora_sample_info *info)
{
    return info->kind == BORA_SAMPLE_DATA && info->instance_state == BORA_ALIVE;
}

static int take_participants(struct bora_ros_graph *graph)
{
    bora_ParticipantData data = {0};
    bora_sample_info info;
    int result;
    while ((result = take(graph, BORA_DCPS_PARTICIPANTS, &data, &info)) > 0) {
        struct participant *participant = participant_of(graph, data.guid);
        if (!is_alive(&info)) {
            if (participant && participant != graph->own) {
                tdelete(participant, &graph->participants, by_prefix);
                free_participant(participant);
            }
        } else if (participant || (participant = add_participant(graph, data.guid))) {
            bora_bytes user_data = {data.user_data._buffer, data.user_data._length};
            participant->of_ros = bora_ros_user_value(user_data, "enclave", participant->enclave);
        } else {
            result = -ENOMEM;
            break;
        }
    }
    bora_ParticipantData_type.release(&data);
    return result;
}

static int take_endpoints(struct bora_ros_graph *graph, bora_builtin_kind kind, void **tree)
{
    for (;;) {
        bora_EndpointData data = {0}, *kept = NULL;
        bora_sample_info info;
        int result = take(graph, kind, &data, &info);
        bora_EndpointData **found = result > 0 ? tfind(&data, tree, by_guid) : NULL;
        if (found) {
            bora_EndpointData *old = *found;
            tdelete(old, tree, by_guid);
            free_endpoint(old);
        }
        if (result > 0 && is_alive(&info)) {
            if ((kept = malloc(sizeof *kept)) &&
                tsearch(memcpy(kept, &data, sizeof data), tree, by_guid))
                continue;
            free(kept);
            result = -ENOMEM;
        }
        bora_EndpointData_type.release(&data);
        if (result <= 0)
            return result;
    }
}

static int take_nodes(struct bora_ros_graph *graph)
{
    int result;
    bora_loan loan;
    while ((result = note_change(graph, bora_take_loans(graph->node_reader, &loan, 1))) > 0) {
        /* The sender was discovered before this arrived, so if it is unknown now it has gone. */
        result = take_participants(graph);
        struct participant *sender = participant_of(graph, &loan.info.writer);
        struct bora_ros_node *nodes;
        if (result == 0 && sender && sender != graph->own &&
            (result = bora_ros_decode_nodes(sender->guid, loan.payload, loan.size, &nodes)) == 0) {
            bora_ros_nodes_free(sender->nodes);
            sender->nodes = nodes;
        }
        bora_return_loans(graph->node_reader, &loan, 1);
        if (result < 0 && result != -EBADMSG)
            break;
    }
    return result;
}

/* Queries do this too, so that they never lag behind the dispatcher. */
static int lock_and_update(struct bora_ros_graph *graph)
{
    pthread_mutex_lock(&graph->lock);
    int result = take_participants(graph);
    if (result == 0)
        result = take_endpoints(graph, BORA_DCPS_PUBLICATIONS, &graph->writers);
    if (result == 0)
        result = take_endpoints(graph, BORA_DCPS_SUBSCRIPTIONS, &graph->readers);
    if (result == 0)
        result = take_nodes(graph);
    return result == -ENOMEM ? bora_ros_out_of_memory() : bora_ros_check(result);
}

static int unlock(struct bora_ros_graph *graph, int result)
{
    pthread_mutex_unlock(&graph->lock);
    return result;
}

static void on_data(const bora_status *status, void *graph)
{
    (void)status;
    unlock(graph, lock_and_update(graph));
}

static int set_listener(struct bora_ros_graph *graph, const bora_listener *listener)
{
    int result = bora_set_listener(BORA_ENTITY(graph->node_reader), listener);
    for (size_t i = 0; i <= BORA_DCPS_SUBSCRIPTIONS && result == 0; i++)
        result = bora_set_listener(BORA_ENTITY(graph->builtin[i]), listener);
    return result;
}

static int create_endpoints(struct bora_ros_graph *graph, bora_participant *participant)
{
    static const bora_type untyped = {.name = BORA_ROS_DISCOVERY_TYPE};
    bora_topic *topic;
    int result;
    for (bora_builtin_kind kind = 0; kind <= BORA_DCPS_SUBSCRIPTIONS; kind++)
        if ((result = bora_builtin_topic(participant, kind, &topic)) < 0 ||
            (result = bora_reader_create(topic, &(bora_reader_options){.instance_events = true},
                                         &graph->builtin[kind])) < 0)
            return result;

    /* The topic has no key, so a reader must keep all to have each participant's latest. */
    bora_writer_options writing = {.qos = bora_ros_qos_latched(), .linger = BORA_NO_WAIT};
    bora_reader_options reading = {.qos = {.reliability = BORA_RELIABLE,
                                           .durability = BORA_TRANSIENT_LOCAL,
                                           .history = BORA_KEEP_ALL}};
    result = bora_topic_create(participant, BORA_ROS_DISCOVERY_TOPIC, &untyped, NULL, &topic);
    if (result < 0 || (result = bora_writer_create(topic, &writing, &graph->node_writer)) < 0 ||
        (result = bora_reader_create(topic, &reading, &graph->node_reader)) < 0)
        return result;

    return set_listener(graph, &(bora_listener){BORA_DATA_AVAILABLE, on_data, graph});
}

int bora_ros_graph_create(bora_participant *participant, bora_guard *changed, size_t gid_size,
                          struct bora_ros_graph **created)
{
    struct bora_ros_graph *graph = *created = calloc(1, sizeof *graph);
    if (!graph)
        return bora_ros_out_of_memory();
    graph->changed = changed;
    graph->gid_size = gid_size;
    pthread_mutex_init(&graph->lock, NULL);
    bora_guid guid = bora_participant_guid(participant);
    if (!(graph->own = add_participant(graph, &guid)))
        return bora_ros_out_of_memory();
    return bora_ros_check(create_endpoints(graph, participant));
}

void bora_ros_graph_free(struct bora_ros_graph *graph)
{
    if (!graph)
        return;
    if (graph->node_reader)
        set_listener(graph, NULL);
    tdestroy(graph->participants, free_participant);
    tdestroy(graph->writers, free_endpoint);
    tdestroy(graph->readers, free_endpoint);
    pthread_mutex_destroy(&graph->lock);
    free(graph);
}

static int announce(struct bora_ros_graph *graph)
{
    bora_guard_set(graph->changed, true);
    const struct participant *own = graph->own;
    size_t size = bora_ros_encode_nodes(own->guid, own->nodes, graph->gid_size, NULL);
    void *payload = malloc(size);
    if (!payload)
        return bora_ros_out_of_memory();
    bora_ros_encode_nodes(own->guid, own->nodes, graph->gid_size, payload);
    int result = bora_write_payload(graph->node_writer, payload, size, BORA_TIMESTAMP_NOW);
    free(payload);
    return bora_ros_check(result);
}

/* With NULL, the end of the list. */
static struct bora_ros_node **link_to(struct bora_ros_graph *graph,
                                      const struct bora_ros_node *node)
{
    struct bora_ros_node **link = &graph->own->nodes;
    while (*link != node)
        link = &(*link)->next;
    return link;
}

int bora_ros_graph_add_node(struct bora_ros_graph *graph, const char *name, const char *namespace,
                            struct bora_ros_node **added)
{
    struct bora_ros_node *node = calloc(1, sizeof *node);
    if (!node || !(node->name = strdup(name)) || !(node->namespace = strdup(namespace))) {
        bora_ros_nodes_free(node);
        return bora_ros_out_of_memory();
    }
    pthread_mutex_lock(&graph->lock);
    struct bora_ros_node **link = link_to(graph, NULL);
    *link = node;
    int result = announce(graph);
    if (result < 0) {
        bora_ros_nodes_free(node);
        *link = NULL;
    }
    *added = *link;
    return unlock(graph, result);
}

int bora_ros_graph_remove_node(struct bora_ros_graph *graph, struct bora_ros_node *node)
{
    pthread_mutex_lock(&graph->lock);
    *link_to(graph, node) = node->next;
    node->next = NULL;
    bora_ros_nodes_free(node);
    return unlock(graph, announce(graph));
}

int bora_ros_graph_add_endpoint(struct bora_ros_graph *graph, struct bora_ros_node *node,
                                bora_guid guid, bool writer)
{
    pthread_mutex_lock(&graph->lock);
    struct bora_ros_guids *guids = writer ? &node->writers : &node->readers;
    bora_guid *items = reallocarray(guids->items, guids->count + 1, sizeof *items);
    if (!items)
        return unlock(graph, bora_ros_out_of_memory());
    guids->items = items;
    items[guids->count++] = guid;
    int result = announce(graph);
    guids->count -= result < 0;
    return unlock(graph, result);
}

/* Where the participant lists the endpoint, or NULL. */
static bora_guid *find_listed(const struct participant *participant, const void *guid, bool writer,
                              struct bora_ros_node **owner)
{
    for (*owner = participant->nodes; *owner; *owner = (*owner)->next) {
        struct bora_ros_guids *guids = writer ? &(*owner)->writers : &(*owner)->readers;
        for (size_t i = 0; i < guids->count; i++)
            if (by_guid(&guids->items[i], guid) == 0)
                return &guids->items[i];
    }
    return NULL;
}

int bora_ros_graph_remove_endpoint(struct bora_ros_graph *graph, bora_guid guid, bool writer)
{
    pthread_mutex_lock(&graph->lock);
    struct bora_ros_node *node;
    bora_guid *listed = find_listed(graph->own, &guid, writer, &node);
    if (!listed)
        return unlock(graph, 0);
    struct bora_ros_guids *guids = writer ? &node->writers : &node->readers;
    *listed = guids->items[--guids->count];
    return unlock(graph, announce(graph));
}

struct visit {
    struct bora_ros_graph *graph;
    const struct bora_ros_graph_query *query;
    bora_ros_node_visitor *node;
    bora_ros_endpoint_visitor *endpoint;
    void *context;
    bool writers; /* the tree that is being walked */
    bool node_found;
    int result;
};

/* twalk_r() comes to each inner node of a tree three times. */
static const void *item_once(const void *place, VISIT which)
{
    return which == postorder || which == leaf ? *(const void *const *)place : NULL;
}

static void visit_participant(const void *place, VISIT which, void *argument)
{
    struct visit *visit = argument;
    const struct participant *participant = item_once(place, which);
    if (!participant)
        return;
    for (const struct bora_ros_node *node = participant->nodes; node && !visit->result;
         node = node->next)
        visit->result = visit->node(node, participant->enclave, visit->context);
}

int bora_ros_graph_nodes(struct bora_ros_graph *graph, bora_ros_node_visitor *visitor,
                         void *context)
{
    struct visit visit = {.node = visitor, .context = context, .result = lock_and_update(graph)};
    twalk_r(graph->participants, visit_participant, &visit);
    return unlock(graph, visit.result);
}

static void visit_endpoint(const void *place, VISIT which, void *argument)
{
    struct visit *visit = argument;
    const struct bora_ros_graph_query *query = visit->query;
    const bora_EndpointData *data = item_once(place, which);
    if (!data || visit->result || (query->topic && strcmp(data->topic_name, query->topic) != 0))
        return;
    const struct participant *participant =
        query->find_owners ? participant_of(visit->graph, data->guid) : NULL;
    struct bora_ros_node *owner = NULL;
    if (participant)
        find_listed(participant, data->guid, visit->writers, &owner);
    struct bora_ros_graph_entry entry = {data, owner, participant && participant->of_ros};
    visit->result = visit->endpoint(&entry, visit->context);
}

static void visit_listed(struct visit *visit, const struct bora_ros_guids *guids, bool writers)
{
    visit->writers = writers;
    void **tree = writers ? &visit->graph->writers : &visit->graph->readers;
    for (size_t i = 0; i < guids->count; i++) {
        const void *place = tfind(&guids->items[i], tree, by_guid);
        if (place)
            visit_endpoint(place, leaf, visit);
    }
}

static int visit_if_named(const struct bora_ros_node *node, const char *enclave, void *argument)
{
    (void)enclave;
    struct visit *visit = argument;
    const struct bora_ros_graph_query *query = visit->query;
    if (strcmp(node->name, query->node) != 0 || strcmp(node->namespace, query->node_namespace) != 0)
        return 0;
    visit->node_found = true;
    if (query->writers)
        visit_listed(visit, &node->writers, true);
    if (query->readers)
        visit_listed(visit, &node->readers, false);
    return visit->result;
}

int bora_ros_graph_endpoints(struct bora_ros_graph *graph, const struct bora_ros_graph_query *query,
                             bora_ros_endpoint_visitor *visitor, void *context)
{
    struct visit visit = {.graph = graph, .query = query, .endpoint = visitor, .context = context};
    if (query->node) {
        int result = bora_ros_graph_nodes(graph, visit_if_named, &visit);
        if (result == 0 && !visit.node_found)
            return bora_ros_fail(-ENOENT, "there is no node %s in %s", query->node,
                                 query->node_namespace);
        return result;
    }
    visit.result = lock_and_update(graph);
    if (query->readers)
        twalk_r(graph->readers, visit_endpoint, &visit);
    visit.writers = true;
    if (query->writers)
        twalk_r(graph->writers, visit_endpoint, &visit);
    return unlock(graph, visit.result);
}
