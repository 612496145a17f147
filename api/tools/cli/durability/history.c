#include "api/tools/cli/durability/history.h"

#include "api/tools/cli/base/output.h"

struct instance {
    struct bora_trie_node node;
    struct bora_link age_link;
    struct bora_link disposed_link;
    struct bora_link samples; /* oldest first */
    uint32_t count;
    bora_guid last_writer;
    bora_timestamp source_time; /* of the newest, like the next */
    bora_timestamp stored_at;
};

struct sample {
    struct bora_link instance_link;
    struct bora_link relay_link;
    struct instance *instance;
    struct cli_relay *relay;
    int64_t id;
    bora_timestamp source_time;
};

static uint32_t at_most(uint32_t count, uint32_t limit)
{
    return limit && limit < count ? limit : count;
}

uint32_t cli_history_depth(const bora_qos *qos)
{
    return at_most(at_most(qos->durability_depth, qos->service_max_samples_per_instance),
                   qos->service_max_samples);
}

static struct bora_trie_node **slot_of(struct cli_history *history, const void *key_hash)
{
    struct bora_key key;
    memcpy(&key, key_hash, sizeof key);
    uint64_t hash = bora_key_path(key, ~history->buckets->seed);
    return bora_trie_slot(&history->buckets[hash & (history->bucket_count - 1)], key);
}

static void make_buckets(struct cli_history *history, size_t count, uint64_t seed)
{
    history->buckets = cli_need(reallocarray(history->buckets, count, sizeof *history->buckets));
    history->bucket_count = count;
    for (size_t i = 0; i < count; i++)
        history->buckets[i] = (struct bora_trie){.seed = seed};
    BORA_LIST_EACH(struct instance, instance, &history->by_age, age_link) {
        bora_trie_put(slot_of(history, &instance->node.key), &instance->node);
    }
}

struct cli_history *cli_history_create(struct cli_store *store, uint64_t seed)
{
    struct cli_history *history = cli_need(calloc(1, sizeof *history));
    history->store = store;
    bora_list_init(&history->by_age);
    make_buckets(history, 1, seed);
    return history;
}

static struct instance *find(struct cli_history *history, const uint8_t *key_hash)
{
    struct bora_trie_node *node = *slot_of(history, key_hash);
    return node ? BORA_CONTAINER(node, struct instance, node) : NULL;
}

const bora_guid *cli_history_last_writer(struct cli_history *history,
                                         const uint8_t key_hash[BORA_KEY_HASH_SIZE])
{
    const struct instance *instance = find(history, key_hash);
    return instance ? &instance->last_writer : NULL;
}

static struct sample *oldest_of(const struct instance *instance)
{
    return BORA_LIST_FIRST(&instance->samples, struct sample, instance_link);
}

static void serve(const struct cli_relay *relay, const bora_stored_sample *sample, uint32_t depth)
{
    if (relay->writer && bora_write_stored(relay->writer, sample, depth) < 0)
        cli_note("topic '%s': a sample cannot be served: %s", relay->profile.topic,
                 bora_last_error());
}

static bool has_sample_of(const struct instance *instance, const struct cli_relay *relay)
{
    BORA_LIST_EACH(struct sample, sample, &instance->samples, instance_link) {
        if (sample->relay == relay)
            return true;
    }
    return false;
}

/* A writer learns of one drop among several samples from the depth of its next. */
static void drop_sample(struct sample *sample)
{
    struct instance *instance = sample->instance;
    struct cli_relay *relay = sample->relay;
    if (relay->history->store)
        cli_store_remove_sample(relay->history->store, sample->id);
    bora_unlink(&sample->instance_link);
    bora_unlink(&sample->relay_link);
    free(sample);
    instance->count--;
    relay->history->sample_count--;
    if (has_sample_of(instance, relay))
        return;
    bora_stored_sample removal = {.kind = BORA_SAMPLE_UNREGISTERED,
                                  .source_time = BORA_TIMESTAMP_NONE};
    memcpy(removal.key_hash, &instance->node.key, sizeof removal.key_hash);
    serve(relay, &removal, 1);
}

static void drop_instance(struct cli_history *history, struct instance *instance)
{
    BORA_LIST_EACH(struct sample, sample, &instance->samples, instance_link) {
        drop_sample(sample);
    }
    bora_trie_remove(slot_of(history, &instance->node.key));
    bora_unlink(&instance->age_link);
    bora_unlink(&instance->disposed_link);
    history->instance_count--;
    free(instance);
}

static struct instance *add_instance(struct cli_history *history, const uint8_t *key_hash)
{
    if (history->instance_count == history->bucket_count)
        make_buckets(history, 4 * history->bucket_count, history->buckets->seed);
    struct instance *instance = cli_need(calloc(1, sizeof *instance));
    memcpy(&instance->node.key, key_hash, sizeof instance->node.key);
    bora_list_init(&instance->samples);
    bora_trie_put(slot_of(history, key_hash), &instance->node);
    history->instance_count++;
    return instance;
}

static bool exceeds(size_t count, uint32_t limit)
{
    return limit && count > limit;
}

/* The newest is what a late joiner needs most, so room is made for it. The instance that has just
 * been written pays first, so that another loses its last value only as a last resort. */
static void apply_limits(struct cli_relay *relay, struct instance *written)
{
    struct cli_history *history = relay->history;
    const bora_qos *qos = &relay->profile.qos;
    while (written->count > cli_history_depth(qos) ||
           (written->count > 1 && exceeds(history->sample_count, qos->service_max_samples)))
        drop_sample(oldest_of(written));
    while (exceeds(history->sample_count, qos->service_max_samples) ||
           exceeds(history->instance_count, qos->service_max_instances)) {
        drop_instance(history, BORA_CONTAINER(history->by_age.next, struct instance, age_link));
        if (!history->warned)
            cli_note("warning: topic '%s' is at its writers' service_max_samples or "
                     "service_max_instances, so new instances replace the oldest",
                     relay->profile.topic);
        history->warned = true;
    }
}

static int64_t store(struct cli_relay *relay, const struct cli_row *row)
{
    struct cli_store *file = relay->history->store;
    if (row->id || !file)
        return row->id;
    if (!relay->profile_id)
        relay->profile_id = cli_store_add_profile(file, &relay->profile);
    return cli_store_add_sample(file, relay->profile_id, &row->sample, row->stored_at);
}

void cli_history_add(struct cli_relay *relay, const struct cli_row *row)
{
    struct cli_history *history = relay->history;
    const bora_stored_sample *added = &row->sample;
    struct instance *instance = find(history, added->key_hash);
    if (!instance)
        instance = add_instance(history, added->key_hash);
    else if (!row->id && relay->profile.qos.destination_order == BORA_BY_SOURCE_TIMESTAMP &&
             added->source_time != BORA_TIMESTAMP_NONE &&
             added->source_time < instance->source_time)
        return;
    struct sample *sample = cli_need(malloc(sizeof *sample));
    *sample = (struct sample){.instance = instance,
                              .relay = relay,
                              .id = store(relay, row),
                              .source_time = added->source_time};
    bora_list_append(&instance->samples, &sample->instance_link);
    bora_list_append(&relay->samples, &sample->relay_link);
    instance->count++;
    history->sample_count++;
    instance->last_writer = added->writer;
    instance->source_time = added->source_time;
    instance->stored_at = row->stored_at;
    bora_unlink(&instance->age_link);
    bora_list_append(&history->by_age, &instance->age_link);
    /* Under a made-up hash the dispose is apart from its values, and must last as they do. */
    bora_unlink(&instance->disposed_link);
    if (added->kind == BORA_SAMPLE_DISPOSED && !added->made_up_hash)
        bora_list_append(&relay->disposed, &instance->disposed_link);
    apply_limits(relay, instance);
    serve(relay, added, instance->count);
}

static bool is_over(bora_timestamp since, bora_duration duration, bora_timestamp now)
{
    return since != BORA_TIMESTAMP_NONE && duration != BORA_FOREVER &&
           (!duration || now - since >= duration);
}

void cli_history_expire(struct cli_relay *relay, bora_timestamp now)
{
    const bora_qos *qos = &relay->profile.qos;
    BORA_LIST_EACH(struct instance, instance, &relay->disposed, disposed_link) {
        if (!is_over(instance->stored_at, qos->service_cleanup_delay, now))
            break;
        drop_instance(relay->history, instance);
    }
    BORA_LIST_EACH(struct sample, sample, &relay->samples, relay_link) {
        if (!is_over(sample->source_time, qos->lifespan, now))
            break;
        struct instance *instance = sample->instance;
        drop_sample(sample);
        if (!instance->count)
            drop_instance(relay->history, instance);
    }
}

void cli_history_free(struct cli_history *history)
{
    BORA_LIST_EACH(struct instance, instance, &history->by_age, age_link) {
        BORA_LIST_EACH(struct sample, sample, &instance->samples, instance_link) {
            free(sample);
        }
        free(instance);
    }
    free(history->buckets);
    free(history);
}
