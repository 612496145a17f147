/* The owner's control path for its guests: accepting them, answering their requests, and cleaning
 * up after them. It never waits for a guest, and checks all that one sends. Control only. */
#pragma once

#include "pmd/share/owner_queue.h"
#include "pmd/share/protocol.h"

struct bora_guests {
    /* Set by the owner. */
    struct bora_port *port; /* whose queues are owner queues */
    struct bora_owner_shared *shared;
    struct bora_rendezvous rendezvous;
    struct bora_share_welcome welcome;
    uint16_t chunks; /* in each ring to a guest */
    int fd;          /* an epoll instance, readable when there is maintenance to do */
    int listener;    /* -1 at first */

    bora_time listen_at; /* when to take callers again after a failure, or BORA_NEVER */
    struct bora_error last_warning;
};

/* Takes the name that guests connect to. -EADDRINUSE if another port has it. */
int bora_guests_listen(struct bora_guests *guests, const char *share, struct bora_error *error);

/* Returns when to be called again. */
bora_time bora_guests_maintain(struct bora_guests *guests, bora_time now);

/* Once no queue is in use. */
void bora_guests_close(struct bora_guests *guests);
