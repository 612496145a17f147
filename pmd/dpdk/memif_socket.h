/* The sockets of a memif port. memif sets a connection up with messages over a Unix socket, and
 * DPDK's driver unmaps the rings the moment that socket closes, even under a running burst. So the
 * driver is connected only to us, and we pass the peer's messages on: it hears of the peer's end
 * when we have stopped the queues. Frames never come this way. */
#pragma once

#include "pmd/os/error.h"

#include <stdbool.h>

/* Removes a socket file that nobody listens on. -EADDRINUSE if somebody does, -EEXIST for any other
 * kind of file. */
int bora_memif_clear(const char *path, struct bora_error *error);

/* Clears the path and listens there. Returns the descriptor. */
int bora_memif_listen(const char *path, struct bora_error *error);

/* Listens on a fresh abstract address, and writes its name without the leading NUL. */
int bora_memif_listen_privately(char name[static 8], struct bora_error *error);

/* These never block. They return a descriptor or a negative errno. */
int bora_memif_connect(const char *path);
int bora_memif_accept_from_self(int listener);

enum bora_memif_message {
    BORA_MEMIF_NOTHING,
    BORA_MEMIF_PASSED,
    BORA_MEMIF_CONNECTED, /* passed the message that ends the handshake */
    BORA_MEMIF_REFUSED,   /* that end has called the handshake off */
    BORA_MEMIF_CLOSED,
};

/* Passes one message on, with its descriptor, if one is waiting. */
enum bora_memif_message bora_memif_pass(int from, int to);

/* Tells the peer that the driver has refused it. */
void bora_memif_refuse(int peer);

/* Closes the connection to the driver, once the driver has let go of its end. */
void bora_memif_hang_up(int driver);
