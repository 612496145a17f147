#include "api/tools/cli/topic/publication.h"

#include "api/tools/cli/base/stop.h"
#include "api/tools/cli/discovery/findings.h"
#include "api/tools/cli/topic/audience.h"
#include "api/tools/cli/topic/offered_qos.h"
#include "engine/discovery/compatibility.h"
#include "engine/discovery/proxy_endpoint.h"

#include <errno.h>

/* Readers in other partitions are ignored: the writer must not follow them into those
 * partitions. */
static bool is_in_partition(const struct cli_publication *publication,
                            const struct bora_endpoint *endpoint)
{
    const char *const *name = publication->arguments->partitions;
    if (!*name)
        return bora_share_a_partition(&(struct bora_endpoint_qos){0}, &endpoint->qos);
    for (; *name; name++) {
        struct bora_endpoint_qos own = {.partitions = *name, .partitions_size = strlen(*name) + 1};
        if (bora_share_a_partition(&own, &endpoint->qos))
            return true;
    }
    return false;
}

/* The endpoint to take the type from: a reader in the partition is best, and one that announces
 * its type better than one that does not. Its `type_name` is NULL if there is none. */
static struct bora_endpoint find_type_source(struct cli_publication *publication)
{
    cli_domain_lock(publication->domain);
    free(publication->topic_name);
    publication->topic_name =
        cli_resolve_topic(publication->domain, publication->arguments->operands[0]);
    const struct bora_endpoint *best = NULL;
    int best_rank = -1;
    CLI_EACH_ENDPOINT(proxy, publication->domain, publication->topic_name) {
        const struct bora_endpoint *endpoint = &proxy->endpoint;
        int rank = 4 * is_in_partition(publication, endpoint) +
                   2 * (endpoint->type.information.size > 0) + !bora_is_writer(endpoint);
        best = rank > best_rank ? endpoint : best;
        best_rank = rank > best_rank ? rank : best_rank;
    }
    struct bora_endpoint source = best ? cli_copy_endpoint(best) : (struct bora_endpoint){0};
    cli_domain_unlock(publication->domain);
    return source;
}

struct requests {
    bora_qos qos;             /* the least that satisfies every reader, overridden by options */
    uint32_t representations; /* those that every reader accepts */
    bool outranked;           /* another exclusive writer is at least as strong */
};

static struct requests gather_requests(const struct cli_publication *publication)
{
    struct requests requests = {.representations = BORA_REPRESENTS_XCDR1 | BORA_REPRESENTS_XCDR2};
    cli_domain_lock(publication->domain);
    CLI_EACH_ENDPOINT(proxy, publication->domain, publication->topic_name) {
        const struct bora_endpoint *endpoint = &proxy->endpoint;
        if (!is_in_partition(publication, endpoint))
            continue;
        if (bora_is_writer(endpoint)) {
            requests.outranked |=
                endpoint->qos.ownership &&
                endpoint->qos.strength >= cli_number(publication->arguments, "strength", 0);
        } else {
            cli_raise_offer(&requests.qos, &endpoint->qos);
            requests.representations &= endpoint->qos.representations;
        }
    }
    cli_domain_unlock(publication->domain);
    cli_override_offer(&requests.qos, publication->arguments);
    return requests;
}

static bora_representation choose_representation(const struct cli_publication *publication)
{
    const bora_type *type = &publication->type.descriptor;
    if (cli_flag(publication->arguments, "representation"))
        return BORA_XCDR1 + cli_choice(publication->arguments, "representation", 0);
    uint32_t accepted = gather_requests(publication).representations;
    if (type->xcdr2_only || accepted == BORA_REPRESENTS_XCDR2)
        return BORA_XCDR2;
    return accepted == BORA_REPRESENTS_XCDR1 || !type->representation ? BORA_XCDR1
                                                                      : type->representation;
}

bool cli_publication_choose_type(struct cli_publication *publication)
{
    bora_time deadline = bora_after(bora_now(), publication->timeout);
    if (!cli_domain_expect(publication->domain, publication->arguments, CLI_LISTEN_TIME))
        return false;
    struct bora_endpoint source;
    while (!(source = find_type_source(publication)).type_name && !publication->idl->model) {
        if (bora_reached(bora_now(), deadline)) {
            cli_fail("nobody is on '%s' to tell its type: give --idl", publication->topic_name);
            cli_note_absence(publication->domain, publication->arguments->operands[0], CLI_READERS);
            return false;
        }
        if (!cli_sleep(CLI_POLL_PERIOD))
            return false;
    }
    bool chosen = true;
    if (publication->idl->model) {
        chosen = cli_type_from_idl(&publication->type, publication->idl, source.type_name);
    } else {
        cli_type_by_name(&publication->type, &source);
        if (cli_type_learn(&publication->type, publication->domain, &source) < 0 && !cli_stopping())
            cli_note("%s", bora_last_error());
    }
    free(source.type_name);
    publication->representation = choose_representation(publication);
    return chosen && !cli_stopping();
}

/* The writer keeps all, so that no sample of a stream replaces another. It does not dispose on
 * deletion, since a value must outlast the command that set it. */
static bool make_writer(struct cli_publication *publication, bora_qos offer)
{
    const bora_type *type = &publication->type.descriptor;
    bora_writer_options options = {.qos = offer, .linger = BORA_NO_WAIT};
    options.qos.no_autodispose = true;
    options.qos.history = BORA_KEEP_ALL;
    if (!offer.durability_depth)
        options.qos.durability_depth = offer.durability && (!type->keyed || type->interpreter);
    /* A writer that is left to choose can also serve Fast DDS readers, which want XCDR1. */
    if (publication->representation != type->representation ||
        cli_flag(publication->arguments, "representation"))
        options.qos.representation = publication->representation;
    options.qos.partitions = publication->arguments->partitions;
    publication->qos = offer;
    bora_writer_delete(publication->writer);
    return bora_writer_create(publication->topic, &options, &publication->writer) == 0 ||
           !cli_fail("%s", bora_last_error());
}

/* Once the wait has timed out: says what did not match, and returns whether any reader did. */
static bool settle_for_matched(struct cli_publication *publication)
{
    uint32_t matched = bora_writer_match_status(publication->writer).matched;
    bora_writer_wait_matched(publication->writer, matched + 1, BORA_NO_WAIT);
    cli_note("%s%s", matched ? "" : "nothing was written: ", bora_last_error());
    return matched > 0;
}

bool cli_publication_open(struct cli_publication *publication)
{
    bora_time deadline = bora_after(bora_now(), publication->timeout), ready_at = BORA_NEVER;
    bool latches = cli_latches(publication->arguments);
    if (bora_topic_create(publication->domain->participant, publication->topic_name,
                          &publication->type.descriptor, NULL, &publication->topic) < 0)
        return !cli_fail("%s", bora_last_error());
    struct requests requests;
    do {
        requests = gather_requests(publication);
        if ((!publication->writer || !cli_is_same_offer(&requests.qos, &publication->qos)) &&
            !make_writer(publication, requests.qos))
            return false;
        uint32_t matched = bora_writer_match_status(publication->writer).matched;
        uint32_t possible = cli_count_possible_readers(publication->domain, publication->writer);
        if (latches && !possible)
            break;
        if (!matched || matched < possible)
            ready_at = BORA_NEVER;
        else if (bora_is_never(ready_at))
            ready_at = bora_after(bora_now(), CLI_LATE_MATCH_TIME);
        if (bora_is_never(ready_at) && bora_reached(bora_now(), deadline))
            return latches || settle_for_matched(publication);
    } while (bora_before(bora_now(), ready_at) && cli_sleep(CLI_POLL_PERIOD));
    cli_note_unmatched_readers(publication->domain, publication->writer);
    if (requests.outranked && requests.qos.ownership)
        cli_note("another exclusive writer is at least as strong, so readers may ignore these "
                 "samples; see --strength");
    return !cli_stopping();
}

/* The timestamp is the present, or readers would find a replay stale. */
static int write_change(bora_writer *writer, const struct cli_change *change)
{
    const struct cli_payload *payload = &change->payload;
    if (change->kind == BORA_SAMPLE_DATA)
        return bora_write_payload(writer, payload->bytes, payload->size, BORA_TIMESTAMP_NOW);
    bora_loan event = {.key = payload->bytes,
                       .key_size = payload->size,
                       .info = {.kind = change->kind, .source_time = BORA_TIMESTAMP_NOW}};
    memcpy(event.info.key_hash, change->key_hash, sizeof change->key_hash);
    int result = bora_write_event(writer, &event);
    /* A recording can start after an instance's last sample, and then there is nothing to undo. */
    return result == -ENOENT ? 0 : result;
}

bool cli_publication_write(struct cli_publication *publication, const struct cli_change *change)
{
    bora_time deadline = bora_after(bora_now(), publication->timeout);
    int result;
    do
        result = write_change(publication->writer, change);
    while (result == -ETIMEDOUT && bora_before(bora_now(), deadline) && !cli_stopping());
    if (result < 0)
        cli_fail("%s", bora_last_error());
    return result == 0;
}

bool cli_publication_finish(struct cli_publication *publication)
{
    return cli_await_delivery(publication->writer, bora_after(bora_now(), publication->timeout));
}

void cli_publication_free(struct cli_publication *publication)
{
    cli_type_free(&publication->type);
    free(publication->topic_name);
}
