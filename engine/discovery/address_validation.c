#include "engine/discovery/address_validation.h"

#include "engine/discovery/locator.h"
#include "engine/discovery/proxy_participant.h"

#define CREDIT_FACTOR 4
#define MOST_CREDIT 8192

bool bora_validation_make_room(struct bora_discovery *discovery)
{
    bool full = discovery->proxy_participant_count >= BORA_MAX_PROXY_PARTICIPANTS;
    if (!full && discovery->unvalidated_count < BORA_MAX_UNVALIDATED)
        return true;
    bora_count(discovery->context, BORA_COUNT_OVER_LIMIT);
    struct bora_proxy_participant *oldest =
        BORA_LIST_FIRST(&discovery->unvalidated, struct bora_proxy_participant, validation.link);
    if (oldest)
        bora_proxy_participant_delete(oldest);
    return oldest != NULL;
}

void bora_validation_begin(struct bora_proxy_participant *peer)
{
    struct bora_discovery *discovery = peer->local->discovery;
    bora_list_append(&discovery->unvalidated, &peer->validation.link);
    discovery->unvalidated_count++;
}

void bora_validation_forget(struct bora_proxy_participant *peer)
{
    peer->local->discovery->unvalidated_count -= bora_linked(&peer->validation.link);
    bora_unlink(&peer->validation.link);
}

void bora_validation_credit(struct bora_proxy_participant *peer, size_t size)
{
    if (bora_is_validated(peer))
        return;
    peer->validation.credit += (int64_t)(CREDIT_FACTOR * size);
    if (peer->validation.credit > MOST_CREDIT)
        peer->validation.credit = MOST_CREDIT;
    bora_path_try_next(peer);
}

void bora_validation_pass(struct bora_proxy_participant *peer)
{
    if (bora_is_validated(peer))
        return;
    peer->validation.held_back |= peer->validation.credit <= 0;
    peer->validation.credit = INT64_MAX;
    peer->warned = false;
    bora_keep_locators(peer->local->discovery->port, &peer->announced.metatraffic_unicast);
    bora_keep_locators(peer->local->discovery->port, &peer->announced.default_unicast);
    bora_validation_forget(peer);
    bora_lease_end_predecessor(peer);
    bora_path_confirm(peer);
    bora_builtins_resume_peer(peer);
    BORA_EACH_READERLESS(other, peer->local) {
        if (bora_address_equal(other->metatraffic, peer->metatraffic))
            bora_validation_pass(other);
    }
}
