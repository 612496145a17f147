#include "engine/discovery/publisher_proxy.h"

#include "engine/discovery/compatibility.h"
#include "engine/discovery/matching.h"
#include "engine/discovery/proxy_endpoint.h"
#include "engine/history/group_commit.h"

struct publisher {
    struct bora_publisher_proxy shared;
    struct bora_link link; /* in discovery's `publishers`, while it has matches */
    struct bora_discovery *discovery;
    struct bora_proxy_participant *peer; /* NULL if it is in this engine */
    uint32_t entity;
    struct bora_prefix prefix;
    size_t matches;
    uint32_t newest_writer; /* of those that have been in a published set */
    uint32_t digest;        /* of the last */
    uint32_t left_in;       /* the first version without the writer that was deleted last */
};

/* The entity ids of a publisher's discovered writers. */
struct writers {
    uint32_t *entities; /* NULL while they are only counted */
    size_t count;
    bool is_awaited; /* whether one of them matches a reader is not known yet */
};

#define EACH_PUBLISHER(name, discovery) \
    BORA_LIST_EACH(struct publisher, name, &(discovery)->publishers, link)

static struct bora_proxy_participant *peer_of(struct bora_endpoint *endpoint)
{
    return endpoint->local ? NULL : bora_as_proxy(endpoint)->participant;
}

static struct bora_discovery *discovery_of(struct bora_endpoint *endpoint)
{
    return endpoint->local ? bora_as_local(endpoint)->participant->discovery
                           : peer_of(endpoint)->local->discovery;
}

static bool is_group_writer(const struct bora_endpoint *endpoint)
{
    return bora_is_writer(endpoint) && endpoint->qos.access_scope == BORA_SCOPE_OF_GROUP;
}

static bool has_writer(const struct publisher *publisher, struct bora_endpoint *endpoint)
{
    return is_group_writer(endpoint) && endpoint->group_entity == publisher->entity &&
           peer_of(endpoint) == publisher->peer &&
           bora_prefix_equal(&endpoint->guid.prefix, &publisher->prefix);
}

static void add_writer(const struct publisher *publisher, struct bora_endpoint *writer,
                       struct writers *writers)
{
    if (!has_writer(publisher, writer) || writer->is_leaving)
        return;
    if (writers->entities)
        writers->entities[writers->count] = writer->guid.entity;
    writers->count++;
    BORA_EACH_LOCAL_ENDPOINT(reader, writer->topic) {
        writers->is_awaited |= reader->subscriber == publisher->shared.subscriber &&
                               bora_are_counterparts(reader, writer) &&
                               bora_judge(&reader->endpoint, writer) == BORA_TYPE_AWAITED;
    }
}

static void list_writers(const struct publisher *publisher, struct writers *writers)
{
    writers->count = 0;
    if (publisher->peer) {
        BORA_LIST_EACH(struct bora_proxy_endpoint, proxy, &publisher->peer->endpoints, link) {
            add_writer(publisher, &proxy->endpoint, writers);
        }
        return;
    }
    BORA_LIST_EACH(struct bora_topic_entry, topic, &publisher->discovery->topics, link) {
        BORA_EACH_LOCAL_ENDPOINT(local, topic) {
            add_writer(publisher, &local->endpoint, writers);
        }
    }
}

static uint32_t version_of(const struct publisher *publisher)
{
    return atomic_load_explicit(&publisher->shared.version, memory_order_relaxed);
}

static void publish(struct publisher *publisher, uint32_t digest)
{
    uint32_t version = version_of(publisher) + 1;
    if (digest == publisher->digest && version > publisher->left_in)
        return;
    publisher->digest = digest;
    atomic_store_explicit(&publisher->shared.writer_sets[version % BORA_KNOWN_WRITER_SETS],
                          (uint64_t)version << 32 | digest, memory_order_relaxed);
    atomic_store_explicit(&publisher->shared.version, version, memory_order_release);
}

static int compare_entities(const void *one, const void *other)
{
    uint32_t a = *(const uint32_t *)one, b = *(const uint32_t *)other;
    return (a > b) - (a < b);
}

/* Entity ids usually rise, so the writers up to each new one are a set that the publisher has had,
 * and that its history may name. If memory is short, the sets that need this are dropped. */
static void review(struct publisher *publisher)
{
    struct writers writers = {0};
    list_writers(publisher, &writers);
    size_t count = writers.count;
    if (writers.is_awaited || !count || !(writers.entities = calloc(2 * count, sizeof(uint32_t))))
        return;
    list_writers(publisher, &writers);
    qsort(writers.entities, count, sizeof(uint32_t), compare_entities);
    for (size_t n = count - bora_min(count, BORA_KNOWN_WRITER_SETS) + 1; n <= count; n++) {
        if (n == count || writers.entities[n - 1] > publisher->newest_writer)
            publish(publisher, bora_group_digest(memcpy(writers.entities + count, writers.entities,
                                                        n * sizeof(uint32_t)),
                                                 n));
    }
    publisher->newest_writer = writers.entities[count - 1];
    free(writers.entities);
}

void bora_publishers_review(struct bora_endpoint *endpoint)
{
    const struct bora_group_subscriber *subscriber =
        endpoint->local ? bora_as_local(endpoint)->subscriber : NULL;
    if (!subscriber && !is_group_writer(endpoint))
        return;
    EACH_PUBLISHER(publisher, discovery_of(endpoint))
    {
        if (publisher->shared.subscriber == subscriber || has_writer(publisher, endpoint))
            review(publisher);
    }
}

void bora_publishers_remove_writer(struct bora_endpoint *endpoint)
{
    endpoint->is_leaving = true;
    if (!is_group_writer(endpoint))
        return;
    EACH_PUBLISHER(publisher, discovery_of(endpoint))
    {
        if (has_writer(publisher, endpoint)) {
            publisher->left_in = version_of(publisher) + 1;
            review(publisher);
        }
    }
}

static void free_publisher(struct bora_task *task, uint32_t orders, struct bora_context *context)
{
    (void)orders;
    (void)context;
    struct publisher *publisher = BORA_CONTAINER(task, struct publisher, shared.free_task);
    publisher->shared.subscriber->publishers--;
    free(publisher);
}

static struct publisher *find_or_create(struct bora_group_subscriber *subscriber,
                                        struct bora_endpoint *writer)
{
    struct bora_discovery *discovery = discovery_of(writer);
    EACH_PUBLISHER(known, discovery)
    {
        if (known->shared.subscriber == subscriber && has_writer(known, writer))
            return known;
    }
    struct publisher *publisher = bora_allocate(sizeof *publisher);
    if (!publisher)
        return NULL;
    publisher->shared.subscriber = subscriber;
    publisher->shared.free_task.run = free_publisher;
    atomic_init(&publisher->shared.references, 1);
    for (unsigned home = 0; home < BORA_MAX_QUEUES; home++)
        bora_list_init(&publisher->shared.streams[home]);
    publisher->discovery = discovery;
    publisher->peer = peer_of(writer);
    publisher->entity = writer->group_entity;
    publisher->prefix = writer->guid.prefix;
    bora_list_append(&discovery->publishers, &publisher->link);
    subscriber->publishers++;
    return publisher;
}

bool bora_publisher_add_match(struct bora_match *match, struct bora_local_endpoint *reader,
                              struct bora_endpoint *writer)
{
    if (!reader || !reader->subscriber)
        return true;
    struct bora_group_stream *stream = bora_allocate(sizeof *stream);
    struct publisher *publisher = stream ? find_or_create(reader->subscriber, writer) : NULL;
    if (!publisher) {
        free(stream);
        return false;
    }
    stream->publisher = &publisher->shared;
    stream->home = writer->topic->home;
    bora_match_deliver_through(match, stream);
    publisher->matches++;
    bora_publisher_proxy_retain(&publisher->shared);
    atomic_fetch_or_explicit(&publisher->shared.homes, 1u << stream->home, memory_order_relaxed);
    atomic_fetch_add_explicit(&publisher->shared.unopened, 1, memory_order_relaxed);
    return true;
}

void bora_publisher_remove_match(struct bora_match *match, bool started)
{
    struct bora_group_stream *stream = match ? match->matched_writer.group : NULL;
    if (!stream)
        return;
    struct publisher *publisher = BORA_CONTAINER(stream->publisher, struct publisher, shared);
    if ((match->writer ? match->local : match->peer)->is_leaving)
        stream->left_in = publisher->left_in;
    if (!started) {
        atomic_fetch_sub_explicit(&publisher->shared.unopened, 1, memory_order_relaxed);
        bora_publisher_proxy_release(&publisher->shared);
    }
    if (--publisher->matches)
        return;
    bora_unlink(&publisher->link);
    bora_publisher_proxy_release(&publisher->shared);
}
