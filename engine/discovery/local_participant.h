/* A participant of this engine: its UDP ports, its peers, and the state of each protocol that it
 * runs. */
#pragma once

#include "engine/discovery/address_change.h"
#include "engine/discovery/multicast_probe.h"
#include "engine/discovery/participant_message.h"
#include "engine/discovery/spdp.h"
#include "engine/discovery/type_lookup.h"

struct bora_local_participant {
    struct bora_discovery *discovery;
    struct bora_link link;
    uint32_t domain;
    unsigned index;
    bora_duration lease;
    bora_duration announcement_period; /* 0: chosen from the lease */
    bora_time opened_at;
    bool ignore_local;
    struct bora_origin metatraffic;
    uint16_t user_port;
    uint16_t worker_ports[BORA_MAX_QUEUES]; /* see bora_local_participant_port(); 0 if none */
    uint8_t user_data[BORA_MAX_ATTACHMENT];
    size_t user_data_size;
    struct bora_link peers;
    struct bora_trie peers_by_prefix;
    struct bora_trie ignored; /* see ignoring.h */
    size_t ignored_count;
    struct bora_link readerless; /* peers with no SEDP readers; see bora_builtin_reader_owner() */

    /* Each of these belongs to the module that declares its type. */
    struct bora_spdp spdp;
    struct bora_builtin_pair builtins[BORA_BUILTIN_PAIRS];
    struct bora_assertions assertions;
    struct bora_type_lookups type_lookups;
    struct bora_multicast_probing multicast_probing;
    struct bora_address_change address_change;
    struct bora_discovery_listener *listener; /* or NULL */
    bora_time round_trips_began;              /* peer_clock.c's */
};

struct bora_participant_config {
    uint32_t domain;
    bora_duration lease;
    bora_duration announcement_period; /* 0: chosen from the lease */
    bool ignore_local;
    const void *user_data;
    size_t user_data_size;
};

/* Takes the lowest free participant index and starts announcing. `local` must be zeroed. Fails with
 * -EADDRINUSE if no index is free, -ENOMEM, or the error of the port. */
int bora_local_participant_open(struct bora_local_participant *local,
                                struct bora_discovery *discovery,
                                const struct bora_participant_config *config,
                                struct bora_error *error);

/* Gives the GUID of a new endpoint or group. Its entity id is unique in the engine, so that it
 * alone finds a match. -ENOSPC once all have been used. */
int bora_local_participant_new_guid(struct bora_local_participant *local,
                                    enum bora_entity_kind kind, struct bora_rtps_guid *guid,
                                    struct bora_error *error);

/* The unicast UDP port of the endpoints that the worker `home` runs. Each worker gets a UDP port of
 * its own if the port can steer traffic by that. */
uint16_t bora_local_participant_port(struct bora_local_participant *local, unsigned home);

/* Says goodbye and deletes the proxies of its peers. Its endpoints must be closed already. */
void bora_local_participant_leave(struct bora_local_participant *local);

/* Unbinds the UDP ports. Call it once the goodbye has been sent from them. */
void bora_local_participant_free_ports(struct bora_local_participant *local);

/* Whether the prefix is that of a participant in this engine. */
bool bora_is_local_prefix(struct bora_discovery *discovery, const struct bora_prefix *prefix);
