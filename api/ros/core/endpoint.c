#include "api/ros/core/endpoint.h"

#include <bora/entity.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "api/ros/core/error.h"

#define PREFIX_SIZE 12
#define BATCH 16

bool bora_ros_same_participant(bora_guid a, bora_guid b)
{
    return memcmp(a.bytes, b.bytes, PREFIX_SIZE) == 0;
}

static int lower_request(const struct bora_ros_graph_entry *writer, void *context)
{
    bora_qos *best = context;
    const bora_AnnouncedQos *offered = &writer->data->qos;
    best->reliability = MIN(best->reliability, offered->reliability);
    best->durability = MIN(best->durability, offered->durability);
    best->liveliness =
        offered->liveliness == BORA_MANUAL_BY_TOPIC ? best->liveliness : BORA_AUTOMATIC;
    best->deadline = MAX(best->deadline, offered->deadline);
    best->liveliness_lease = MAX(best->liveliness_lease, offered->liveliness_lease);
    return 0;
}

static int raise_offer(const struct bora_ros_graph_entry *reader, void *context)
{
    bora_qos *best = context;
    const bora_AnnouncedQos *requested = &reader->data->qos;
    best->liveliness =
        requested->liveliness == BORA_AUTOMATIC ? best->liveliness : BORA_MANUAL_BY_TOPIC;
    best->deadline = MIN(best->deadline, requested->deadline);
    best->liveliness_lease = MIN(best->liveliness_lease, requested->liveliness_lease);
    return 0;
}

int bora_ros_best_available(const struct bora_ros_endpoint_options *options, bora_qos *best)
{
    bool writer = options->writer;
    *best = (bora_qos){.reliability = BORA_RELIABLE,
                       .durability = BORA_TRANSIENT_LOCAL,
                       .liveliness = writer ? BORA_AUTOMATIC : BORA_MANUAL_BY_TOPIC,
                       .deadline = writer ? BORA_FOREVER : 0,
                       .liveliness_lease = writer ? BORA_FOREVER : 0};
    bora_ros_name topic;
    struct bora_ros_graph_query query = {.writers = !writer, .readers = writer, .topic = topic};
    int result = bora_ros_dds_topic(options->role, options->name, options->bare_name, topic);
    return result < 0 ? result
                      : bora_ros_graph_endpoints(options->context->graph, &query,
                                                 writer ? raise_offer : lower_request, best);
}

static bool is_remote(const bora_loan *sample, void *participant)
{
    return !bora_ros_same_participant(sample->info.writer, bora_participant_guid(participant));
}

static int create(struct bora_ros_endpoint *endpoint,
                  const struct bora_ros_endpoint_options *options, const char *topic)
{
    bora_participant *participant = endpoint->context->participant;
    bool of_service = options->role == BORA_ROS_REQUEST || options->role == BORA_ROS_REPLY;
    const bora_type *type = of_service ? options->type->of_service : options->type->of_topic;
    int result = bora_topic_create(participant, topic, type, NULL, &endpoint->topic);
    if (result < 0)
        return result;

    char user_data[BORA_MAX_USER_DATA];
    int used =
        snprintf(user_data, sizeof user_data, "%s", options->user_data ? options->user_data : "");
    if (options->type_hash && *options->type_hash)
        snprintf(user_data + used, sizeof user_data - (size_t)used, "typehash=%s;",
                 options->type_hash);
    bora_qos qos = options->qos;
    qos.user_data = (bora_bytes){user_data, strlen(user_data)};
    qos.representation = BORA_XCDR1;
    if (options->writer)
        return bora_writer_create(endpoint->topic, &(bora_writer_options){.qos = qos},
                                  &endpoint->writer);
    bora_reader_options reading = {
        .qos = qos,
        .filter = options->filter,
        .filter_parameters = options->filter_parameters,
        .filter_function = options->ignore_local ? is_remote : options->filter_function,
        .context = options->ignore_local ? participant : options->filter_context,
    };
    return bora_reader_create(endpoint->topic, &reading, &endpoint->reader);
}

int bora_ros_endpoint_open(struct bora_ros_endpoint *endpoint,
                           const struct bora_ros_endpoint_options *options)
{
    *endpoint = (struct bora_ros_endpoint){.context = bora_ros_context_hold(options->context),
                                           .type = options->type,
                                           .bare_name = options->bare_name,
                                           .listener_lock = PTHREAD_MUTEX_INITIALIZER,
                                           .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};
    bora_ros_name topic;
    int result = bora_ros_dds_topic(options->role, options->name, options->bare_name, topic);
    if (result == 0 && (result = bora_ros_check(create(endpoint, options, topic))) == 0) {
        endpoint->guid = bora_get_guid(bora_ros_endpoint_entity(endpoint, BORA_DATA_AVAILABLE));
        result = bora_ros_graph_add_endpoint(endpoint->context->graph, options->node,
                                             endpoint->guid, options->writer);
    }
    if (result < 0)
        bora_ros_endpoint_close(endpoint);
    return result;
}

void bora_ros_endpoint_close(struct bora_ros_endpoint *endpoint)
{
    if (!endpoint->context)
        return;
    /* The listener reads with loans, which would make the deletion fail. */
    if (endpoint->reader)
        bora_set_listener(BORA_ENTITY(endpoint->reader), NULL);
    bora_writer_delete(endpoint->writer);
    bora_reader_delete(endpoint->reader);
    bora_topic_delete(endpoint->topic);
    for (size_t i = 0; i < BORA_ROS_STATUS_COUNT; i++)
        if (endpoint->events[i].untaken)
            bora_guard_delete(endpoint->events[i].untaken);
    bora_ros_graph_remove_endpoint(endpoint->context->graph, endpoint->guid, endpoint->writer);
    bora_ros_context_release(endpoint->context);
    endpoint->context = NULL;
}

bora_entity *bora_ros_endpoint_entity(const struct bora_ros_endpoint *endpoint,
                                      bora_status_kind kind)
{
    return kind == BORA_INCONSISTENT_TOPIC ? BORA_ENTITY(endpoint->topic)
           : endpoint->writer              ? BORA_ENTITY(endpoint->writer)
                                           : BORA_ENTITY(endpoint->reader);
}

bora_condition bora_ros_endpoint_event(struct bora_ros_endpoint *endpoint, bora_status_kind kind)
{
    if (endpoint->listening & kind)
        return (bora_condition){BORA_ENTITY(endpoint->events[__builtin_ctz(kind)].untaken)};
    return (bora_condition){bora_ros_endpoint_entity(endpoint, kind), .statuses = kind};
}

int bora_ros_endpoint_take_event(struct bora_ros_endpoint *endpoint, bora_status_kind kind,
                                 bora_status *status)
{
    pthread_mutex_lock(&endpoint->lock);
    int result = bora_get_status(bora_ros_endpoint_entity(endpoint, kind), kind, status);
    if (result == 0) {
        __auto_type last = &endpoint->events[__builtin_ctz(kind)];
        if (last->untaken)
            bora_guard_set(last->untaken, false);
        status->total_change = (int64_t)(status->total - last->total);
        status->current_change = (int32_t)(status->current - last->current);
        status->not_alive_change = (int32_t)(status->not_alive - last->not_alive);
        last->total = status->total;
        last->current = status->current;
        last->not_alive = status->not_alive;
    }
    pthread_mutex_unlock(&endpoint->lock);
    return bora_ros_check(result);
}

/* A sample is marked as read once it has been counted. */
static size_t count_new_samples(bora_reader *reader)
{
    const bora_selector unread = {.states = BORA_NOT_READ};
    bora_loan loans[BATCH];
    size_t count = 0;
    for (int got; (got = bora_read_loans_where(reader, &unread, loans, BATCH)) > 0;) {
        bora_return_loans(reader, loans, (size_t)got);
        count += (size_t)got;
    }
    return count;
}

static void notify(struct bora_ros_endpoint *endpoint, bora_status_kind kind, size_t count)
{
    pthread_mutex_lock(&endpoint->lock);
    __auto_type event = &endpoint->events[__builtin_ctz(kind)];
    if (event->callback && kind == BORA_DATA_AVAILABLE)
        count = count_new_samples(endpoint->reader);
    if (event->untaken)
        bora_guard_set(event->untaken, true);
    if (event->callback && count)
        event->callback(event->context, count);
    pthread_mutex_unlock(&endpoint->lock);
}

static void on_status(const bora_status *status, void *endpoint)
{
    notify(endpoint, status->kind, status->total_change > 0 ? (size_t)status->total_change : 1);
}

int bora_ros_endpoint_set_callback(struct bora_ros_endpoint *endpoint, bora_status_kind kind,
                                   bora_ros_callback *callback, const void *context)
{
    pthread_mutex_lock(&endpoint->listener_lock);
    bora_guard *untaken = endpoint->events[__builtin_ctz(kind)].untaken;
    int result = callback && !untaken && kind != BORA_DATA_AVAILABLE
                     ? bora_guard_create(endpoint->context->engine, &untaken)
                     : 0;
    if (result < 0) {
        pthread_mutex_unlock(&endpoint->listener_lock);
        return bora_ros_check(result);
    }
    pthread_mutex_lock(&endpoint->lock);
    __auto_type event = &endpoint->events[__builtin_ctz(kind)];
    event->callback = callback;
    event->context = context;
    event->untaken = untaken;
    pthread_mutex_unlock(&endpoint->lock);

    /* Pairs with the loads in bora_ros_endpoint_take() and bora_ros_endpoint_event(). */
    uint32_t statuses = callback ? endpoint->listening | kind : endpoint->listening & ~kind;
    endpoint->listening = statuses;
    statuses &= kind == BORA_INCONSISTENT_TOPIC ? kind : ~(uint32_t)BORA_INCONSISTENT_TOPIC;
    bora_listener listener = {statuses, on_status, endpoint};
    result =
        bora_set_listener(bora_ros_endpoint_entity(endpoint, kind), statuses ? &listener : NULL);
    pthread_mutex_unlock(&endpoint->listener_lock);
    if (kind == BORA_DATA_AVAILABLE)
        notify(endpoint, kind, 0);
    return bora_ros_check(result);
}

int bora_ros_endpoint_take(struct bora_ros_endpoint *endpoint, bora_loan *loan)
{
    int result = bora_ros_check(bora_take_loans(endpoint->reader, loan, 1));
    /* Taking resets BORA_DATA_AVAILABLE, perhaps before the listener saw another sample. */
    if (endpoint->listening & BORA_DATA_AVAILABLE)
        notify(endpoint, BORA_DATA_AVAILABLE, 0);
    return result;
}

bora_timestamp bora_ros_received_at(const struct bora_ros_endpoint *endpoint,
                                    const bora_sample_info *info)
{
    int64_t age = bora_engine_now(endpoint->context->engine) - info->receive_time;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return BORA_SECONDS(now.tv_sec) + now.tv_nsec - age;
}
