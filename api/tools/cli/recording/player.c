#include "api/tools/cli/recording/player.h"

#include "api/tools/cli/base/output.h"
#include "api/tools/cli/base/stop.h"
#include "api/tools/cli/topic/audience.h"
#include "engine/wire/encoding.h"

#include <errno.h>
#include <inttypes.h>

#define DEFAULT_TIMEOUT BORA_SECONDS(10)
#define WINDOW (16u << 20) /* so that a reader's hiccup does not upset the timing */

struct stand_in {
    const struct cli_profile *profile;
    const char *topic_name; /* NULL if it is not played */
    bora_topic *topic;
    bora_writer *writer;   /* NULL while it is not there */
    struct bora_link link; /* among those that are leaving */
    bool has_changed;      /* its QoS is no longer the first */
    bool has_waited;
    uint64_t refused;
};

struct cli_player {
    const struct cli_domain *domain;
    const struct cli_arguments *arguments;
    bora_duration timeout;
    bool has_started;
    struct bora_link leaving; /* writers that go once their samples have been delivered */
    size_t count;
    struct stand_in stand_ins[];
};

struct cli_player *cli_player_create(const struct cli_domain *domain,
                                     const struct cli_arguments *arguments,
                                     const struct cli_bag *bag, char *const *topics)
{
    struct cli_player *player =
        cli_need(malloc(sizeof *player + bag->writer_count * sizeof(struct stand_in)));
    *player =
        (struct cli_player){domain, arguments, cli_duration(arguments, "timeout", DEFAULT_TIMEOUT),
                            .count = bag->writer_count};
    bora_list_init(&player->leaving);
    for (size_t i = 0; i < player->count; i++)
        player->stand_ins[i] = (struct stand_in){&bag->writers[i].profile, topics[i]};
    return player;
}

bool cli_player_destroy(struct cli_player *player)
{
    bool whole = true;
    for (size_t i = 0; i < player->count; i++) {
        struct stand_in *stand_in = &player->stand_ins[i];
        if (stand_in->refused)
            whole = !cli_fail("%" PRIu64 " of the changes of '%s' could not be played",
                              stand_in->refused, stand_in->topic_name);
    }
    free(player);
    return whole;
}

/* Peers announce every policy, and Bora refuses one that means nothing or is out of its range. */
static bora_qos within_limits(bora_qos qos)
{
    qos.ownership_strength = qos.ownership ? qos.ownership_strength : 0;
    qos.depth = (uint32_t)bora_min(qos.depth, BORA_MAX_DEPTH);
    if (!qos.durability || qos.durability_depth > BORA_MAX_DEPTH)
        qos.durability_depth = qos.durability ? BORA_DEPTH_ALL : 0;
    if (qos.durability < BORA_TRANSIENT) {
        qos.service_cleanup_delay = 0;
        qos.service_max_samples = qos.service_max_instances = 0;
        qos.service_max_samples_per_instance = 0;
    }
    return cli_within_limits(qos);
}

static bool has_unknown_keys(const struct cli_profile *profile)
{
    return profile->type->keyed && !profile->saved_type.size;
}

/* Disposes are in the recording, so none is added. */
static bora_qos offer_of(const struct cli_player *player, const struct cli_profile *profile)
{
    bora_qos qos = within_limits(profile->qos);
    qos.original_encoding = (uint16_t)profile->encoding;
    if (has_unknown_keys(profile) && !(profile->encoding & BORA_HASH_FORMS)) {
        qos.history = BORA_KEEP_ALL; /* since it cannot tell instances apart */
        qos.depth = qos.durability_depth = 0;
        qos.deadline = 0;
    }
    qos.no_autodispose = true;
    if (cli_flag(player->arguments, "keep-timestamps"))
        qos.lifespan = 0;
    if (*player->arguments->partitions)
        qos.partitions = player->arguments->partitions;
    /* A writer that is left to choose can also serve Fast DDS readers, which want XCDR1. */
    if (qos.representation == profile->type->representation)
        qos.representation = BORA_REPRESENTATION_DEFAULT;
    return qos;
}

static void leave(struct stand_in *stand_in)
{
    bora_writer_delete(stand_in->writer);
    stand_in->writer = NULL;
    bora_unlink(&stand_in->link);
}

static void leave_if_delivered(struct cli_player *player)
{
    BORA_LIST_EACH(struct stand_in, stand_in, &player->leaving, link) {
        if (bora_writer_wait_acknowledged(stand_in->writer, BORA_NO_WAIT) != -ETIMEDOUT)
            leave(stand_in);
    }
}

static bool open_writer(struct cli_player *player, struct stand_in *stand_in)
{
    const bora_writer_options options = {
        .qos = offer_of(player, stand_in->profile), .window = WINDOW, .linger = BORA_NO_WAIT};
    stand_in->has_changed = false;
    if ((stand_in->topic ||
         bora_topic_create(player->domain->participant, stand_in->topic_name,
                           stand_in->profile->type, NULL, &stand_in->topic) == 0) &&
        bora_writer_create(stand_in->topic, &options, &stand_in->writer) == 0)
        return true;
    return !cli_fail("cannot play '%s': %s", stand_in->topic_name, bora_last_error());
}

struct audience {
    uint64_t matched;
    bool complete; /* no reader that is known has yet to match */
};

static struct audience count_readers(struct cli_player *player)
{
    struct audience audience = {.complete = true};
    for (size_t i = 0; i < player->count; i++) {
        struct stand_in *stand_in = &player->stand_ins[i];
        if (!stand_in->writer)
            continue;
        uint32_t matched = bora_writer_match_status(stand_in->writer).matched;
        audience.matched += matched;
        audience.complete &=
            matched >= cli_count_possible_readers(player->domain, stand_in->writer);
    }
    return audience;
}

static bool await_readers(struct cli_player *player)
{
    uint64_t wanted =
        player->has_started ? 0 : (uint64_t)cli_number(player->arguments, "readers", 0);
    if (!player->has_started &&
        !cli_domain_expect(player->domain, player->arguments, CLI_LISTEN_TIME))
        return false;
    if (count_readers(player).matched < wanted)
        cli_note("waiting for %" PRIu64 " reader%s", wanted, cli_plural(wanted));
    while (count_readers(player).matched < wanted)
        if (!cli_sleep(CLI_POLL_PERIOD))
            return false;
    bora_time deadline = bora_after(bora_now(), player->timeout);
    while (!count_readers(player).complete && bora_before(bora_now(), deadline))
        if (!cli_sleep(CLI_POLL_PERIOD))
            return false;
    return cli_sleep(CLI_LATE_MATCH_TIME);
}

bool cli_player_rewind(struct cli_player *player)
{
    bool has_new = false;
    for (size_t i = 0; i < player->count; i++) {
        struct stand_in *stand_in = &player->stand_ins[i];
        if (bora_linked(&stand_in->link) || (stand_in->writer && stand_in->has_changed)) {
            bora_writer_wait_acknowledged(stand_in->writer, BORA_SECOND);
            leave(stand_in);
        }
        if (stand_in->topic_name && !stand_in->writer) {
            if (!open_writer(player, stand_in))
                return false;
            has_new = true;
        }
    }
    if (has_new && !await_readers(player))
        return false;
    if (player->has_started)
        return true;
    player->has_started = true;
    for (size_t i = 0; i < player->count; i++) {
        struct stand_in *stand_in = &player->stand_ins[i];
        if (stand_in->writer)
            cli_note_unmatched_readers(player->domain, stand_in->writer);
    }
    if (!count_readers(player).matched)
        cli_note("playing to no reader so far; --readers would wait for some");
    return true;
}

static void refuse(struct stand_in *stand_in, const char *cause)
{
    if (!stand_in->refused++)
        cli_note("a change of '%s' is left out: %s", stand_in->topic_name, cause);
}

static void change_qos(struct cli_player *player, struct stand_in *stand_in,
                       const struct cli_event *event)
{
    const struct cli_profile *first = stand_in->profile;
    char *saved = cli_need(strndup((const char *)event->bytes, event->size));
    struct cli_profile profile;
    if (stand_in->has_changed || strcmp(saved, first->saved_qos) != 0) {
        stand_in->has_changed = true;
        if (cli_profile_restore(&profile, first->topic, first->type->name, first->type->keyed,
                                first->saved_type, saved)) {
            bora_qos qos = offer_of(player, &profile);
            if (bora_writer_set_qos(stand_in->writer, &qos) < 0)
                refuse(stand_in, bora_last_error());
            cli_profile_free(&profile);
        } else {
            refuse(stand_in, "its QoS is damaged");
        }
    }
    free(saved);
}

/* A full writer waits for as long as its slowest reader is there. */
static bool should_retry(struct stand_in *stand_in, int result)
{
    if (result == -ETIMEDOUT && !stand_in->has_waited)
        cli_note("'%s' is held up: %s", stand_in->topic_name, bora_last_error());
    stand_in->has_waited |= result == -ETIMEDOUT;
    return result == -ETIMEDOUT ? !cli_stopping() : result == -ENOBUFS && cli_sleep(BORA_MS(1));
}

static bool wait_until(struct cli_player *player, bora_time due)
{
    for (bora_time now; bora_before(now = bora_now(), due);) {
        leave_if_delivered(player);
        if (!cli_wait(-1, bora_list_empty(&player->leaving)
                              ? due
                              : bora_earlier(due, bora_after(now, BORA_MS(1)))))
            break;
    }
    return !cli_stopping();
}

/* The payload is copied beforehand, so that a large one is as punctual as a small one. */
static int write_sample(struct cli_player *player, bora_writer *writer,
                        const struct cli_event *event, bora_time due, bora_timestamp source_time)
{
    void *payload;
    int result = bora_writer_loan(writer, event->size, &payload);
    if (result < 0)
        return result;
    memcpy(payload, event->bytes, event->size);
    bool running = wait_until(player, due);
    if (!running || (result = bora_writer_commit(writer, payload, event->size, source_time)) < 0)
        bora_writer_cancel(writer, payload);
    return result;
}

/* For the ends of instances, and for samples whose key hashes only the recording knows. */
static int forward(bora_writer *writer, const struct cli_event *event, bora_timestamp source_time)
{
    static const bora_sample_kind kinds[] = {[CLI_EVENT_DATA] = BORA_SAMPLE_DATA,
                                             [CLI_EVENT_DISPOSED] = BORA_SAMPLE_DISPOSED,
                                             [CLI_EVENT_UNREGISTERED] = BORA_SAMPLE_UNREGISTERED};
    bora_loan loan = {event->bytes, event->size, event->bytes, event->size,
                      .info = {.kind = kinds[event->kind], .source_time = source_time}};
    memcpy(loan.info.key_hash, event->key_hash, sizeof event->key_hash);
    int result = bora_forward(writer, &loan);
    /* A recording can start after an instance's last sample, and then there is nothing to undo. */
    return result == -ENOENT ? 0 : result;
}

bool cli_player_play(struct cli_player *player, const struct cli_event *event, bora_time due,
                     bora_timestamp source_time)
{
    struct stand_in *stand_in = &player->stand_ins[event->writer];
    bool in_place = event->kind == CLI_EVENT_DATA && !has_unknown_keys(stand_in->profile);
    int result = 0;
    if (!in_place && !wait_until(player, due))
        return false;
    if (!event->bytes || !stand_in->writer || bora_linked(&stand_in->link)) {
        refuse(stand_in, "it is damaged in the file");
    } else if (event->kind == CLI_EVENT_DESCRIBED) {
        change_qos(player, stand_in, event);
    } else if (event->kind == CLI_EVENT_GONE) {
        bora_list_append(&player->leaving, &stand_in->link);
    } else {
        do
            result = in_place ? write_sample(player, stand_in->writer, event, due, source_time)
                              : forward(stand_in->writer, event, source_time);
        while (should_retry(stand_in, result));
    }
    if (result < 0 && !cli_stopping())
        refuse(stand_in, bora_last_error());
    return !cli_stopping();
}

bool cli_player_flush(struct cli_player *player)
{
    bora_time deadline = bora_after(bora_now(), player->timeout);
    for (size_t i = 0; i < player->count; i++) {
        struct stand_in *stand_in = &player->stand_ins[i];
        if (stand_in->writer && !cli_await_delivery(stand_in->writer, deadline))
            return false;
    }
    leave_if_delivered(player);
    return true;
}
