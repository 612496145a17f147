#include "api/cli/topic/publication.h"

#include "api/cli/base/stop.h"
#include "api/cli/discovery/findings.h"
#include "api/dcps/entities.h"
#include "engine/discovery/compatibility.h"

/* For readers that are made only once the writer is seen, as bora echo's are; and for a best-effort
 * reader of another stack, which may acknowledge the writer before it has matched it. */
#define GREETING_TIME BORA_MS(250)

/* Readers in other partitions have no say: those exist to keep samples from where they do not
 * belong. */
static bool is_in_partition(const struct cli_publication *publication,
                            const struct bora_endpoint *endpoint)
{
    const char *const *name = publication->partitions;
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
static struct bora_endpoint find_example(struct cli_publication *publication)
{
    cli_domain_lock(publication->domain);
    free(publication->topic_name);
    publication->topic_name = cli_resolve_topic(publication->domain, publication->operand);
    struct bora_proxy_endpoint **all =
        cli_endpoints_named(publication->domain, publication->topic_name);
    const struct bora_endpoint *best = NULL;
    int best_rank = -1;
    for (struct bora_proxy_endpoint **at = all; *at; at++) {
        const struct bora_endpoint *endpoint = &(*at)->endpoint;
        int rank = 4 * is_in_partition(publication, endpoint) +
                   2 * (endpoint->type.information.size > 0) + !bora_is_writer(endpoint);
        best = rank > best_rank ? endpoint : best;
        best_rank = rank > best_rank ? rank : best_rank;
    }
    struct bora_endpoint example = best ? cli_copy_endpoint(best) : (struct bora_endpoint){0};
    cli_domain_unlock(publication->domain);
    free(all);
    return example;
}

static void raise_to(bora_qos *offer, const struct bora_endpoint_qos *request)
{
    offer->durability = request->durability ? BORA_TRANSIENT_LOCAL : offer->durability;
    offer->access_scope = request->access_scope ? BORA_TOPIC_SCOPE : offer->access_scope;
    offer->coherent_access |= request->coherent_access;
    offer->ordered_access |= request->ordered_access;
    offer->ownership = request->ownership ? BORA_EXCLUSIVE : offer->ownership;
    offer->liveliness = (bora_liveliness)bora_max(offer->liveliness, request->liveliness);
    offer->destination_order =
        request->destination_order ? BORA_BY_SOURCE_TIMESTAMP : offer->destination_order;
    if (request->deadline < (offer->deadline ? offer->deadline : BORA_INFINITE))
        offer->deadline = request->deadline;
    if (request->liveliness_lease <
        (offer->liveliness_lease ? offer->liveliness_lease : BORA_INFINITE))
        offer->liveliness_lease = request->liveliness_lease;
}

struct demands {
    bora_qos qos;             /* the least that meets them all */
    uint32_t representations; /* that they all accept */
    bool outranked;           /* by an exclusive writer */
};

static struct demands gather_demands(const struct cli_publication *publication)
{
    struct demands demands = {.representations = BORA_REPRESENTS_XCDR1 | BORA_REPRESENTS_XCDR2};
    cli_domain_lock(publication->domain);
    struct bora_proxy_endpoint **all =
        cli_endpoints_named(publication->domain, publication->topic_name);
    for (struct bora_proxy_endpoint **at = all; *at; at++) {
        const struct bora_endpoint *endpoint = &(*at)->endpoint;
        if (!is_in_partition(publication, endpoint))
            continue;
        if (bora_is_writer(endpoint)) {
            demands.outranked |=
                endpoint->qos.ownership && endpoint->qos.strength >= publication->strength;
        } else {
            raise_to(&demands.qos, &endpoint->qos);
            demands.representations &= endpoint->qos.representations;
        }
    }
    cli_domain_unlock(publication->domain);
    free(all);
    return demands;
}

static bora_representation choose_representation(const struct cli_publication *publication)
{
    const bora_type *type = &publication->type.descriptor;
    uint32_t accepted = gather_demands(publication).representations;
    if (type->xcdr2_only || accepted == BORA_REPRESENTS_XCDR2)
        return BORA_XCDR2;
    return accepted == BORA_REPRESENTS_XCDR1 || !type->representation ? BORA_XCDR1
                                                                      : type->representation;
}

bool cli_publication_choose_type(struct cli_publication *publication)
{
    int64_t deadline = cli_now() + publication->timeout;
    if (!cli_domain_settle(publication->domain, CLI_LISTEN_TIME))
        return false;
    struct bora_endpoint example;
    while (!(example = find_example(publication)).type_name && !publication->idl->model) {
        if (cli_now() >= deadline) {
            cli_fail("nobody is on '%s' to tell its type: give --idl", publication->topic_name);
            cli_note_absence(publication->domain, publication->operand, CLI_READERS);
            return false;
        }
        if (!cli_sleep(CLI_POLL_PERIOD))
            return false;
    }
    bool chosen = true;
    if (publication->idl->model) {
        chosen = cli_type_from_idl(&publication->type, publication->idl, example.type_name);
    } else {
        cli_type_by_name(&publication->type, &example);
        if (cli_type_learn(&publication->type, publication->domain, &example) < 0 &&
            !cli_stopping())
            cli_note("%s", bora_last_error());
    }
    free(example.type_name);
    publication->representation = choose_representation(publication);
    return chosen && !cli_stopping();
}

static bool is_same_offer(const bora_qos *a, const bora_qos *b)
{
    return a->durability == b->durability && a->access_scope == b->access_scope &&
           a->coherent_access == b->coherent_access && a->ordered_access == b->ordered_access &&
           a->ownership == b->ownership && a->liveliness == b->liveliness &&
           a->destination_order == b->destination_order && a->deadline == b->deadline &&
           a->liveliness_lease == b->liveliness_lease;
}

/* It keeps all, so that no sample of a stream replaces another. */
static bool make_writer(struct cli_publication *publication, bora_qos offer)
{
    const bora_type *type = &publication->type.descriptor;
    bora_writer_options options = {.qos = offer, .linger = BORA_NO_WAIT};
    options.qos.reliability = BORA_RELIABLE;
    options.qos.history = BORA_KEEP_ALL;
    options.qos.durability_depth = offer.durability && (!type->keyed || type->interpreter);
    options.qos.representation = publication->representation;
    options.qos.partitions = publication->partitions;
    options.qos.ownership_strength = offer.ownership ? publication->strength : 0;
    publication->qos = offer;
    bora_writer_delete(publication->writer);
    if (bora_writer_create(publication->topic, &options, &publication->writer) == 0)
        return true;
    cli_fail("%s", bora_last_error());
    return false;
}

/* Readers that match the writer, or may once their types are known. */
static uint32_t count_prospects(const struct cli_publication *publication)
{
    const struct bora_dcps_writer *writer = bora_entity_of(publication->writer);
    uint32_t count = 0;
    cli_domain_lock(publication->domain);
    struct bora_proxy_endpoint **all =
        cli_endpoints_named(publication->domain, publication->topic_name);
    for (struct bora_proxy_endpoint **at = all; *at; at++) {
        if (bora_is_writer(&(*at)->endpoint))
            continue;
        enum bora_verdict verdict =
            bora_judge(&writer->core.endpoint.local.endpoint, &(*at)->endpoint);
        count += verdict == BORA_COMPATIBLE || verdict == BORA_TYPE_AWAITED;
    }
    cli_domain_unlock(publication->domain);
    free(all);
    return count;
}

/* At the end of the wait. Some readers are better than none. */
static bool settle_for_matched(struct cli_publication *publication)
{
    uint32_t matched = bora_writer_match_status(publication->writer).matched;
    bora_writer_wait_matched(publication->writer, matched + 1, BORA_NO_WAIT);
    cli_note("%s%s", matched ? "" : "nothing was written: ", bora_last_error());
    return matched > 0;
}

bool cli_publication_open(struct cli_publication *publication)
{
    int64_t deadline = cli_now() + publication->timeout, ready_at = BORA_FOREVER;
    if (bora_topic_create(publication->domain->participant, publication->topic_name,
                          &publication->type.descriptor, NULL, &publication->topic) < 0) {
        cli_fail("%s", bora_last_error());
        return false;
    }
    struct demands demands;
    do {
        demands = gather_demands(publication);
        if ((!publication->writer || !is_same_offer(&demands.qos, &publication->qos)) &&
            !make_writer(publication, demands.qos))
            return false;
        uint32_t matched = bora_writer_match_status(publication->writer).matched;
        if (!matched || matched < count_prospects(publication))
            ready_at = BORA_FOREVER;
        else if (ready_at == BORA_FOREVER)
            ready_at = cli_now() + GREETING_TIME;
        if (ready_at == BORA_FOREVER && cli_now() >= deadline)
            return settle_for_matched(publication);
    } while (cli_now() < ready_at && cli_sleep(CLI_POLL_PERIOD));
    if (demands.outranked && demands.qos.ownership)
        cli_note("another exclusive writer is at least as strong, so readers may ignore these "
                 "samples; see --strength");
    return !cli_stopping();
}

bool cli_publication_write(struct cli_publication *publication, const void *payload, size_t size)
{
    int64_t deadline = cli_now() + publication->timeout;
    int result;
    do
        result = bora_write_payload(publication->writer, payload, size, BORA_TIMESTAMP_NOW);
    while (result == -ETIMEDOUT && cli_now() < deadline && !cli_stopping());
    if (result < 0)
        cli_fail("%s", bora_last_error());
    return result == 0;
}

bool cli_publication_finish(struct cli_publication *publication)
{
    int64_t deadline = cli_now() + publication->timeout;
    int result;
    do
        result = bora_writer_wait_acknowledged(publication->writer, BORA_MS(250));
    while (result == -ETIMEDOUT && cli_now() < deadline && !cli_stopping());
    if (result < 0)
        cli_fail("not all was delivered: %s", bora_last_error());
    return result == 0;
}

void cli_publication_free(struct cli_publication *publication)
{
    cli_type_free(&publication->type);
    free(publication->topic_name);
}
