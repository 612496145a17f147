#include "api/tools/cli/topic/subscription.h"

#include "api/dcps/reader.h"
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

/* A writer as it was when it came, changed or went. */
struct sighting {
    struct sighting *next;
    struct bora_endpoint writer;
    struct bora_name name, program;
    bool present;
    char partition[BORA_MAX_PARTITION_BYTES]; /* to meet it in, once it is in scope */
    char topic[];
};

/* A reader, for the writers that are like one. It may match others too, and their samples are left
 * to their own readers. */
struct tap {
    struct bora_link link;
    struct cli_subscription *subscription;
    struct sighting *like;
    struct cli_type type;
    bora_reader *reader; /* NULL if none would do */
};

struct source {
    struct cli_source shown;
    struct bora_trie_node node;
    struct bora_link link;
    const struct tap *tap;
};

struct cli_subscription {
    /* Constant. */
    const char *operand;
    enum cli_interest interest;
    bool best_effort;
    struct cli_idl idl;
    struct cli_domain domain;
    struct bora_discovery_listener observer;

    struct cli_sample_queue inbox;
    struct sighting *sightings, **sightings_end; /* under control's lock */

    struct cli_scope scope;
    struct bora_link taps;
    struct bora_link sources;
    struct bora_trie sources_by_guid;
    bora_time collected_at;
    bora_time hint_at; /* BORA_FOREVER once there is no need */
    bool over;
    bool has_reader;
    int status;
};

static void on_participant(struct bora_discovery_listener *observer,
                           const struct bora_participant_facts *facts, bool present)
{
    (void)observer;
    (void)facts;
    (void)present;
}

static void on_endpoint(struct bora_discovery_listener *observer,
                        const struct bora_endpoint *endpoint, bool present)
{
    struct cli_subscription *subscription =
        BORA_CONTAINER(observer, struct cli_subscription, observer);
    const char *topic = endpoint->topic->name;
    if (!bora_is_writer(endpoint) || !cli_operand_names(subscription->operand, topic))
        return;
    struct sighting *sighting = cli_need(malloc(sizeof *sighting + strlen(topic) + 1));
    *sighting = (struct sighting){.writer = cli_copy_endpoint(endpoint), .present = present};
    const struct bora_proxy_participant *peer =
        bora_as_proxy((struct bora_endpoint *)endpoint)->participant;
    sighting->name = bora_name_proxy(peer, endpoint->guid.entity);
    sighting->program = bora_name_program(peer);
    memcpy(sighting->topic, topic, strlen(topic) + 1);
    *subscription->sightings_end = sighting;
    subscription->sightings_end = &sighting->next;
    eventfd_write(subscription->inbox.wake_fd, 1);
}

static void free_sighting(struct sighting *sighting)
{
    free(sighting->writer.type_name);
    free(sighting);
}

static void on_sample(bora_reader *reader, const bora_loan *sample, void *context)
{
    (void)reader;
    struct tap *tap = context;
    cli_sample_queue_add(&tap->subscription->inbox, tap, sample,
                         tap->subscription->interest == CLI_CONTENT);
}

static bool same_bytes(const void *one, size_t one_size, const void *other, size_t other_size)
{
    return one_size == other_size && (!one_size || memcmp(one, other, one_size) == 0);
}

static bool are_alike(const struct sighting *one, const struct sighting *other)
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

/* Only arbitration between owners needs a reader that tells instances apart. Otherwise it passes on
 * what is no value of the type, for the command to show. */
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
static int open_reader(struct cli_subscription *subscription, struct tap *tap)
{
    const struct bora_endpoint *writer = &tap->like->writer;
    bool wants_content = subscription->interest == CLI_CONTENT;
    bool reliable = writer->qos.reliable && !subscription->best_effort;
    bool durable = writer->qos.durability && wants_content && !subscription->best_effort;
    const char *partition = tap->like->partition;
    /* Without an interpreter the engine could not convert what another stack serialises its own
     * way. */
    const struct bora_payload_interpreter *interpreter = tap->type.descriptor.interpreter;
    if (interpreter && !needs_instances(writer) &&
        !(wants_content &&
          bora_needs_conversion(bora_interpreted_type(interpreter), writer->type.encoding,
                                writer->qos.representations == BORA_REPRESENTS_XCDR2)))
        tap->type.descriptor.interpreter = NULL;
    bora_reader_options options = {
        .qos = {.reliability = reliable ? BORA_RELIABLE : BORA_BEST_EFFORT,
                .durability = durable ? BORA_TRANSIENT_LOCAL : BORA_VOLATILE,
                .latency_budget = BORA_FOREVER,
                .history = BORA_KEEP_ALL,
                .ownership = writer->qos.ownership ? BORA_EXCLUSIVE : BORA_SHARED,
                .partitions = *partition ? (const char *[]){partition, NULL} : NULL},
        .on_sample = on_sample,
        .context = tap,
        .instance_events = wants_content};
    /* Joining the topic's group would change how writers send to its other readers. */
    const bora_topic_options unicast = {.fan_out = BORA_UNICAST};
    bora_topic *topic;
    int result = bora_topic_create(subscription->domain.participant, tap->like->topic,
                                   &tap->type.descriptor, &unicast, &topic);
    return result < 0 ? result : bora_reader_create(topic, &options, &tap->reader);
}

/* A type from a file may not be the writer's. */
static int check_match(struct cli_subscription *subscription, const struct tap *tap)
{
    const struct bora_dcps_reader *reader = bora_entity_of(tap->reader);
    const struct bora_endpoint *own = &reader->core.endpoint.local.endpoint;
    const struct bora_rtps_guid *guid = &tap->like->writer.guid;
    char reason[2 * BORA_LOG_LINE] = "";
    if (!cli_domain_await_types(&subscription->domain, tap->like->topic))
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

static void start_reading(struct cli_subscription *subscription, struct tap *tap)
{
    if (open_reader(subscription, tap) == 0 && check_match(subscription, tap) == 0)
        return;
    cli_note("cannot read writer %s: %s", tap->like->name.text, bora_last_error());
    bora_reader_delete(tap->reader);
    tap->reader = NULL;
}

/* A new tap keeps the sighting. NULL if the writer has gone meanwhile. */
static const struct tap *tap_for(struct cli_subscription *subscription, struct sighting *sighting)
{
    BORA_LIST_EACH(struct tap, tap, &subscription->taps, link) {
        if (are_alike(tap->like, sighting))
            return tap;
    }
    struct tap *tap = cli_need(calloc(1, sizeof *tap));
    int result = choose_type(subscription, &tap->type, &sighting->writer);
    if (result == -ENOENT) {
        cli_type_free(&tap->type);
        free(tap);
        return NULL;
    }
    tap->subscription = subscription;
    tap->like = sighting;
    bora_list_append(&subscription->taps, &tap->link);
    if (result == 0)
        start_reading(subscription, tap);
    if (tap->reader && !subscription->has_reader)
        subscription->hint_at = bora_after(bora_now(), HINT_DELAY);
    subscription->has_reader |= tap->reader != NULL;
    subscription->status |= tap->reader ? EXIT_SUCCESS : EXIT_FAILURE;
    return tap;
}

static struct bora_trie_node **slot_of(struct cli_subscription *subscription,
                                       const struct bora_rtps_guid *guid)
{
    return bora_trie_slot(&subscription->sources_by_guid,
                          bora_guid_key(&guid->prefix, guid->entity));
}

/* Takes the sighting. A writer that has gone keeps its source, for its last samples. */
static void heed(struct cli_subscription *subscription, struct sighting *sighting)
{
    const struct bora_rtps_guid *guid = &sighting->writer.guid;
    bool follows =
        sighting->present && cli_scope_admits(&subscription->scope, sighting->topic,
                                              &sighting->writer.qos, sighting->partition);
    const struct tap *tap = follows ? tap_for(subscription, sighting) : NULL;
    struct bora_trie_node **slot = slot_of(subscription, guid);
    struct source *source = *slot ? BORA_CONTAINER(*slot, struct source, node) : NULL;
    if (tap && !source) {
        source = cli_need(calloc(1, sizeof *source));
        snprintf(source->shown.guid, sizeof source->shown.guid, BORA_GUID_FORMAT,
                 BORA_GUID_WORDS(guid->prefix, guid->entity));
        source->shown.name = sighting->name;
        source->shown.program = sighting->program;
        source->shown.seen_at = bora_now();
        source->shown.old_objects = sighting->writer.type.old_objects;
        source->node.key = bora_guid_key(&guid->prefix, guid->entity);
        bora_trie_put(slot, &source->node);
        bora_list_append(&subscription->sources, &source->link);
    }
    if (source)
        source->shown.present = tap != NULL;
    if (tap) {
        source->tap = tap;
        source->shown.type = tap->type.model;
        json_decref(source->shown.partitions);
        free(source->shown.where);
        source->shown.partitions = cli_describe_partitions(&sighting->writer.qos);
        source->shown.where = cli_name_partitions(&sighting->writer.qos);
    } else if (source && sighting->present) {
        source->tap = NULL; /* it has moved to a partition that is not followed */
    }
    if (!tap || tap->like != sighting)
        free_sighting(sighting);
}

static struct sighting *take_sightings(struct cli_subscription *subscription)
{
    cli_domain_lock(&subscription->domain);
    struct sighting *first = subscription->sightings;
    subscription->sightings = NULL;
    subscription->sightings_end = &subscription->sightings;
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

/* Samples come first. Control matches a writer and tells of it within one hold of its lock, so the
 * writers of all those samples are then known, or among the sightings. */
static void collect(struct cli_subscription *subscription)
{
    subscription->collected_at = bora_now();
    cli_sample_queue_collect(&subscription->inbox);
    for (struct sighting *sighting = take_sightings(subscription), *next; sighting;
         sighting = next) {
        next = sighting->next;
        heed(subscription, sighting);
    }
    subscription->status |= subscription->scope.ambiguous ? EXIT_FAILURE : EXIT_SUCCESS;
    subscription->over |= subscription->status && !subscription->has_reader;
    if (subscription->inbox.collected.size)
        subscription->hint_at = BORA_NEVER;
    if (bora_reached(subscription->collected_at, subscription->hint_at) && !subscription->over)
        explain_silence(subscription);
}

static bool take(struct cli_subscription *subscription, struct cli_arrival *arrival)
{
    for (const struct cli_queued_sample *letter;
         (letter = cli_sample_queue_next(&subscription->inbox));) {
        struct bora_rtps_guid guid = bora_guid_load(letter->info.writer.bytes);
        struct bora_trie_node *node = *slot_of(subscription, &guid);
        struct source *source = node ? BORA_CONTAINER(node, struct source, node) : NULL;
        if (source && source->tap == letter->tag) {
            *arrival =
                (struct cli_arrival){&source->shown, letter->info, letter->size, letter->bytes};
            return true;
        }
    }
    uint64_t *dropped = &subscription->inbox.collected.dropped;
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
        if (cli_flush() && cli_wait(subscription->inbox.wake_fd, until))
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

/* A reader is not meant to match the writers of other taps, and its own are checked. Nor does
 * it matter here if copying a large sample takes a worker a while. */
static void write_log(bora_log_level level, const char *line, void *context)
{
    if (!strstr(line, "reader does not match") && !strstr(line, "inline callbacks held"))
        cli_write_log(level, line, context);
}

static int start(struct cli_subscription *subscription, const struct cli_arguments *arguments)
{
    if (!cli_sample_queue_open(&subscription->inbox))
        return cli_fail("cannot make a descriptor: %m");
    if (!cli_domain_open(&subscription->domain, arguments, write_log)) {
        cli_sample_queue_close(&subscription->inbox);
        return EXIT_FAILURE;
    }
    subscription->hint_at = bora_after(bora_now(), HINT_DELAY);
    cli_domain_lock(&subscription->domain);
    subscription->sources_by_guid.seed = subscription->domain.local->peers_by_prefix.seed;
    bora_discovery_listen(subscription->domain.local, &subscription->observer);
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
    made->observer = (struct bora_discovery_listener){on_participant, on_endpoint};
    made->sightings_end = &made->sightings;
    bora_list_init(&made->taps);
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
    for (struct sighting *sighting; (sighting = subscription->sightings);) {
        subscription->sightings = sighting->next;
        free_sighting(sighting);
    }
    BORA_LIST_EACH(struct tap, tap, &subscription->taps, link) {
        free_sighting(tap->like);
        cli_type_free(&tap->type);
        free(tap);
    }
    BORA_LIST_EACH(struct source, source, &subscription->sources, link) {
        json_decref(source->shown.partitions);
        free(source->shown.where);
        free(source->shown.state);
        free(source);
    }
    cli_sample_queue_close(&subscription->inbox);
    cli_scope_free(&subscription->scope);
    cli_idl_free(&subscription->idl);
    free(subscription);
    return status;
}
