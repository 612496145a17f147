#include "engine/monitor/snapshot.h"

#include "engine/monitor/protocol.h"
#include "engine/runtime/data_writer.h"
#include "pmd/port/ip6.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>

/* Metrics that are not among the engine's or the port's counters. */
// clang-format off
#define READINGS(X) \
    X(UPTIME, GAUGE, "engine.uptime_ns", "how long the engine has been open") \
    X(PEERS, GAUGE, "engine.peers", "remote participants, counted once for each local one that knows them") \
    X(BUSY_POLLS, COUNTER, "worker.busy_polls", "polls that found work") \
    X(IDLE_POLLS, COUNTER, "worker.idle_polls", "polls that found none") \
    X(WORKING, COUNTER, "worker.working_ns", "time in polls that found work, inline callbacks included") \
    X(SPINNING, COUNTER, "worker.spinning_ns", "time in polls that found none") \
    X(ASLEEP, COUNTER, "worker.asleep_ns", "time asleep") \
    X(RING_USED, GAUGE, "ring.used_bytes", "what is waiting in a ring between threads") \
    X(RING_SIZE, GAUGE, "ring.size_bytes", "what the ring can hold") \
    X(LINK_UP, GAUGE, "port.link_up", "1 if the link is up") \
    X(READERS, GAUGE, "writer.matched", "readers that the writer is matched with") \
    X(WRITTEN, COUNTER, "writer.written", "samples that the writer has accepted, less those replaced") \
    X(UNSENT, GAUGE, "writer.unsent", "samples on their way from the writing thread to the port") \
    X(UNACKNOWLEDGED, GAUGE, "writer.unacknowledged", "samples sent that some reliable reader has yet to acknowledge") \
    X(WRITERS, GAUGE, "reader.matched", "writers that the reader is matched with") \
    X(UNREAD, GAUGE, "reader.unread", "samples, or under keep last instances, that the application has yet to look at") \
    X(OFFERED_INCOMPATIBLE, COUNTER, "writer.incompatible", "refused: a reader whose QoS is incompatible") \
    X(REQUESTED_INCOMPATIBLE, COUNTER, "reader.incompatible", "refused: a writer whose QoS is incompatible") \
    X(OFFERED_DEADLINES, COUNTER, "writer.deadlines_missed", "deadlines that passed with nothing written") \
    X(REQUESTED_DEADLINES, COUNTER, "reader.deadlines_missed", "deadlines that passed with nothing received")
// clang-format on

/* A metric is one of the engine's counters, one of the port's, or one of those. */
enum {
    FIRST_PORT_COUNTER = BORA_COUNTER_COUNT,
    LAST_PORT_COUNTER = FIRST_PORT_COUNTER + BORA_PORT_COUNTER_COUNT - 1,
#define X(id, kind, name, meaning) id,
    READINGS(X)
#undef X
};

static const struct {
    enum bora_field_kind kind;
    const char *name;
    const char *meaning;
} metrics[] = {
#define X(id, name, meaning) {BORA_FIELD_COUNTER, name, meaning},
    BORA_COUNTERS(X) BORA_PORT_COUNTERS(X)
#undef X
#define X(id, kind, name, meaning) {BORA_FIELD_##kind, name, meaning},
        READINGS(X)
#undef X
};

/* What copy_reader() notes, which is more than copy_writer() does. */
#define MOST_ENDPOINT_READINGS (4 + BORA_READER_COUNTERS)
_Static_assert(7 + BORA_WRITER_COUNTERS <= MOST_ENDPOINT_READINGS, "a copy has room for either");

/* An endpoint's values, copied under control's lock so that they can be formatted without it. */
struct endpoint_copy {
    struct endpoint_copy *next;
    struct bora_rtps_guid guid;
    uint32_t domain;
    unsigned worker;
    unsigned count;
    struct {
        unsigned metric;
        uint64_t value;
    } readings[MOST_ENDPOINT_READINGS];
    char names[]; /* the topic's, and then the type's */
};

__attribute__((format(printf, 4, 5))) static void
put_field(FILE *out, enum bora_field_kind kind, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(out, "%c%s%c", kind, name, '\0');
    vfprintf(out, format, arguments);
    fputc('\0', out);
    va_end(arguments);
}

static void put_scope(FILE *out, const char *name)
{
    put_field(out, BORA_FIELD_SCOPE, name, "%s", "");
}

static void put_value(FILE *out, unsigned metric, uint64_t value)
{
    put_field(out, metrics[metric].kind, metrics[metric].name, "%" PRIu64, value);
}

static void put_counter(FILE *out, unsigned metric, const bora_counter *counter)
{
    put_value(out, metric, bora_counter_read(counter));
}

static void put_ring(FILE *out, const struct bora_worker *worker, const char *name,
                     struct bora_record_ring *ring)
{
    if (!ring)
        return;
    put_scope(out, "ring");
    put_field(out, BORA_FIELD_LABEL, "worker", "%u", worker->index);
    put_field(out, BORA_FIELD_LABEL, "ring", "%s", name);
    put_value(out, RING_USED, bora_record_ring_used(ring));
    put_value(out, RING_SIZE, ring->capacity);
}

static void put_worker(FILE *out, const struct bora_worker *worker)
{
    static const char *const modes[] = {[BORA_RUN_SLEEPING] = "sleeping",
                                        [BORA_RUN_SPINNING] = "pinned",
                                        [BORA_RUN_BY_CALLER] = "caller"};
    put_scope(out, "worker");
    put_field(out, BORA_FIELD_LABEL, "worker", "%u", worker->index);
    put_field(out, BORA_FIELD_LABEL, "mode", "%s", modes[worker->mode]);
    put_counter(out, BUSY_POLLS, &worker->polls[BORA_WORKING]);
    put_counter(out, IDLE_POLLS, &worker->polls[BORA_SPINNING]);
    if (worker->mode != BORA_RUN_BY_CALLER) {
        put_counter(out, WORKING, &worker->time_spent[BORA_WORKING]);
        put_counter(out, SPINNING, &worker->time_spent[BORA_SPINNING]);
        put_counter(out, ASLEEP, &worker->time_spent[BORA_ASLEEP]);
    }
    for (unsigned id = 0; id < BORA_COUNTER_COUNT; id++)
        put_counter(out, id, &worker->context.counters[id]);

    put_ring(out, worker, "to_control", worker->to_control);
    put_ring(out, worker, "from_control", worker->from_control);
    put_ring(out, worker, "parked", worker->parked);
    for (unsigned other = 0; other < worker->worker_count; other++) {
        char name[32];
        snprintf(name, sizeof name, "from_worker_%u", other);
        put_ring(out, worker, name, worker->handed_over[other]);
    }
}

/* The parts of a port that control may change, copied under its lock. */
struct link_copy {
    char name[sizeof((struct bora_port *)0)->name];
    struct bora_ip_text address;
    bool up;
};

static void copy_links(struct bora_port *port, struct link_copy *links)
{
    for (unsigned i = 0; i < bora_port_members(port); i++) {
        const struct bora_port *member = bora_port_member(port, i);
        links[i] = (struct link_copy){.address = bora_ip_text(member->ip6, member->ip),
                                      .up = member->link_up};
        memcpy(links[i].name, member->name, sizeof member->name);
    }
}

/* Counters that joined ports share are reported with the first port. */
static void put_queue(FILE *out, struct bora_port *port, unsigned member, unsigned index,
                      const struct link_copy *link)
{
    const struct bora_port *own = bora_port_member(port, member);
    put_scope(out, "port");
    put_field(out, BORA_FIELD_LABEL, "port", "%s", link->name);
    put_field(out, BORA_FIELD_LABEL, "address", "%s", link->address.text);
    put_field(out, BORA_FIELD_LABEL, "worker", "%u", index);
    put_value(out, LINK_UP, link->up);
    for (unsigned id = 0; id < BORA_PORT_COUNTER_COUNT; id++) {
        uint64_t value = bora_queue_counter(own->queues[index], id);
        if (own != port && member == 0)
            value += bora_counter_read(&port->queues[index]->counters[id]);
        put_value(out, FIRST_PORT_COUNTER + id, value);
    }
}

static void note(struct endpoint_copy *copy, unsigned metric, uint64_t value)
{
    copy->readings[copy->count].metric = metric;
    copy->readings[copy->count++].value = value;
}

/* The two values are read at different times, so `behind` may have passed `ahead`. */
static uint64_t distance(uint64_t ahead, uint64_t behind)
{
    return ahead > behind ? ahead - behind : 0;
}

static uint64_t total_of(const struct bora_local_endpoint *local, enum bora_event event)
{
    return bora_counter_read(&local->statuses.tallies[event].total);
}

static void copy_writer(struct endpoint_copy *copy, struct bora_local_endpoint *local)
{
    struct bora_data_writer *writer =
        BORA_CONTAINER(local, struct bora_data_writer, endpoint.local);
    uint64_t written = bora_gauge_read(&writer->queue.written);
    uint64_t sent = bora_gauge_read(&writer->protocol.sent);
    note(copy, READERS, bora_status_matched(&local->statuses));
    note(copy, WRITTEN, written);
    note(copy, UNSENT, distance(written, sent));
    note(copy, UNACKNOWLEDGED, distance(sent, bora_counter_read(&writer->done)));
    note(copy, OFFERED_INCOMPATIBLE, total_of(local, BORA_EVENT_INCOMPATIBLE));
    note(copy, OFFERED_DEADLINES, total_of(local, BORA_EVENT_DEADLINE));
    note(copy, BORA_COUNT_SENT, sent);
    for (unsigned i = 0; i < BORA_WRITER_COUNTERS; i++)
        note(copy, BORA_FIRST_WRITER_COUNTER + i, bora_counter_read(&local->writer->counters[i]));
}

static void copy_reader(struct endpoint_copy *copy, struct bora_local_endpoint *local)
{
    struct bora_ready_queue *ready = &local->admission->history.ready;
    uint64_t pushed = bora_counter_read(&ready->pushed);
    note(copy, WRITERS, bora_status_matched(&local->statuses));
    note(copy, UNREAD, distance(pushed, bora_gauge_read(&ready->popped)));
    note(copy, REQUESTED_INCOMPATIBLE, total_of(local, BORA_EVENT_INCOMPATIBLE));
    note(copy, REQUESTED_DEADLINES, total_of(local, BORA_EVENT_DEADLINE));
    for (unsigned i = 0; i < BORA_READER_COUNTERS; i++)
        note(copy, BORA_FIRST_READER_COUNTER + i, bora_counter_read(&local->reader->counters[i]));
}

static struct endpoint_copy *copy_endpoint(struct bora_endpoint *endpoint)
{
    const struct bora_topic_entry *topic = endpoint->topic;
    struct endpoint_copy *copy =
        malloc(sizeof *copy + strlen(topic->name) + strlen(endpoint->type_name) + 2);
    if (!copy)
        return NULL;
    *copy = (struct endpoint_copy){
        .guid = endpoint->guid, .domain = topic->domain, .worker = topic->home};
    stpcpy(stpcpy(copy->names, topic->name) + 1, endpoint->type_name);
    if (bora_is_writer(endpoint))
        copy_writer(copy, bora_as_local(endpoint));
    else
        copy_reader(copy, bora_as_local(endpoint));
    return copy;
}

/* With control's lock. False if memory is short; what was copied must still be freed. */
static bool copy_endpoints(struct bora_discovery *discovery, struct endpoint_copy **end)
{
    BORA_LIST_EACH(struct bora_topic_entry, topic, &discovery->topics, link) {
        BORA_LIST_EACH(struct bora_endpoint, endpoint, &topic->local_endpoints, topic_link) {
            if (bora_as_local(endpoint)->hidden)
                continue;
            if (!(*end = copy_endpoint(endpoint)))
                return false;
            end = &(*end)->next;
        }
    }
    return true;
}

static void put_endpoint(FILE *out, const struct endpoint_copy *copy)
{
    put_scope(out, bora_role(bora_entity_is_writer(copy->guid.entity)));
    put_field(out, BORA_FIELD_LABEL, "topic", "%s", copy->names);
    put_field(out, BORA_FIELD_LABEL, "type", "%s", strchr(copy->names, '\0') + 1);
    put_field(out, BORA_FIELD_LABEL, "domain", "%u", copy->domain);
    put_field(out, BORA_FIELD_LABEL, "guid", BORA_GUID_FORMAT,
              BORA_GUID_WORDS(copy->guid.prefix, copy->guid.entity));
    put_field(out, BORA_FIELD_LABEL, "worker", "%u", copy->worker);
    for (unsigned i = 0; i < copy->count; i++)
        put_value(out, copy->readings[i].metric, copy->readings[i].value);
}

bool bora_snapshot_write(struct bora_runtime *runtime, FILE *out)
{
    struct bora_control *control = &runtime->control;
    struct endpoint_copy *endpoints = NULL;
    struct link_copy links[BORA_MAX_MEMBERS];
    /* Not bora_control_lock(), whose unlocking does control's work and may wake a worker. */
    pthread_mutex_lock(&control->lock);
    bool whole = copy_endpoints(&control->discovery, &endpoints);
    size_t peers = control->discovery.proxy_participant_count;
    copy_links(runtime->port, links);
    pthread_mutex_unlock(&control->lock);

    for (size_t i = 0; i < BORA_LENGTH(metrics); i++)
        put_field(out, BORA_FIELD_MEANING, metrics[i].name, "%s", metrics[i].meaning);
    put_scope(out, "engine");
    put_field(out, BORA_FIELD_LABEL, "process", "%s", program_invocation_short_name);
    put_value(out, UPTIME,
              bora_elapsed(runtime->opened_at, bora_monotonic_time(runtime->simulation)));
    put_value(out, PEERS, peers);
    put_scope(out, "control");
    for (unsigned id = 0; id < BORA_COUNTER_COUNT; id++)
        if (!bora_is_routine_for_control(id))
            put_counter(out, id, &control->context.counters[id]);
    for (unsigned i = 0; i < runtime->worker_count; i++)
        put_worker(out, runtime->workers[i]);
    for (unsigned member = 0; member < bora_port_members(runtime->port); member++)
        for (unsigned i = 0; i < runtime->worker_count; i++)
            put_queue(out, runtime->port, member, i, &links[member]);
    for (struct endpoint_copy *copy; (copy = endpoints); free(copy)) {
        endpoints = copy->next;
        put_endpoint(out, copy);
    }
    if (whole)
        put_field(out, BORA_FIELD_END, "", "%s", "");
    return whole;
}
