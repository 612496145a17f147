#include "api/tools/cli/topic/subscription.h"

#include "api/dcps/endpoint.h"
#include "api/tools/cli/base/stop.h"
#include "api/tools/cli/discovery/describe.h"
#include "api/tools/cli/discovery/findings.h"
#include "api/tools/cli/topic/sample_queue.h"
#include "api/tools/cli/topic/writer_scope.h"
#include "api/types/xtypes/interpreter.h"
#include "engine/discovery/compatibility.h"
#include "engine/discovery/listener.h"
#include "engine/discovery/proxy_endpoint.h"
#include "engine/discovery/proxy_participant.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/eventfd.h>

#define HINT_DELAY BORA_SECONDS(2)

/* A copy of a remote writer, made when it appeared, changed or went. */
struct writer_event {
    struct writer_event *next;
    struct bora_endpoint writer;
    struct bora_name name, program;
    bool present;
    char partition[BORA_MAX_PARTITION_BYTES]; /* in which to read it, if it is followed */
    char topic[];
};

/* Writers whose type, partition and QoS are alike, and the reader that was made for them. That
 * reader may match other writers too, whose samples are ignored since they have their own. */
struct writer_group {
    struct bora_link link;
    struct cli_subscription *subscription;
    struct writer_event *first;
    struct cli_type type;
    bora_reader *reader; /* NULL if none would do */
};

struct source {
    struct cli_source shown;
    struct bora_trie_node node;
    struct bora_link link;
    const struct writer_group *group;
    bool of_service;
};

struct cli_subscription {
    /* Constant. */
    const char *operand;
    enum cli_interest interest;
    bool best_effort;
    struct cli_idl idl;
    struct cli_domain domain;
    struct bora_discovery_listener listener;

    struct cli_sample_queue queue;
    struct writer_event *events, **events_end; /* under control's lock */

    struct cli_scope scope;
    struct bora_link groups;
    struct bora_link sources;
    struct bora_trie sources_by_guid;
    bora_time collected_at;
    bora_time hint_at; /* when to explain the silence; BORA_NEVER once there is no need */
    bool over;
    bool has_reader;
    int status;
};

static void on_participant(struct bora_discovery_listener *listener,
                           const struct bora_participant_facts *facts, bool present)
{
    (void)listener;
    (void)facts;
    (void)present;
}

static void on_endpoint(struct bora_discovery_listener *listener,
                        const struct bora_endpoint *endpoint, bool present)
{
    struct cli_subscription *subscription =
        BORA_CONTAINER(listener, struct cli_subscription, listener);
    const char *topic = endpoint->topic->name;
    if (!bora_is_writer(endpoint) || !cli_operand_names(subscription->operand, topic))
        return;
    struct writer_event *event = cli_need(malloc(sizeof *event + strlen(topic) + 1));
    *event = (struct writer_event){.writer = cli_copy_endpoint(endpoint), .present = present};
    const struct bora_proxy_participant *peer =
        bora_as_proxy((struct bora_endpoint *)endpoint)->participant;
    event->name = bora_name_proxy(peer, endpoint->guid.entity);
    event->program = bora_name_program(peer);
    memcpy(event->topic, topic, strlen(topic) + 1);
    *subscription->events_end = event;
    subscription->events_end = &event->next;
    eventfd_write(subscription->queue.wake_fd, 1);
}

static void free_event(struct writer_event *event)
{
    free(event->writer.type_name);
    free(event);
}

static void on_sample(bora_reader *reader, const bora_loan *sample, void *context)
{
    (void)reader;
    struct writer_group *group = context;
    cli_sample_queue_add(&group->subscription->queue, group, sample,
                         group->subscription->interest == CLI_CONTENT);
}

static bool same_bytes(const void *one, size_t one_size, const void *other, size_t other_size)
{
    return one_size == other_size && (!one_size || memcmp(one, other, one_size) == 0);
}

static bool are_alike(const struct writer_event *one, const struct writer_event *other)
{
    const struct bora_endpoint *a = &one->writer, *b = &other->writer;
    return strcmp(one->topic, other->topic) == 0 && strcmp(a->type_name, b->type_name) == 0 &&
           bora_entity_is_keyed(a->guid.entity) == bora_entity_is_keyed(b->guid.entity) &&
           same_bytes(a->type.information.bytes, a->type.information.size,
                      b->type.information.bytes, b->type.information.size) &&
           strcmp(one->partition, other->partition) == 0 &&
           a->type.wchar_size == b->type.wchar_size && a->type.encoding == b->type.encoding &&
           a->qos.reliable == b->qos.reliable && !a->qos.durability == !b->qos.durability &&
           a->qos.ownership == b->qos.ownership && a->qos.representations == b->qos.representations;
}

/* Only exclusive ownership needs a reader that tells instances apart. Any other reader is left
 * untyped, so that it passes on even an invalid payload for the command to show. */
static bool needs_instances(const struct bora_endpoint *writer)
{
    return writer->qos.ownership && bora_entity_is_keyed(writer->guid.entity);
}

/* -ENOENT if the writer has gone meanwhile, and otherwise a failure comes with a message. */
static int choose_type(struct cli_subscription *subscription, struct cli_type *type,
                       const struct bora_endpoint *writer)
{
    if (subscription->idl.model)
        return cli_type_from_idl(type, &subscription->idl, writer->type_name) ? 0 : -EINVAL;
    cli_type_by_name(type, writer);
    if (subscription->interest == CLI_TIMING && !needs_instances(writer))
        return 0;
    int result = cli_type_learn(type, &subscription->domain, writer);
    if (result == -ENOENT || cli_stopping())
        return -ENOENT;
    if (result < 0 && needs_instances(writer)) {
        cli_note("%s. An exclusive writer of a keyed type cannot be read without it: give --idl",
                 bora_last_error());
        return result;
    }
    if (result < 0)
        cli_note("%s. Samples of %s are shown in hexadecimal; --idl would decode them",
                 bora_last_error(), writer->type_name);
    /* It is the writer's own type, so there is nothing to check, and nothing for it to look up. */
    type->descriptor.information = NULL;
    type->descriptor.xcdr2_only = false;
    type->descriptor.keyed = bora_entity_is_keyed(writer->guid.entity);
    return 0;
}

/* It asks as little as it can of every policy that does not change what is shown. */
static int open_reader(struct cli_subscription *subscription, struct writer_group *group)
{
    const struct bora_endpoint *writer = &group->first->writer;
    bool wants_content = subscription->interest == CLI_CONTENT;
    bool reliable = writer->qos.reliable && !subscription->best_effort;
    bool durable = writer->qos.durability && wants_content && !subscription->best_effort;
    const char *partition = group->first->partition;
    /* Without an interpreter the engine could not convert what another stack serialises its own
     * way. */
    const struct bora_payload_interpreter *interpreter = group->type.descriptor.interpreter;
    if (interpreter && !needs_instances(writer) &&
        !(wants_content &&
          bora_needs_conversion(bora_interpreted_type(interpreter), writer->type.encoding,
                                writer->qos.representations == BORA_REPRESENTS_XCDR2)))
        group->type.descriptor.interpreter = NULL;
    bora_reader_options options = {
        .qos = {.reliability = reliable ? BORA_RELIABLE : BORA_BEST_EFFORT,
                .durability = durable ? BORA_TRANSIENT_LOCAL : BORA_VOLATILE,
                .latency_budget = BORA_FOREVER,
                .history = BORA_KEEP_ALL,
                .ownership = writer->qos.ownership ? BORA_EXCLUSIVE : BORA_SHARED,
                .partitions = *partition ? (const char *[]){partition, NULL} : NULL},
        .on_sample = on_sample,
        .context = group,
        .instance_events = wants_content};
    /* Joining the topic's group would change how writers send to its other readers. */
    const bora_topic_options unicast = {.fan_out = BORA_UNICAST};
    bora_topic *topic;
    int result = bora_topic_create(subscription->domain.participant, group->first->topic,
                                   &group->type.descriptor, &unicast, &topic);
    return result < 0 ? result : bora_reader_create(topic, &options, &group->reader);
}

/* A type from a file may not be the writer's. */
static int check_match(struct cli_subscription *subscription, const struct writer_group *group)
{
    const struct bora_endpoint *own = &bora_endpoint_of(group->reader)->local.endpoint;
    const struct bora_rtps_guid *guid = &group->first->writer.guid;
    char reason[2 * BORA_LOG_LINE] = "";
    if (!cli_domain_await_types(&subscription->domain, group->first->topic))
        return 0;
    cli_domain_lock(&subscription->domain);
    struct bora_proxy_participant *peer =
        bora_proxy_participant_find(subscription->domain.local, &guid->prefix);
    struct bora_proxy_endpoint *writer = peer ? bora_proxy_endpoint_find(peer, guid->entity) : NULL;
    if (writer && bora_judge(own, &writer->endpoint) != BORA_COMPATIBLE)
        bora_explain(own, &writer->endpoint, reason, sizeof reason);
    cli_domain_unlock(&subscription->domain);
    return *reason ? BORA_FAIL(-EINVAL, "%s", reason) : 0;
}

static void start_reading(struct cli_subscription *subscription, struct writer_group *group)
{
    if (open_reader(subscription, group) == 0 && check_match(subscription, group) == 0)
        return;
    cli_note("cannot read writer %s: %s", group->first->name.text, bora_last_error());
    bora_reader_delete(group->reader);
    group->reader = NULL;
}

/* Finds or makes the writer's group. A new group keeps the event. NULL if the writer has gone. */
static const struct writer_group *group_for(struct cli_subscription *subscription,
                                            struct writer_event *event)
{
    BORA_LIST_EACH(struct writer_group, group, &subscription->groups, link) {
        if (are_alike(group->first, event))
            return group;
    }
    struct writer_group *group = cli_need(calloc(1, sizeof *group));
    int result = choose_type(subscription, &group->type, &event->writer);
    if (result == -ENOENT) {
        cli_type_free(&group->type);
        free(group);
        return NULL;
    }
    group->subscription = subscription;
    group->first = event;
    bora_list_append(&subscription->groups, &group->link);
    if (result == 0)
        start_reading(subscription, group);
    if (group->reader && !subscription->has_reader)
        subscription->hint_at = bora_after(bora_now(), HINT_DELAY);
    subscription->has_reader |= group->reader != NULL;
    subscription->status |= group->reader ? EXIT_SUCCESS : EXIT_FAILURE;
    return group;
}

static struct bora_trie_node **slot_of(struct cli_subscription *subscription,
                                       const struct bora_rtps_guid *guid)
{
    return bora_trie_slot(&subscription->sources_by_guid,
                          bora_guid_key(&guid->prefix, guid->entity));
}

/* Takes ownership of the event. A writer that has gone keeps its source, for its last samples. */
static void handle_event(struct cli_subscription *subscription, struct writer_event *event)
{
    const struct bora_rtps_guid *guid = &event->writer.guid;
    bool follows = event->present && cli_scope_admits(&subscription->scope, event->topic,
                                                      &event->writer.qos, event->partition);
    const struct writer_group *group = follows ? group_for(subscription, event) : NULL;
    struct bora_trie_node **slot = slot_of(subscription, guid);
    struct source *source = *slot ? BORA_CONTAINER(*slot, struct source, node) : NULL;
    if (group && !source) {
        source = cli_need(calloc(1, sizeof *source));
        snprintf(source->shown.guid, sizeof source->shown.guid, BORA_GUID_FORMAT,
                 BORA_GUID_WORDS(guid->prefix, guid->entity));
        source->shown.name = event->name;
        source->shown.program = event->program;
        source->shown.seen_at = bora_now();
        source->shown.old_objects = event->writer.type.old_objects;
        source->of_service = event->writer.qos.of_service;
        source->node.key = bora_guid_key(&guid->prefix, guid->entity);
        bora_trie_put(slot, &source->node);
        bora_list_append(&subscription->sources, &source->link);
    }
    if (source)
        source->shown.present = group != NULL;
    if (group) {
        source->group = group;
        source->shown.type = group->type.model;
        json_decref(source->shown.partitions);
        free(source->shown.where);
        source->shown.partitions = cli_describe_partitions(&event->writer.qos);
        source->shown.where = cli_name_partitions(&event->writer.qos);
    } else if (source && event->present) {
        source->group = NULL; /* it has moved to a partition that is not followed */
    }
    if (!group || group->first != event)
        free_event(event);
}

static struct writer_event *take_events(struct cli_subscription *subscription)
{
    cli_domain_lock(&subscription->domain);
    struct writer_event *first = subscription->events;
    subscription->events = NULL;
    subscription->events_end = &subscription->events;
    cli_domain_unlock(&subscription->domain);
    return first;
}

static void explain_silence(struct cli_subscription *subscription)
{
    subscription->hint_at = BORA_NEVER;
    if (subscription->has_reader) {
        cli_note("'%s' has a writer, but no sample has come yet", subscription->operand);
        return;
    }
    cli_note("waiting for a writer on '%s'", subscription->operand);
    cli_note_absence(&subscription->domain, subscription->operand, CLI_WRITERS);
}

/* Samples are collected before events. Control matches a writer and reports it within one hold of
 * its lock, so the writer of every collected sample is known by the end. */
static void collect(struct cli_subscription *subscription)
{
    subscription->collected_at = bora_now();
    cli_sample_queue_collect(&subscription->queue);
    for (struct writer_event *event = take_events(subscription), *next; event; event = next) {
        next = event->next;
        handle_event(subscription, event);
    }
    subscription->status |= subscription->scope.ambiguous ? EXIT_FAILURE : EXIT_SUCCESS;
    subscription->over |= subscription->status && !subscription->has_reader;
    if (subscription->queue.collected.size)
        subscription->hint_at = BORA_NEVER;
    if (bora_reached(subscription->collected_at, subscription->hint_at) && !subscription->over)
        explain_silence(subscription);
}

/* A stored sample names its original writer, which may have gone long ago. */
static struct source *service_of(struct cli_subscription *subscription,
                                 const struct writer_group *group)
{
    BORA_LIST_EACH(struct source, source, &subscription->sources, link) {
        if (source->of_service && source->group == group)
            return source;
    }
    return NULL;
}

static bool take(struct cli_subscription *subscription, struct cli_arrival *arrival)
{
    for (const struct cli_queued_sample *sample;
         (sample = cli_sample_queue_next(&subscription->queue));) {
        struct bora_rtps_guid guid = bora_guid_load(sample->info.writer.bytes);
        struct bora_trie_node *node = *slot_of(subscription, &guid);
        struct source *source = node ? BORA_CONTAINER(node, struct source, node) : NULL;
        if (!source)
            source = service_of(subscription, sample->tag);
        if (source && source->group == sample->tag) {
            *arrival =
                (struct cli_arrival){&source->shown, sample->info, sample->size, sample->bytes};
            return true;
        }
    }
    uint64_t *dropped = &subscription->queue.collected.dropped;
    if (*dropped)
        cli_note("%" PRIu64 " samples were left out, since they came faster than they were shown",
                 *dropped);
    *dropped = 0;
    return false;
}

bool cli_next_arrival(struct cli_subscription *subscription, bora_time deadline,
                      struct cli_arrival *arrival)
{
    while (!cli_subscription_is_over(subscription)) {
        if (take(subscription, arrival))
            return true;
        if (bora_reached(subscription->collected_at, deadline))
            break;
        bora_time until = bora_earlier(deadline, subscription->hint_at);
        if (cli_flush() && cli_wait(subscription->queue.wake_fd, until))
            collect(subscription);
        else
            subscription->over = true;
    }
    return false;
}

struct cli_source *cli_next_source(struct cli_subscription *subscription, struct cli_source *source)
{
    struct bora_link *link = source ? BORA_CONTAINER(source, struct source, shown)->link.next
                                    : subscription->sources.next;
    return link == &subscription->sources ? NULL
                                          : &BORA_CONTAINER(link, struct source, link)->shown;
}

bool cli_subscription_is_over(const struct cli_subscription *subscription)
{
    return subscription->over || cli_stopping() || ferror(stdout);
}

static int start(struct cli_subscription *subscription, const struct cli_arguments *arguments)
{
    if (!cli_sample_queue_open(&subscription->queue))
        return cli_fail("cannot make a descriptor: %m");
    if (!cli_domain_open(&subscription->domain, arguments, cli_write_reader_log)) {
        cli_sample_queue_close(&subscription->queue);
        return EXIT_FAILURE;
    }
    subscription->hint_at = bora_after(bora_now(), HINT_DELAY);
    cli_domain_lock(&subscription->domain);
    subscription->sources_by_guid.seed = subscription->domain.local->peers_by_prefix.seed;
    bora_discovery_listen(subscription->domain.local, &subscription->listener);
    cli_domain_unlock(&subscription->domain);
    return EXIT_SUCCESS;
}

int cli_subscribe(const struct cli_arguments *arguments, enum cli_interest interest, bool labelled,
                  struct cli_subscription **subscription)
{
    struct cli_subscription *made = cli_need(calloc(1, sizeof *made));
    made->operand = arguments->operands[0];
    made->scope = (struct cli_scope){&made->domain, made->operand, .one_partition = !labelled};
    made->interest = interest;
    made->best_effort = cli_flag(arguments, "best-effort");
    made->listener = (struct bora_discovery_listener){on_participant, on_endpoint};
    made->events_end = &made->events;
    bora_list_init(&made->groups);
    bora_list_init(&made->sources);
    int status = cli_idl_load(&made->idl, arguments);
    if (status == 0 && (status = start(made, arguments)) == 0) {
        *subscription = made;
        return EXIT_SUCCESS;
    }
    cli_idl_free(&made->idl);
    free(made);
    return status;
}

int cli_unsubscribe(struct cli_subscription *subscription)
{
    int status = subscription->status;
    cli_domain_close(&subscription->domain);
    for (struct writer_event *event; (event = subscription->events);) {
        subscription->events = event->next;
        free_event(event);
    }
    BORA_LIST_EACH(struct writer_group, group, &subscription->groups, link) {
        free_event(group->first);
        cli_type_free(&group->type);
        free(group);
    }
    BORA_LIST_EACH(struct source, source, &subscription->sources, link) {
        json_decref(source->shown.partitions);
        free(source->shown.where);
        free(source->shown.state);
        free(source);
    }
    cli_sample_queue_close(&subscription->queue);
    cli_scope_free(&subscription->scope);
    cli_idl_free(&subscription->idl);
    free(subscription);
    return status;
}
