/* A guest's connection to one owner, from connecting to hanging up. No step waits. Control only. */
#pragma once

#include "pmd/port/spec.h"
#include "pmd/share/protocol.h"
#include "pmd/shm/link.h"

struct bora_connection {
    /* Set by the guest. */
    char share[BORA_SPEC_MAX_SHARE + 1];
    struct bora_rendezvous rendezvous;
    unsigned queue_count;
    int fd; /* an epoll instance, readable when the owner has said something */

    bool connected;
    bool up;
    int requests;                      /* -1 until the welcome has come */
    struct bora_share_welcome welcome; /* once it has */
    struct bora_shm_link link;
};

/* Takes what steps it can towards `up`. After a negative errno it must be closed, and can then be
 * tried again: -ECONNREFUSED means that there is no owner. */
int bora_connection_proceed(struct bora_connection *connection, struct bora_error *error);

/* Once no queue can be using the link. Harmless if nothing is open. */
void bora_connection_close(struct bora_connection *connection);

/* These are for one that is up. A request that cannot be sent shows as a hang-up. */

void bora_connection_send(const struct bora_connection *connection,
                          struct bora_share_request request);

/* 1 for a status, 0 for none yet, -ECONNRESET if the owner has gone. */
int bora_connection_receive(const struct bora_connection *connection,
                            struct bora_share_status *status);
