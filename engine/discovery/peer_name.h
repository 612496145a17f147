/* How messages name a peer, so that a person can find it. */
#pragma once

#include "engine/discovery/proxy_endpoint.h"

struct bora_name {
    char text[256];
};

/* Such as "Cyclone DDS", or "vendor 01.7f". */
struct bora_name bora_name_vendor(const struct bora_proxy_participant *peer);

/* Such as "controller[712] on robot at 192.0.2.1, Bora", less what is not known. The peer chose
 * these names, so they may hold any bytes. */
struct bora_name bora_name_program(const struct bora_proxy_participant *peer);

/* The GUID of a participant or an endpoint, followed by its program in brackets if `local` still
 * knows that. It is all printable. With control's lock. */
struct bora_name bora_name_peer(struct bora_local_participant *local,
                                const struct bora_rtps_guid *guid);

/* The same for a peer's participant, or one of its entities, without looking it up. */
struct bora_name bora_name_proxy(const struct bora_proxy_participant *peer, uint32_t entity);

/* The GUID alone. It needs no lock. */
struct bora_name bora_name_guid(const struct bora_rtps_guid *guid);
