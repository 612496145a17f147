/* What a participant does when a port's addresses change. Control only.
 *
 * It and its endpoints announce their new locators, which is all that Bora needs. Other stacks keep
 * sending discovery traffic to the addresses that they first learnt. So one that stays silent is
 * told goodbye, and learns of the participant afresh from the next announcement. */
#pragma once

#include "engine/discovery/entities.h"
#include "engine/match/arrival.h"

/* After the member has come up, perhaps with other addresses. The caller restarts announcements. */
void bora_move_if_readdressed(struct bora_local_participant *local, unsigned member);

/* For all discovery traffic: notes a peer that knows where the participant is now. */
void bora_move_hear(struct bora_local_participant *local, const struct bora_arrival *arrival);

void bora_move_close(struct bora_local_participant *local);
