/* Says what is wrong with the path to a peer, when no other address, port or size can mend it. */
#pragma once

#include "engine/discovery/proxy_participant.h"

enum bora_path_fault {
    BORA_PATH_SOUND,
    BORA_PATH_NO_ROUTE,   /* it lists no address that a port can reach */
    BORA_PATH_UNANSWERED, /* it has never answered, at any address */
    BORA_PATH_ONE_WAY,    /* it is still heard, but no longer answers at any address */
    BORA_PATH_TOO_NARROW, /* it answers small datagrams, but not those of the base size */
};

/* Gives the fault, and unless there is none a clause that names the peer and explains it. */
enum bora_path_fault bora_path_fault_describe(struct bora_proxy_participant *peer, char *text,
                                              size_t capacity);

/* Whether probes have yet to show if a validated peer's path carries enough. */
bool bora_path_is_unproven(struct bora_proxy_participant *peer);

/* Logs a fault once for as long as it lasts. An engine logs at most one such warning a second. */
void bora_path_fault_warn(struct bora_proxy_participant *peer);
