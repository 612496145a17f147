/* The Simple Participant Discovery Protocol (RTPS 2.5, 8.5.3). spdp_send.c announces a local
 * participant, and spdp_receive.c acts on the announcements of others. A "goodbye" is the sample
 * that disposes a participant. */
#pragma once

#include "engine/discovery/discovery.h"

#define BORA_ANNOUNCEMENTS_PER_LEASE 5

struct bora_departure {
    struct bora_prefix prefix;
    bora_time remembered_until;
};

struct bora_spdp {
    struct bora_timer timer;
    bora_duration delay; /* until the next announcement; it doubles up to the period */
    unsigned round;
    struct bora_change *announcement;
    struct bora_change *goodbye;
    /* Peers that just left, so that an announcement which a goodbye overtook is ignored. */
    struct bora_departure departures[16];
    unsigned departure_count;
    struct bora_sample *partial[8]; /* being reassembled; few, as anyone may send fragments */
};

/* Builds or rebuilds the announcement. False, with nothing changed, if memory is short. */
bool bora_spdp_describe(struct bora_local_participant *local, const void *user_data, size_t size);

/* Announces at once, and then in quick succession, as a participant that has just started. */
void bora_spdp_restart(struct bora_local_participant *local);

/* Announces to a process that shared memory has just connected. */
void bora_spdp_announce_to_neighbour(struct bora_local_participant *local,
                                     struct bora_address neighbour);

/* Says goodbye. */
void bora_spdp_close(struct bora_local_participant *local);

/* Ignores the participant's announcements for a while. */
void bora_spdp_note_departure(struct bora_local_participant *local,
                              const struct bora_prefix *prefix);

void bora_spdp_receive(struct bora_local_participant *local, const struct bora_arrival *arrival,
                       const struct bora_submessage *submessage);

/* Makes one peer forget the participant. Announcements stop until bora_spdp_restart(). If the
 * peer must discover the participant again, call bora_spdp_describe() before that. */
void bora_spdp_send_goodbye_to(struct bora_proxy_participant *peer);

/* Sends one peer an announcement that lists only one IPv4 address. */
void bora_spdp_send_one_address_to(struct bora_proxy_participant *peer, uint32_t own_ip);

/* Announces to one peer through one member of the port. `is_new` if it was never heard there. */
void bora_spdp_announce_to_peer(struct bora_proxy_participant *peer, unsigned member, bool is_new);

void bora_spdp_drop_fragments(struct bora_local_participant *local);
