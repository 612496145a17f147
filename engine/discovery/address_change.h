/* What a participant does when a port's addresses change. Control only.
 *
 * It and its endpoints announce their new locators, which is all that Bora needs. Other stacks keep
 * sending discovery traffic to the addresses that they first learnt. So one that stays silent is
 * told goodbye, and learns of the participant afresh from the next announcement.
 *
 * Cyclone DDS also takes the first of several addresses, even one that it cannot reach. It is set
 * right in the same way, with an announcement of just the address that is nearest its own. */
#pragma once

#include "engine/discovery/endpoint.h"
#include "engine/match/arrival.h"

/* After the member has come up, perhaps with other addresses. The caller restarts announcements. */
void bora_address_change_check(struct bora_local_participant *local, unsigned member);

/* For all discovery traffic: notes a peer that knows where the participant is now. */
void bora_address_change_on_traffic(struct bora_local_participant *local,
                                    const struct bora_arrival *arrival);

/* For a peer that has just been heard through a member for the first time. */
void bora_address_change_on_new_path(struct bora_proxy_participant *peer);

void bora_address_change_close(struct bora_local_participant *local);
