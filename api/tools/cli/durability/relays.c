#include "api/tools/cli/durability/relays.h"

#include "api/tools/cli/base/output.h"

#include <errno.h>

static bool includes(const char *const *names, const char *const *wanted)
{
    for (; *wanted; wanted++) {
        const char *const *name = names;
        while (*name && strcmp(*name, *wanted) != 0)
            name++;
        if (!*name)
            return false;
    }
    return true;
}

static const char *const *partitions_of(const struct cli_profile *profile)
{
    static const char *const default_partition[] = {"", NULL};
    return *profile->qos.partitions ? profile->qos.partitions : default_partition;
}

static struct cli_history *history_for(struct cli_relays *relays, const struct cli_profile *profile)
{
    BORA_LIST_EACH(struct cli_relay, relay, &relays->all, link) {
        const struct cli_profile *other = &relay->profile;
        if (strcmp(other->topic, profile->topic) == 0 &&
            other->qos.durability == profile->qos.durability &&
            other->type->keyed == profile->type->keyed &&
            includes(partitions_of(other), partitions_of(profile)) &&
            includes(partitions_of(profile), partitions_of(other)))
            return relay->history;
    }
    return cli_history_create(profile->qos.durability == BORA_PERSISTENT ? relays->store : NULL,
                              relays->seed);
}

/* It offers what the original did, so that it matches the same readers. It is the weakest owner. */
static int open_writer(struct cli_relay *relay)
{
    const struct cli_profile *profile = &relay->profile;
    bora_writer_options options = {.qos = cli_within_limits(profile->qos), .linger = BORA_NO_WAIT};
    uint32_t depth = cli_history_depth(&profile->qos);
    options.qos.of_service = true;
    options.qos.original_encoding = (uint16_t)profile->encoding;
    options.qos.durability_depth = depth > BORA_MAX_DEPTH ? BORA_DEPTH_ALL : depth;
    options.qos.ownership_strength = profile->qos.ownership ? INT32_MIN : 0;
    options.qos.no_autodispose = true;
    options.qos.service_max_samples = options.qos.service_max_samples_per_instance = 0;
    return bora_writer_create(relay->topic, &options, &relay->writer);
}

static bora_condition has_samples(const struct cli_relay *relay)
{
    return (bora_condition){BORA_ENTITY(relay->reader), .states = BORA_NOT_READ};
}

static int open_endpoints(struct cli_relays *relays, struct cli_relay *relay)
{
    const bora_qos *qos = &relay->profile.qos;
    bora_reader_options options = {.qos = {.durability = qos->durability,
                                           .coherent_access = qos->coherent_access,
                                           .of_service = true}};
    int result = cli_profile_read(&relay->profile, relays->participant, options, &relay->topic,
                                  &relay->reader);
    if (result < 0 || (result = open_writer(relay)) < 0)
        return result;
    bora_condition condition = has_samples(relay);
    if ((result = bora_waitset_attach(relays->waitset, &condition)) < 0)
        return result;
    return relays->serving ? bora_writer_serve(relay->writer) : 0;
}

static void close_endpoints(struct cli_relays *relays, struct cli_relay *relay)
{
    bora_condition condition = has_samples(relay);
    if (relay->reader)
        bora_waitset_detach(relays->waitset, &condition);
    bora_reader_delete(relay->reader);
    bora_writer_delete(relay->writer);
    bora_topic_delete(relay->topic);
    relay->reader = NULL;
    relay->writer = NULL;
    relay->topic = NULL;
}

struct cli_relay *cli_relay_add(struct cli_relays *relays, struct cli_profile *profile)
{
    struct cli_relay *relay = cli_need(calloc(1, sizeof *relay));
    relay->profile = *profile;
    relay->history = history_for(relays, profile);
    relay->history->relay_count++;
    bora_list_init(&relay->samples);
    bora_list_init(&relay->disposed);
    bora_list_append(&relays->all, &relay->link);
    if (open_endpoints(relays, relay) < 0) {
        cli_note("topic '%s' cannot be kept: %s", profile->topic, bora_last_error());
        close_endpoints(relays, relay);
    }
    return relay;
}

/* For a writer that has gone. A reader that has its samples was made for a type of that name. */
static bool borrow_type(struct cli_relays *relays, struct cli_profile *profile)
{
    BORA_LIST_EACH(struct cli_relay, relay, &relays->all, link) {
        const struct cli_profile *other = &relay->profile;
        struct cli_profile typed;
        if (strcmp(other->topic, profile->topic) == 0 &&
            strcmp(other->type->name, profile->type->name) == 0 &&
            cli_profile_restore(&typed, other->topic, other->type->name, profile->type->keyed,
                                other->saved_type, profile->saved_qos)) {
            cli_profile_free(profile);
            *profile = typed;
            return true;
        }
    }
    return false;
}

struct cli_relay *cli_relay_for(struct cli_relays *relays, const bora_EndpointDetails *writer)
{
    /* What has no bearing on stored samples must not keep writers apart. */
    bora_EndpointDetails alike = *writer;
    bora_AnnouncedQos *qos = &alike.endpoint.qos;
    qos->history = qos->depth = 0;
    qos->ownership_strength = qos->transport_priority = 0;
    qos->user_data._length = qos->topic_data._length = qos->group_data._length = 0;
    struct cli_profile profile;
    int result = cli_profile_learn(&profile, relays->participant, &alike);
    if ((result == -ENOENT || result == -ETIMEDOUT) && !borrow_type(relays, &profile)) {
        cli_profile_free(&profile);
        return NULL;
    }
    BORA_LIST_EACH(struct cli_relay, relay, &relays->all, link) {
        if (cli_profile_equal(&relay->profile, &profile)) {
            cli_profile_free(&profile);
            return relay;
        }
    }
    return cli_relay_add(relays, &profile);
}

void cli_relays_serve(struct cli_relays *relays)
{
    relays->serving = true;
    BORA_LIST_EACH(struct cli_relay, relay, &relays->all, link) {
        if (relay->writer && bora_writer_serve(relay->writer) < 0)
            cli_note("topic '%s' cannot be served: %s", relay->profile.topic, bora_last_error());
    }
}

static void free_relay(struct cli_relay *relay)
{
    if (--relay->history->relay_count == 0)
        cli_history_free(relay->history);
    bora_unlink(&relay->link);
    cli_profile_free(&relay->profile);
    free(relay);
}

void cli_relay_delete(struct cli_relays *relays, struct cli_relay *relay)
{
    close_endpoints(relays, relay);
    free_relay(relay);
}

void cli_relays_free(struct cli_relays *relays)
{
    BORA_LIST_EACH(struct cli_relay, relay, &relays->all, link) {
        free_relay(relay);
    }
}
