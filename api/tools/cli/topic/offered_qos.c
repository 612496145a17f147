#include "api/tools/cli/topic/offered_qos.h"

#include "api/tools/cli/base/output.h"
#include "engine/base/util.h"

bool cli_latches(const struct cli_arguments *arguments)
{
    return cli_flag(arguments, "latch") ||
           cli_choice(arguments, "durability", BORA_VOLATILE) == BORA_TRANSIENT_LOCAL;
}

static bora_reliability reliability_of(const struct cli_arguments *arguments)
{
    return cli_choice(arguments, "reliability", 1) ? BORA_RELIABLE : BORA_BEST_EFFORT;
}

int cli_check_offer(const struct cli_arguments *arguments)
{
    if (cli_choice(arguments, "durability", BORA_VOLATILE) < BORA_TRANSIENT &&
        !cli_latches(arguments))
        return cli_flag(arguments, "depth") ? cli_misuse("--depth needs --latch or --durability")
                                            : EXIT_SUCCESS;
    if (cli_choice(arguments, "durability", BORA_TRANSIENT_LOCAL) == BORA_VOLATILE)
        return cli_misuse("--latch cannot be volatile");
    if (reliability_of(arguments) == BORA_BEST_EFFORT)
        return cli_misuse("a best-effort writer cannot latch");
    return EXIT_SUCCESS;
}

void cli_raise_offer(bora_qos *offer, const struct bora_endpoint_qos *request)
{
    offer->durability = (bora_durability)bora_max(offer->durability, request->durability);
    offer->access_scope = (bora_access_scope)bora_max(offer->access_scope, request->access_scope);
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

void cli_override_offer(bora_qos *offer, const struct cli_arguments *arguments)
{
    offer->reliability = reliability_of(arguments);
    offer->durability =
        cli_choice(arguments, "durability",
                   (unsigned)bora_max(offer->durability,
                                      cli_flag(arguments, "latch") ? BORA_TRANSIENT_LOCAL : 0));
    offer->durability_depth = (uint32_t)cli_number(arguments, "depth", 0);
    offer->deadline = cli_duration(arguments, "deadline", offer->deadline);
    offer->lifespan = cli_duration(arguments, "lifespan", 0);
    offer->liveliness = cli_choice(arguments, "liveliness", offer->liveliness);
    offer->liveliness_lease = cli_duration(arguments, "lease", offer->liveliness_lease);
    offer->ownership = cli_choice(arguments, "ownership", offer->ownership);
    offer->ownership_strength =
        offer->ownership ? (int32_t)cli_number(arguments, "strength", 0) : 0;
    if (cli_flag(arguments, "by-source-timestamp"))
        offer->destination_order = BORA_BY_SOURCE_TIMESTAMP;
    offer->coherent_access |= cli_flag(arguments, "coherent");
    offer->ordered_access |= cli_flag(arguments, "ordered");
    if (cli_flag(arguments, "coherent") || cli_flag(arguments, "ordered"))
        offer->access_scope = BORA_TOPIC_SCOPE;
}

bool cli_is_same_offer(const bora_qos *a, const bora_qos *b)
{
    return a->durability == b->durability && a->access_scope == b->access_scope &&
           a->coherent_access == b->coherent_access && a->ordered_access == b->ordered_access &&
           a->ownership == b->ownership && a->liveliness == b->liveliness &&
           a->destination_order == b->destination_order && a->deadline == b->deadline &&
           a->liveliness_lease == b->liveliness_lease;
}
