/* Makes peers follow when this host's addresses change.
 *
 * The participant and its endpoints announce their new locators, which is all that a
 * BORA_PEER_IS_BORA needs. Others keep using the addresses that they first learnt, or the first of
 * several even if they cannot reach it. So such a peer that stays silent is sent a goodbye, and
 * then an announcement of the address that is nearest its own. */
#pragma once

#include "engine/discovery/discovery.h"

struct bora_address_change {
    struct bora_locators announced; /* for discovery's traffic */
    bora_time at;
    unsigned members; /* a bit for each port whose peers may have old addresses */
    bool pending;     /* new announcements are still to be made */
    struct bora_timer timer;
};

/* After the member has come up, perhaps with other addresses. The caller restarts announcements. */
void bora_address_change_check(struct bora_local_participant *local, unsigned member);

/* For all discovery traffic: notes a peer that knows where the participant is now. */
void bora_address_change_on_traffic(struct bora_local_participant *local,
                                    const struct bora_arrival *arrival);

/* For a peer that has just been heard through a member of the port for the first time. */
void bora_address_change_on_new_path(struct bora_proxy_participant *peer);

void bora_address_change_close(struct bora_local_participant *local);
