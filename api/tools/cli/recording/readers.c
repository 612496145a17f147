#include "api/tools/cli/recording/readers.h"

#include "api/tools/cli/base/stop.h"
#include "api/tools/cli/discovery/findings.h"
#include "api/tools/cli/recording/owners.h"
#include "api/tools/cli/recording/ros.h"
#include "engine/discovery/peer_name.h"
#include "engine/discovery/proxy_participant.h"

#include <bora/identity.h>

#include <errno.h>
#include <pthread.h>

#define TICK BORA_MS(20)
#define MATCH_TIME BORA_SECONDS(5) /* longer than a type lookup takes */
#define MAX_HELD_BYTES (64u << 20)

/* A reader ends a deleted writer's instances a little after discovery has reported the deletion. */
#define LAST_EVENTS_TIME BORA_MS(200)

/* The reader of writers that are alike. It may match other writers too, and ignores their samples.
 * It stays when they have gone, so that it misses nothing of one that restarts. */
struct group {
    struct bora_link link;
    struct cli_readers *readers;
    struct cli_profile profile; /* of its first writer */
    bora_reader *reader;
    bora_time match_by;      /* BORA_NEVER once that has been checked */
    struct bora_trie owners; /* under the lock */
};

/* A sample that came before its writer's announcement had been dealt with. */
struct held_sample {
    struct held_sample *next;
    struct group *group;
    struct cli_event event;
    uint32_t lost;
    uint8_t bytes[];
};

struct writer {
    struct bora_trie_node node;
    struct bora_link link;
    struct group *group; /* NULL until it has been described */
    struct cli_source_state source;
    int32_t strength;
    bool unwanted; /* a reader may match it, but its partitions are not chosen */
    struct held_sample *held, **held_end;
    bora_time left_at; /* BORA_NEVER while it is there */
};

struct cli_readers {
    /* Constant. */
    struct cli_domain domain;
    const struct cli_arguments *arguments;
    const char **excluded;
    struct cli_event_sink sink;
    bora_reader *announcements;
    bora_duration epoch; /* from the monotonic clock to the wall clock, whose steps are ignored */

    /* The main thread's. */
    struct bora_link groups;
    size_t described; /* writers so far */
    bool failed;

    pthread_mutex_t lock; /* for the sink and the rest; it is never held across a wait */
    struct bora_link writers;
    struct bora_trie writers_by_guid;
    size_t held_bytes;
};

static bora_timestamp timestamp_of(const struct cli_readers *readers, bora_time time)
{
    return (bora_timestamp)time.ns + readers->epoch;
}

static struct bora_key key_of(const uint8_t *guid)
{
    struct bora_key key;
    memcpy(&key, guid, sizeof key);
    return key;
}

static struct writer *find_writer(struct cli_readers *readers, const uint8_t *guid)
{
    struct bora_trie_node *node = *bora_trie_slot(&readers->writers_by_guid, key_of(guid));
    return node ? BORA_CONTAINER(node, struct writer, node) : NULL;
}

static struct writer *get_writer(struct cli_readers *readers, const uint8_t *guid)
{
    struct writer *writer = find_writer(readers, guid);
    if (writer)
        return writer;
    writer = cli_need(malloc(sizeof *writer));
    *writer =
        (struct writer){.node.key = key_of(guid), .held_end = &writer->held, .left_at = BORA_NEVER};
    bora_trie_put(bora_trie_slot(&readers->writers_by_guid, writer->node.key), &writer->node);
    bora_list_append(&readers->writers, &writer->link);
    return writer;
}

static void hold(struct cli_readers *readers, struct writer *writer, struct held_sample sample)
{
    size_t size = sizeof sample + sample.event.size;
    if (readers->held_bytes >= MAX_HELD_BYTES) {
        writer->source.dropped++;
        return;
    }
    struct held_sample *held = *writer->held_end = cli_need(malloc(size));
    *held = sample;
    if (sample.event.size)
        held->event.bytes = memcpy(held->bytes, sample.event.bytes, sample.event.size);
    writer->held_end = &held->next;
    readers->held_bytes += size;
}

/* An exclusive reader does not show why an owner has lost an instance to a weaker writer. So that
 * the same happens in playback, the owner is recorded as giving the instance up. */
static void note_owner(struct cli_readers *readers, const struct writer *writer,
                       const struct cli_event *event)
{
    struct bora_key guid = cli_owners_update(&writer->group->owners, event, writer->node.key);
    struct writer *former = find_writer(readers, (const uint8_t *)&guid);
    if (!former || former == writer || former->group != writer->group ||
        former->strength < writer->strength)
        return;
    struct cli_event unregistration = cli_unregistration_for(writer->group->profile.type, event);
    cli_source_add_sample(&readers->sink, &former->source, unregistration);
    free((void *)unregistration.bytes);
}

static void add_sample(struct cli_readers *readers, struct writer *writer,
                       const struct held_sample *sample)
{
    if (!writer->group || sample->group != writer->group)
        return;
    const struct cli_profile *profile = &writer->group->profile;
    if (profile->qos.ownership && (!profile->type->keyed || profile->saved_type.size))
        note_owner(readers, writer, &sample->event);
    writer->source.lost += sample->lost;
    cli_source_add_sample(&readers->sink, &writer->source, sample->event);
}

static void release_held(struct cli_readers *readers, struct writer *writer)
{
    for (struct held_sample *held; (held = writer->held); free(held)) {
        writer->held = held->next;
        readers->held_bytes -= sizeof *held + held->event.size;
        add_sample(readers, writer, held);
    }
    writer->held_end = &writer->held;
}

/* A durability service's samples have the GUIDs of their first writers, which may be long gone. So
 * all that a group gets from services counts as one writer's, with this for its GUID. */
static bora_guid stored_guid(const struct group *group)
{
    bora_guid guid = {0};
    memcpy(guid.bytes, &(uintptr_t){(uintptr_t)group}, sizeof(uintptr_t));
    return guid;
}

static void on_sample(bora_reader *reader, const bora_loan *loan, void *context)
{
    static const enum cli_event_kind kinds[] = {[BORA_SAMPLE_DATA] = CLI_EVENT_DATA,
                                                [BORA_SAMPLE_DISPOSED] = CLI_EVENT_DISPOSED,
                                                [BORA_SAMPLE_UNREGISTERED] =
                                                    CLI_EVENT_UNREGISTERED};
    (void)reader;
    struct group *group = context;
    struct cli_readers *readers = group->readers;
    struct held_sample sample = {.group = group,
                                 .lost = loan->info.lost,
                                 .event = {.kind = kinds[loan->info.kind],
                                           .timestamp = loan->info.receive_time + readers->epoch,
                                           .source_time = loan->info.source_time,
                                           .count = loan->info.sequence,
                                           .bytes = loan->payload ? loan->payload : loan->key,
                                           .size = loan->payload ? loan->size : loan->key_size}};
    memcpy(sample.event.key_hash, loan->info.key_hash, BORA_KEY_HASH_SIZE);
    bora_guid guid = loan->info.writer;
    if (memcmp(bora_loan_identities(loan).original.writer.bytes, guid.bytes, sizeof guid) == 0) {
        guid = stored_guid(group);
        sample.event.count = 0;
    }
    pthread_mutex_lock(&readers->lock);
    struct writer *writer = get_writer(readers, guid.bytes);
    /* A durability service's sample may be of a writer that will never be announced. */
    if (!writer->group && bora_loan_identities(loan).original.sequence)
        writer->left_at = bora_now();
    if (writer->group)
        add_sample(readers, writer, &sample);
    else if (!writer->unwanted)
        hold(readers, writer, sample);
    pthread_mutex_unlock(&readers->lock);
}

/* With the lock, which it gives up meanwhile. */
static bool wait_for_room(struct cli_readers *readers)
{
    pthread_mutex_unlock(&readers->lock);
    bool hopeful = readers->sink.wait(readers->sink.context);
    pthread_mutex_lock(&readers->lock);
    return hopeful;
}

static bool matches_any(const char *const *patterns, const char *topic)
{
    while (*patterns && !cli_topic_matches(*patterns, topic))
        patterns++;
    return *patterns;
}

static bool is_on_chosen_topic(const struct cli_readers *readers, const bora_EndpointData *data)
{
    const char *const *topics = (const char *const *)readers->arguments->operands + 1;
    return (!*topics || matches_any(topics, data->topic_name)) &&
           !matches_any(readers->excluded, data->topic_name);
}

static bool is_in_chosen_partition(const struct cli_readers *readers, const bora_EndpointData *data)
{
    char partitions[BORA_MAX_PARTITION_BYTES], *end = partitions;
    for (uint32_t i = 0; i < data->qos.partitions._length; i++)
        end = stpcpy(end, data->qos.partitions._buffer[i]) + 1;
    return cli_is_chosen(
        readers->domain.partitions,
        &(struct bora_endpoint_qos){.partitions = partitions,
                                    .partitions_size = (size_t)(end - partitions)});
}

/* Returns the writer's name. A history that its stack does not announce is taken to keep all, so
 * that playing loses no sample that was recorded. */
static struct bora_name examine(const struct cli_readers *readers, bora_EndpointDetails *details)
{
    bora_EndpointData *data = &details->endpoint;
    struct bora_rtps_guid guid = bora_guid_load(data->guid);
    cli_domain_lock(&readers->domain);
    struct bora_name name = bora_name_peer(readers->domain.local, &guid);
    const struct bora_proxy_participant *peer =
        bora_proxy_participant_find(readers->domain.local, &guid.prefix);
    if (!peer || details->of_service || !(peer->vendor.traits & BORA_PEER_ANNOUNCES_HISTORY)) {
        data->qos.history = BORA_KEEP_ALL;
        data->qos.depth = 0;
    }
    cli_domain_unlock(&readers->domain);
    return name;
}

static void pass_over(struct cli_readers *readers, const uint8_t *guid)
{
    pthread_mutex_lock(&readers->lock);
    struct writer *writer = get_writer(readers, guid);
    writer->unwanted = true;
    release_held(readers, writer);
    pthread_mutex_unlock(&readers->lock);
}

static const char *first_partition(const struct cli_profile *profile)
{
    return *profile->qos.partitions ? *profile->qos.partitions : "";
}

static bool are_alike(const struct cli_profile *a, const struct cli_profile *b)
{
    return strcmp(a->topic, b->topic) == 0 && strcmp(a->type->name, b->type->name) == 0 &&
           a->type->keyed == b->type->keyed &&
           strcmp(first_partition(a), first_partition(b)) == 0 &&
           a->qos.reliability == b->qos.reliability && !a->qos.durability == !b->qos.durability &&
           a->qos.ownership == b->qos.ownership;
}

static bool have_same_type(const struct cli_profile *a, const struct cli_profile *b)
{
    return a->saved_type.size == b->saved_type.size &&
           memcmp(a->saved_type.data, b->saved_type.data, a->saved_type.size) == 0;
}

static struct group *find_group(const struct cli_readers *readers,
                                const struct cli_profile *profile, bool any_type)
{
    BORA_LIST_EACH(struct group, group, &readers->groups, link) {
        if (are_alike(&group->profile, profile) &&
            (any_type || have_same_type(&group->profile, profile)))
            return group;
    }
    return NULL;
}

static void open_reader(struct cli_readers *readers, struct group *group, const char *writer)
{
    struct cli_profile asked = group->profile;
    bool best_effort = cli_flag(readers->arguments, "best-effort");
    asked.qos.reliability = best_effort ? BORA_BEST_EFFORT : asked.qos.reliability;
    bora_reader_options options = {.qos.durability =
                                       asked.qos.durability ? BORA_TRANSIENT_LOCAL : BORA_VOLATILE,
                                   .on_sample = on_sample,
                                   .context = group};
    if (cli_profile_read(&asked, readers->domain.participant, options, &(bora_topic *){NULL},
                         &group->reader) == 0) {
        group->match_by = bora_after(bora_now(), MATCH_TIME);
        return;
    }
    cli_note("cannot read '%s' from writer %s: %s", asked.topic, writer, bora_last_error());
    readers->failed = true;
}

static void describe(struct cli_readers *readers, const bora_EndpointDetails *details,
                     struct group *group, bora_bytes description)
{
    const bora_EndpointData *data = &details->endpoint;
    pthread_mutex_lock(&readers->lock);
    struct writer *writer =
        get_writer(readers, details->of_service ? stored_guid(group).bytes : data->guid);
    if (details->of_service && writer->group) {
        pthread_mutex_unlock(&readers->lock);
        return;
    }
    struct cli_event event = {CLI_EVENT_DESCRIBED,
                              .timestamp = writer->held ? writer->held->event.timestamp
                                                        : timestamp_of(readers, bora_now()),
                              .bytes = description.data, .size = description.size};
    if (!writer->group)
        writer->source.number = readers->described++;
    while (!cli_source_add_event(&readers->sink, &writer->source, event) &&
           wait_for_room(readers)) {
    }
    writer->group = group;
    writer->strength = data->qos.ownership_strength;
    writer->left_at = BORA_NEVER;
    release_held(readers, writer);
    pthread_mutex_unlock(&readers->lock);
}

static void on_announcement(struct cli_readers *readers, bora_EndpointDetails *details)
{
    bora_EndpointData *data = &details->endpoint;
    if (!is_on_chosen_topic(readers, data))
        return;
    if (!is_in_chosen_partition(readers, data)) {
        pass_over(readers, data->guid);
        return;
    }
    struct bora_name name = examine(readers, details);
    struct cli_profile profile;
    /* A writer that has gone again cannot tell its type, but a reader may have had its samples. */
    bool gone = cli_profile_learn(&profile, readers->domain.participant, details) == -ENOENT;
    struct group *group = find_group(readers, &profile, gone);
    struct cli_profile described = profile;
    described.saved_type = group ? group->profile.saved_type : profile.saved_type;
    bora_bytes description = cli_description_pack(&described, name.text);
    if (group || gone)
        cli_profile_free(&profile);
    if (group) {
        describe(readers, details, group, description);
    } else if (!gone) {
        group = cli_need(malloc(sizeof *group));
        *group = (struct group){.readers = readers,
                                .profile = profile,
                                .match_by = BORA_NEVER,
                                .owners.seed = readers->writers_by_guid.seed};
        bora_list_append(&readers->groups, &group->link);
        describe(readers, details, group, description);
        open_reader(readers, group, name.text);
    }
    free((void *)description.data);
}

static void on_deletion(struct cli_readers *readers, const uint8_t *guid)
{
    pthread_mutex_lock(&readers->lock);
    struct writer *writer = find_writer(readers, guid);
    if (writer)
        writer->left_at = bora_now();
    pthread_mutex_unlock(&readers->lock);
}

static void forget(struct cli_readers *readers, struct writer *writer)
{
    release_held(readers, writer);
    bora_trie_remove(bora_trie_slot(&readers->writers_by_guid, writer->node.key));
    bora_unlink(&writer->link);
    free(writer);
}

/* With the lock. Adds the counts that are due and the deletions up to `until`. False if there was
 * no room for some. */
static bool settle(struct cli_readers *readers, bora_time until)
{
    bool settled = true;
    BORA_LIST_EACH(struct writer, writer, &readers->writers, link) {
        bool has_left = !bora_is_never(writer->left_at) && bora_reached(until, writer->left_at);
        struct cli_event gone = {
            CLI_EVENT_GONE, .timestamp = has_left ? timestamp_of(readers, writer->left_at) : 0};
        if (writer->group &&
            (!cli_source_add_counts(&readers->sink, &writer->source) ||
             (has_left && !cli_source_add_event(&readers->sink, &writer->source, gone))))
            settled = false;
        else if (has_left)
            forget(readers, writer);
    }
    return settled;
}

/* The engine's own warnings of this are dropped, since most are about other groups' writers. */
static void note_unmatched(struct cli_readers *readers)
{
    BORA_LIST_EACH(struct group, group, &readers->groups, link) {
        if (bora_before(bora_now(), group->match_by))
            continue;
        group->match_by = BORA_NEVER;
        if (!bora_reader_match_status(group->reader).matched_total &&
            bora_reader_wait_matched(group->reader, 1, BORA_NO_WAIT) < 0)
            cli_note("a writer of '%s' is not being recorded: %s", group->profile.topic,
                     bora_last_error());
    }
}

void cli_readers_follow(struct cli_readers *readers, bora_duration timeout)
{
    bora_EndpointDetails details = {0};
    bool present;
    bora_reader_wait(readers->announcements, bora_longer(bora_shorter(timeout, TICK), 1));
    while (!cli_stopping() && cli_take_publication(readers->announcements, &details, &present)) {
        if (present)
            on_announcement(readers, &details);
        else
            on_deletion(readers, details.endpoint.guid);
    }
    bora_EndpointDetails_free(&details);
    note_unmatched(readers);
    pthread_mutex_lock(&readers->lock);
    settle(readers, bora_ago(bora_now(), LAST_EVENTS_TIME));
    pthread_mutex_unlock(&readers->lock);
}

static bool has_group(const struct cli_readers *readers, const char *pattern)
{
    BORA_LIST_EACH(struct group, group, &readers->groups, link) {
        if (cli_topic_matches(pattern, group->profile.topic))
            return true;
    }
    return false;
}

void cli_readers_note_absence(const struct cli_readers *readers)
{
    char *const *operand = readers->arguments->operands + 1;
    if (!*operand && bora_list_empty(&readers->groups))
        cli_note("waiting for a writer on any topic");
    for (; *operand; operand++) {
        if (has_group(readers, *operand))
            continue;
        cli_note("waiting for a writer on '%s'", *operand);
        if (!strpbrk(*operand, "*?["))
            cli_note_absence(&readers->domain, *operand, CLI_WRITERS);
    }
}

struct cli_readers *cli_readers_open(const struct cli_domain *domain,
                                     const struct cli_arguments *arguments,
                                     struct cli_event_sink sink)
{
    struct cli_readers *readers = cli_need(malloc(sizeof *readers));
    *readers = (struct cli_readers){.domain = *domain,
                                    .arguments = arguments,
                                    .excluded = cli_values(arguments, "exclude", &(size_t){0}),
                                    .sink = sink,
                                    .epoch = bora_wall_now().ns - (bora_duration)bora_now().ns,
                                    .lock = PTHREAD_MUTEX_INITIALIZER,
                                    .writers_by_guid.seed = domain->local->peers_by_prefix.seed};
    bora_list_init(&readers->groups);
    bora_list_init(&readers->writers);
    bora_topic *topic;
    const bora_reader_options options = {.qos.history = BORA_KEEP_ALL, .instance_events = true};
    if (bora_builtin_topic(domain->participant, BORA_DCPS_PUBLICATIONS, &topic) == 0 &&
        bora_reader_create(topic, &options, &readers->announcements) == 0)
        return readers;
    cli_fail("%s", bora_last_error());
    cli_readers_close(readers);
    return NULL;
}

bool cli_readers_close(struct cli_readers *readers)
{
    cli_domain_close(&readers->domain);
    pthread_mutex_lock(&readers->lock);
    while (!settle(readers, bora_now()) && wait_for_room(readers)) {
    }
    BORA_LIST_EACH(struct writer, writer, &readers->writers, link) {
        forget(readers, writer);
    }
    pthread_mutex_unlock(&readers->lock);
    BORA_LIST_EACH(struct group, group, &readers->groups, link) {
        cli_profile_free(&group->profile);
        cli_owners_free(&group->owners);
        free(group);
    }
    bool all_read = !readers->failed;
    free(readers->excluded);
    free(readers);
    return all_read;
}
