/* Keeps the shm port linked to every other at its rendezvous. Each listens on the lowest free one
 * of a fixed set of names and then connects to all the rest, so of any two, at least one finds the
 * other. Control only. */
#pragma once

#include "pmd/shm/queue.h"
#include "pmd/shm/rendezvous.h"

struct bora_neighbours {
    /* Set by the owner. */
    struct bora_port *port; /* whose queues are shm queues */
    struct bora_shm_shared *shared;
    struct bora_rendezvous rendezvous;
    struct bora_shm_offer own; /* all but `name` */
    int fd;                    /* an epoll instance, readable when maintain() has work */

    struct bora_neighbour *all;      /* up or not */
    int listener;                    /* -1 until it has a name */
    struct bora_neighbour *departed; /* no longer linked, while either holds the other's buffers */
    bora_time trim_at;
    uint32_t admitted;
    bora_time search_at; /* 0 at first */
    bora_duration search_delay;
    struct bora_error last_warning;
};

/* Returns when to be called again. */
bora_time bora_neighbours_maintain(struct bora_neighbours *neighbours, bora_time now);

/* Once no queue is in use. */
void bora_neighbours_close(struct bora_neighbours *neighbours);
