/* The participant discovery protocol (RTPS 2.5, 8.5.3). Control only. */
#pragma once

#include "engine/discovery/endpoint.h"
#include "engine/match/arrival.h"

/* Builds the participant's announcement, or a new one. False, with nothing changed, if memory is
 * short. */
bool bora_spdp_describe(struct bora_local_participant *local, const void *user_data, size_t size);

/* Announces at once, and then in quick succession, as a participant that has just started. */
void bora_spdp_restart(struct bora_local_participant *local);

/* Announces to a process that a neighbourly port has just come to reach. */
void bora_spdp_announce_to_neighbour(struct bora_local_participant *local,
                                     struct bora_address neighbour);

/* Says goodbye. */
void bora_spdp_close(struct bora_local_participant *local);

/* Ignores the participant's announcements for a while. */
void bora_spdp_note_departure(struct bora_local_participant *local,
                              const struct bora_prefix *prefix);

void bora_spdp_receive(struct bora_local_participant *local, const struct bora_arrival *arrival,
                       const struct bora_submessage *submessage);

/* Says goodbye to one peer, so that it forgets the participant. Announcements stop until that has
 * been described again, and they are restarted. */
void bora_spdp_send_goodbye_to(struct bora_proxy_participant *peer);

/* Sends one peer an announcement that lists only one IPv4 address. */
void bora_spdp_send_one_address_to(struct bora_proxy_participant *peer, uint32_t own_ip);
