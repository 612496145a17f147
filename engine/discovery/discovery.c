#include "engine/discovery/discovery.h"

#include "engine/discovery/local_participant.h"
#include "engine/discovery/locator.h"
#include "engine/discovery/path.h"
#include "engine/discovery/peer_clock.h"

void bora_discovery_init(struct bora_discovery *discovery)
{
    bora_list_init(&discovery->participants);
    bora_list_init(&discovery->topics);
    bora_list_init(&discovery->publishers);
    bora_list_init(&discovery->unvalidated);
    discovery->topics_by_name.seed = bora_random(&discovery->random);
}

/* The UDP port is all that tells one domain's traffic from another's. */
static bool is_addressed(const struct bora_local_participant *local,
                         const struct bora_arrival *arrival)
{
    uint16_t port = arrival->to.port;
    return bora_arrival_is_for(arrival, &local->metatraffic.prefix) &&
           (port == local->metatraffic.port || port == local->user_port ||
            port == bora_group_address(local->domain, BORA_METATRAFFIC).port ||
            port == bora_group_address(local->domain, BORA_USER_TRAFFIC).port);
}

void bora_discovery_receive(struct bora_discovery *discovery, const struct bora_arrival *arrival,
                            const struct bora_submessage *submessage)
{
    bool used = false;
    BORA_LIST_EACH(struct bora_local_participant, local, &discovery->participants, link) {
        if (!is_addressed(local, arrival))
            continue;
        bora_address_change_on_traffic(local, arrival);
        if (submessage->writer == BORA_ENTITY_CLOCK_WRITER) {
            used |= bora_peer_clock_receive(local, arrival, submessage);
        } else if (submessage->writer != BORA_ENTITY_SPDP_WRITER) {
            used |= bora_builtins_receive(local, arrival, submessage);
        } else {
            bora_spdp_receive(local, arrival, submessage);
            used = true;
        }
    }
    if (!used)
        bora_count(discovery->context, BORA_COUNT_UNMATCHED);
}

void bora_discovery_links_changed(struct bora_discovery *discovery)
{
    BORA_LIST_EACH(struct bora_local_participant, local, &discovery->participants, link) {
        bora_paths_review(local);
        bora_spdp_restart(local);
    }
}
