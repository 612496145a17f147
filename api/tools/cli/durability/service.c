/* bora durability: follows the TRANSIENT and PERSISTENT writers of a domain, and in each round
 * takes their samples, commits them, and only then acknowledges them. */
#include "api/tools/cli/base/stop.h"
#include "api/tools/cli/discovery/domain.h"
#include "api/tools/cli/durability/relays.h"

#include <sys/random.h>
#include <time.h>

#define LOANS_PER_TAKE 256
#define IDLE_PERIOD BORA_MS(100)
#define RETRY_PERIOD BORA_MS(500)    /* of a commit that has failed */
#define UNUSED_TIME BORA_SECONDS(60) /* after which an empty relay is deleted */

/* Writers that are running get this long to bring the store up to date before it is served. */
#define CATCH_UP_TIME BORA_MS(200)

struct writer {
    struct bora_trie_node node;
    struct bora_link link; /* among the present or the gone */
    struct bora_link unsaved_link;
    struct cli_progress progress;
    struct cli_relay *relay; /* or NULL */
    int32_t strength;
    bool announced; /* to this run of the service */
    bool present;
};

struct service {
    struct cli_relays relays;
    bora_reader *publications;
    struct bora_trie writers;
    struct bora_link present, gone, unsaved;
    size_t gone_count;
    bora_time retry_at; /* zero unless the last commit failed */
    bool warned_of_keys;
};

static bora_timestamp wall_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return BORA_SECONDS(now.tv_sec) + now.tv_nsec;
}

static struct bora_trie_node **slot_of(struct service *service, const void *guid)
{
    struct bora_key key;
    return bora_trie_slot(&service->writers, *(struct bora_key *)memcpy(&key, guid, sizeof key));
}

static void forget_writer(struct service *service, struct writer *writer)
{
    bora_trie_remove(slot_of(service, &writer->progress.writer));
    bora_unlink(&writer->link);
    bora_unlink(&writer->unsaved_link);
    service->gone_count -= !writer->present;
    free(writer);
}

/* One that is not known is added, as gone. */
static struct writer *writer_of(struct service *service, const void *guid)
{
    struct bora_trie_node **slot = slot_of(service, guid);
    if (*slot)
        return BORA_CONTAINER(*slot, struct writer, node);
    struct writer *writer = cli_need(calloc(1, sizeof *writer));
    memcpy(&writer->node.key, guid, sizeof writer->node.key);
    memcpy(&writer->progress.writer, guid, sizeof writer->progress.writer);
    writer->progress.source_time = BORA_TIMESTAMP_NONE;
    bora_trie_put(slot, &writer->node);
    bora_list_append(&service->gone, &writer->link);
    service->gone_count++;
    return writer;
}

static void set_present(struct service *service, struct writer *writer, bool present)
{
    if (writer->present == present)
        return;
    writer->present = present;
    bora_unlink(&writer->link);
    bora_list_append(present ? &service->present : &service->gone, &writer->link);
    service->gone_count += present ? -1 : 1;
    if (writer->relay) {
        writer->relay->present_writers += present ? 1 : -1;
        writer->relay->used_at = bora_now();
    }
}

static void follow_writers(struct service *service)
{
    bora_EndpointDetails details = {0};
    const bora_EndpointData *data = &details.endpoint;
    for (bool present; cli_take_publication(service->publications, &details, &present);) {
        if (*slot_of(service, data->guid))
            set_present(service, writer_of(service, data->guid), false);
        if (!present || data->qos.durability < BORA_TRANSIENT || details.of_service)
            continue;
        struct writer *writer = writer_of(service, data->guid);
        writer->announced = true;
        writer->strength = data->qos.ownership_strength;
        writer->relay = cli_relay_for(&service->relays, &details);
        set_present(service, writer, true);
    }
    bora_EndpointDetails_free(&details);
}

/* A sample can overtake the news of its writer, which takes another way through the engine. */
static struct writer *await_writer(struct service *service, const bora_guid *guid)
{
    struct writer *writer = writer_of(service, guid);
    while (!writer->announced && bora_reader_wait(service->publications, BORA_SECONDS(5)) == 0)
        follow_writers(service);
    writer->announced = true;
    return writer;
}

/* Some stacks restart with the same GUID and count from 1 again, which the timestamp shows. */
static bool is_new(const struct cli_progress *progress, const bora_sample_info *info)
{
    return info->sequence > progress->sequence || info->source_time > progress->source_time;
}

/* Only an untyped reader leaves this to the service, as it cannot tell instances apart. */
static bool is_outranked(struct service *service, const struct writer *writer,
                         const uint8_t *key_hash)
{
    const struct cli_profile *profile = &writer->relay->profile;
    if (!profile->qos.ownership || !profile->type->keyed || profile->saved_type.size)
        return false;
    const bora_guid *last = cli_history_last_writer(writer->relay->history, key_hash);
    const struct writer *owner = last && *slot_of(service, last) ? writer_of(service, last) : NULL;
    return owner && owner->present && owner->strength > writer->strength;
}

/* With neither a type nor a hash, nothing says what a sample replaces, so each is kept apart. */
static void make_up_hash(struct service *service, const struct cli_profile *profile,
                         bora_stored_sample *sample)
{
    uint8_t unknown[BORA_KEY_HASH_SIZE];
    if (profile->saved_type.size ||
        memcmp(sample->key_hash, memset(unknown, BORA_UNKNOWN_KEY_BYTE, sizeof unknown),
               sizeof unknown) != 0)
        return;
    struct bora_key key;
    memcpy(&key, &sample->writer, sizeof key);
    key = (struct bora_key){{bora_key_path(key, 0), sample->sequence}};
    memcpy(sample->key_hash, &key, sizeof key);
    sample->made_up_hash = true;
    if (!service->warned_of_keys)
        cli_note("warning: a writer of '%s' sends neither its type nor key hashes, so all its "
                 "samples are kept",
                 profile->topic);
    service->warned_of_keys = true;
}

/* A writer may match several relays' readers. The first copy counts, whichever brings it, since
 * each of them will acknowledge it. */
static void keep(struct service *service, const struct cli_relay *taker, const bora_loan *loan,
                 bora_timestamp now)
{
    const bora_sample_info *info = &loan->info;
    if (info->kind == BORA_SAMPLE_UNREGISTERED || !info->sequence)
        return;
    struct writer *writer = await_writer(service, &info->writer);
    struct cli_relay *relay = writer->relay;
    if (!relay || taker->profile.qos.reliability < relay->profile.qos.reliability ||
        !is_new(&writer->progress, info))
        return;
    writer->progress.sequence = info->sequence;
    if (info->source_time > writer->progress.source_time)
        writer->progress.source_time = info->source_time;
    if (relay->history->store && !bora_linked(&writer->unsaved_link))
        bora_list_append(&service->unsaved, &writer->unsaved_link);

    struct cli_row row = {.stored_at = now,
                          .sample = {.kind = info->kind,
                                     .bytes = loan->payload
                                                  ? (bora_bytes){loan->payload, loan->size}
                                                  : (bora_bytes){loan->key, loan->key_size},
                                     .writer = info->writer,
                                     .sequence = info->sequence,
                                     .source_time = info->source_time}};
    memcpy(row.sample.key_hash, info->key_hash, sizeof info->key_hash);
    make_up_hash(service, &relay->profile, &row.sample);
    if (!is_outranked(service, writer, row.sample.key_hash))
        cli_history_add(relay, &row);
}

static void take_samples(struct service *service, struct cli_relay *relay, bora_timestamp now)
{
    bora_loan loans[LOANS_PER_TAKE];
    relay->must_acknowledge |= bora_reader_checkpoint(relay->reader) > 0;
    for (int count; (count = bora_take_loans(relay->reader, loans, LOANS_PER_TAKE)) > 0;) {
        for (int i = 0; i < count; i++)
            keep(service, relay, &loans[i], now);
        bora_return_loans(relay->reader, loans, (size_t)count);
    }
}

/* While the store cannot be written, the service goes on serving, and acknowledges nothing. */
static bool commit(struct service *service)
{
    BORA_LIST_EACH(struct writer, writer, &service->unsaved, unsaved_link) {
        cli_store_note_progress(service->relays.store, &writer->progress);
        bora_unlink(&writer->unsaved_link);
    }
    const char *failure = cli_store_commit(service->relays.store);
    if (failure && !bora_is_set(service->retry_at))
        cli_note(
            "%s. What it has is safe, and nothing more is acknowledged until it can be written",
            failure);
    else if (!failure && bora_is_set(service->retry_at))
        cli_note("the store is being written again");
    service->retry_at = failure ? bora_after(bora_now(), RETRY_PERIOD) : BORA_TIME_ZERO;
    return !failure;
}

static void drop_unused(struct service *service, bora_time now)
{
    while (service->gone_count > CLI_REMEMBERED_WRITERS)
        forget_writer(service, BORA_CONTAINER(service->gone.next, struct writer, link));
    BORA_LIST_EACH(struct cli_relay, relay, &service->relays.all, link) {
        if (relay->present_writers || !bora_list_empty(&relay->samples) ||
            bora_elapsed(relay->used_at, now) < UNUSED_TIME)
            continue;
        BORA_LIST_EACH(struct writer, writer, &service->gone, link) {
            if (writer->relay == relay) {
                writer->relay = NULL;
                writer->announced = false;
            }
        }
        cli_relay_delete(&service->relays, relay);
    }
}

/* Samples come before the news of writers, which may have moved to another partition since. */
static void run_round(struct service *service)
{
    bora_timestamp now = wall_time();
    BORA_LIST_EACH(struct cli_relay, relay, &service->relays.all, link) {
        if (relay->reader)
            take_samples(service, relay, now);
        cli_history_expire(relay, now);
    }
    if (bora_reached(bora_now(), service->retry_at) && commit(service)) {
        BORA_LIST_EACH(struct cli_relay, relay, &service->relays.all, link) {
            if (relay->must_acknowledge)
                bora_reader_acknowledge(relay->reader);
            relay->must_acknowledge = false;
        }
        drop_unused(service, bora_now());
    }
    follow_writers(service);
}

static void *load_profile(void *context, int64_t id, struct cli_profile *profile)
{
    struct cli_relay *relay = cli_relay_add(&((struct service *)context)->relays, profile);
    relay->profile_id = id;
    return relay;
}

static void load_sample(void *relay, const struct cli_row *row)
{
    cli_history_add(relay, row);
}

static void load_progress(void *context, const struct cli_progress *progress)
{
    writer_of(context, &progress->writer)->progress = *progress;
}

static int open_readers(struct service *service, bora_engine *engine)
{
    static const bora_type no_type = {.name = BORA_SERVICE_TOPIC};
    bora_participant *participant = service->relays.participant;
    bora_reader_options presence = {.qos.of_service = true};
    bora_reader_options publications = {.qos.history = BORA_KEEP_ALL, .instance_events = true};
    bora_topic *topic;
    bora_reader *reader;
    int result;
    if ((result = bora_topic_create(participant, BORA_SERVICE_TOPIC, &no_type,
                                    &(bora_topic_options){.fan_out = BORA_UNICAST}, &topic)) < 0 ||
        (result = bora_reader_create(topic, &presence, &reader)) < 0 ||
        (result = bora_builtin_topic(participant, BORA_DCPS_PUBLICATIONS, &topic)) < 0 ||
        (result = bora_reader_create(topic, &publications, &service->publications)) < 0 ||
        (result = bora_waitset_create(engine, NULL, &service->relays.waitset)) < 0)
        return result;
    return bora_waitset_attach(
        service->relays.waitset,
        &(bora_condition){BORA_ENTITY(service->publications), .states = BORA_NOT_READ});
}

static void start_serving(struct service *service, const struct cli_arguments *arguments)
{
    size_t count = 0;
    BORA_LIST_EACH(struct cli_relay, relay, &service->relays.all, link) {
        for (struct bora_link *at = relay->samples.next; at != &relay->samples; at = at->next)
            count++;
    }
    cli_relays_serve(&service->relays);
    cli_note("serving domain %u from %s, which has %zu sample%s", arguments->domain,
             cli_value(arguments, "store", 0), count, cli_plural(count));
}

static int serve(struct service *service, bora_engine *engine,
                 const struct cli_arguments *arguments)
{
    bora_time serve_at = bora_after(bora_now(), CATCH_UP_TIME);
    if (open_readers(service, engine) < 0)
        return cli_fail("%s", bora_last_error());
    if (!cli_store_load(
            service->relays.store,
            &(struct cli_store_visitor){load_profile, load_sample, load_progress, service}))
        return EXIT_FAILURE;
    while (!cli_stopping()) {
        run_round(service);
        if (!service->relays.serving && bora_reached(bora_now(), serve_at))
            start_serving(service, arguments);
        bora_waitset_wait(service->relays.waitset, NULL, 0, IDLE_PERIOD);
    }
    service->retry_at = BORA_TIME_ZERO;
    run_round(service);
    return bora_is_set(service->retry_at) ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run(const struct cli_arguments *arguments)
{
    const char *directory = cli_value(arguments, "store", 0);
    if (!directory)
        return cli_misuse("--store is needed");
    struct service service = {.relays.store = cli_store_open(directory)};
    struct cli_domain domain;
    if (!service.relays.store || !cli_domain_open(&domain, arguments, cli_write_log)) {
        cli_store_close(service.relays.store);
        return EXIT_FAILURE;
    }
    service.relays.participant = domain.participant;
    if (getrandom(&service.relays.seed, sizeof service.relays.seed, GRND_NONBLOCK) < 0)
        service.relays.seed = (uint64_t)wall_time();
    service.writers.seed = service.relays.seed;
    bora_list_init(&service.relays.all);
    bora_list_init(&service.present);
    bora_list_init(&service.gone);
    bora_list_init(&service.unsaved);
    int status = serve(&service, domain.engine, arguments);
    cli_domain_close(&domain);
    cli_store_close(service.relays.store);
    cli_relays_free(&service.relays);
    while (service.writers.root)
        forget_writer(&service, BORA_CONTAINER(service.writers.root, struct writer, node));
    return status;
}

const struct cli_command cli_durability = {
    .name = "durability",
    .summary = "keep TRANSIENT and PERSISTENT data after its writers have gone",
    .description =
        "Keeps the samples of every TRANSIENT and PERSISTENT writer in the domain, of any vendor, "
        "by its durability-service policy, and serves them to readers that come later. It needs no "
        "IDL.\n"
        "TRANSIENT data lasts while it runs. PERSISTENT data is in an SQLite file in the store, "
        "and "
        "is acknowledged only once it is on the disk. It refuses a store that is damaged, is of a "
        "later format or is in use, and leaves it as it is.",
    .options =
        (const struct cli_option[]){
            {"store", CLI_TEXT, "DIR", "the directory to keep data in, which is made if need be"},
            {0},
        },
    .examples =
        (const struct cli_example[]){
            {"bora durability --store ~/robot-data", "For the programs of this host."},
            {"bora durability --store /var/lib/bora --port shm+udp:lo+udp:eth0",
             "For those on eth0 too."},
            {0},
        },
    .run = run,
};
