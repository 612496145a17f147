/* The requests and replies of the type lookup service (XTypes 7.6.3.3). Any thread.
 *
 * Their unions have no annotation, which makes them appendable by the standard and final by some
 * IDL compilers. Both forms are read, and `delimited` chooses the first. */
#pragma once

#include "api/types/xtypes/identifier.h"

#define BORA_MAX_REQUESTED_TYPES 1024    /* ids past this many in a request are ignored */
#define BORA_MAX_REPLY_SIZE (192u << 10) /* objects that do not fit are left out */

struct bora_type_request {
    uint8_t requester[16]; /* the GUID of its writer */
    uint64_t number;
    uint8_t server[16]; /* the GUID of the participant that it is for; zero if it does not say */
    bool delimited;
    bool wants_dependencies; /* and not objects */
    size_t count;
    bora_type_id ids[BORA_MAX_REQUESTED_TYPES];
};

/* An object, with where its bytes are. */
struct bora_library_object {
    const bora_type_library *library;
    const bora_type_object *object;
};

/* These return the size, and write unless `payload` is NULL. A request is always for objects. */
size_t bora_type_request_encode(const struct bora_type_request *request, uint8_t *payload);
size_t bora_type_reply_encode(const struct bora_type_request *request,
                              const struct bora_library_object *answers, size_t count,
                              uint8_t *payload);

/* False if it is malformed, or asks for something else. */
bool bora_type_request_decode(const uint8_t *payload, size_t size,
                              struct bora_type_request *request);

struct bora_type_reply {
    bora_cdr_reader in;
    uint32_t left;
};

/* False unless it is a reply with objects. */
bool bora_type_reply_open(struct bora_type_reply *reply, const uint8_t *payload, size_t size);

/* Gives the next object, whose offset is into the payload. False at the end, or at a fault. */
bool bora_type_reply_next(struct bora_type_reply *reply, bora_type_object *object);
