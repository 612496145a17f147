/* Discovery, as the rest of the engine uses it. Control only. */
#pragma once

#include "engine/discovery/endpoint.h"
#include "engine/match/arrival.h"

/* After the owner has set its fields. */
void bora_discovery_init(struct bora_discovery *discovery);

/* Whether a worker should pass this writer's conversation to control. */
static inline bool bora_is_discovery_writer(uint32_t entity)
{
    return entity == BORA_ENTITY_SPDP_WRITER || entity == BORA_ENTITY_PUBLICATIONS_WRITER ||
           entity == BORA_ENTITY_SUBSCRIPTIONS_WRITER || entity == BORA_ENTITY_MESSAGES_WRITER ||
           entity == BORA_ENTITY_TYPE_REQUESTS_WRITER ||
           entity == BORA_ENTITY_TYPE_REPLIES_WRITER || entity == BORA_ENTITY_CLOCK_WRITER;
}

void bora_discovery_receive(struct bora_discovery *discovery, const struct bora_arrival *arrival,
                            const struct bora_submessage *submessage);

/* Has every participant announce itself again. */
void bora_discovery_links_changed(struct bora_discovery *discovery);

struct bora_participant_config {
    uint32_t domain;
    bora_duration lease;
    bool ignore_local;
    const void *user_data;
    size_t user_data_size;
};

/* Takes the lowest free participant index and starts announcing. `local` must be zeroed. */
int bora_local_participant_open(struct bora_local_participant *local,
                                struct bora_discovery *discovery,
                                const struct bora_participant_config *config,
                                struct bora_error *error);

/* The unicast UDP port for endpoints at home on that worker. It is the worker's own if the port
 * can sort by it. */
uint16_t bora_local_participant_port(struct bora_local_participant *local, unsigned home);

/* Once it has no endpoints: says goodbye and forgets its peers. */
void bora_local_participant_leave(struct bora_local_participant *local);

/* Once the goodbye has been sent from them. */
void bora_local_participant_free_ports(struct bora_local_participant *local);
