/* What discovery needs of DDS-XTypes. To the engine, type information, requests and replies are
 * just bytes. */
#pragma once

#include "engine/base/list.h"
#include "engine/wire/guid.h"
#include "engine/wire/qos.h"
#include "engine/wire/vendor.h"

#define BORA_MAX_OWN_INFORMATION 160

struct bora_change;
struct bora_learnt_type;
struct bora_type_information;

/* Which peers type information is for: any, a BORA_PEER_REJECTS_RECURSION, or a
 * BORA_PEER_HAS_OLD_TYPE_OBJECTS. */
enum bora_dialect {
    BORA_STANDARD_DIALECT,
    BORA_NONRECURSIVE_DIALECT,
    BORA_OLD_OBJECTS_DIALECT,
};

/* What is known of an endpoint's type, beyond its name. */
struct bora_endpoint_type {
    const struct bora_type_system *system;
    const struct bora_type_information *own; /* a local one's, or NULL */
    uint32_t wchar_size;    /* on the wire; 0 if it has no wide characters, or does not say */
    uint32_t vendor_traits; /* of its stack */
    unsigned encoding;      /* of its stack; see bora_vendor */
    bool offers_xcdr1;      /* a writer's: to a BORA_PEER_PREFERS_XCDR1, whatever its QoS says */

    /* A proxy's. At most one of the last two is set, by a lookup. */
    struct bora_octets information;
    bool old_objects;
    struct bora_learnt_type *learnt;
    const char *failure;
};

/* A type that some of a participant's endpoints have. */
struct bora_own_type {
    const struct bora_type_information *information;
    struct bora_link link;
    struct bora_trie_node node;
    size_t endpoints;
};

/* The rules for comparing two types are these and the bits of bora_type_consistency. */
enum {
    BORA_SENT_AS_XCDR1 = 1 << 8, /* in which an inner type cannot grow */
    BORA_NO_INT8 = 1 << 9,       /* one side calls int8 char, and uint8 octet */
    /* One side checks no types, so a final type matches an appendable one if their bytes are the
     * same: in an enum, and in a struct or union that is sent as XCDR1 and has the same members. */
    BORA_BY_BYTES = 1 << 10,
};

enum bora_type_relation {
    BORA_TYPES_AGREE,
    BORA_TYPES_DIFFER,
    BORA_TYPES_UNLEARNT,  /* it takes a lookup to say */
    BORA_TYPES_UNCHECKED, /* there is no type information to compare */
};

struct bora_lookup_call {
    struct bora_rtps_guid requester;
    struct bora_rtps_guid server;
    uint64_t number;
    bool again; /* an earlier one went unanswered, so minimal objects will do too */
};

struct bora_learning {
    bool complete;
    const char *failure; /* a clause about the peer, as lasting as the learnt type; or NULL */
    size_t memory;
};

/* Makes the change that `ask` or `answer` gives, and returns its payload of `size` zeroed bytes.
 * Both are NULL if memory is short. */
uint8_t *bora_lookup_message_create(size_t size, struct bora_change **change);

struct bora_type_system {
    /* Writes a local type's TypeInformation. Returns its size, which is the same in every dialect,
     * or 0 if such peers are to be sent none. */
    size_t (*inform)(const struct bora_type_information *own, enum bora_dialect dialect,
                     uint8_t information[BORA_MAX_OWN_INFORMATION]);

    /* If the types differ or are unchecked, `why` gets a clause. A `capacity` of 0 is faster. */
    enum bora_type_relation (*relate)(const struct bora_endpoint_type *writer,
                                      const struct bora_endpoint_type *reader, unsigned rules,
                                      char *why, size_t capacity);

    /* The client. `begin` and `ask` give NULL if memory is short, and `learn` is true if the reply
     * had something new. */
    struct bora_learnt_type *(*begin)(const uint8_t *information, size_t size);
    void (*end)(struct bora_learnt_type *learnt);
    struct bora_change *(*ask)(struct bora_learnt_type *learnt,
                               const struct bora_lookup_call *call);
    bool (*learn)(struct bora_learnt_type *learnt, const uint8_t *reply, size_t size);
    struct bora_learning (*progress)(const struct bora_learnt_type *learnt);

    /* The server. False if the request is malformed; `reply` is NULL if none is due. */
    bool (*answer)(const uint8_t *request, size_t size, const struct bora_prefix *server,
                   struct bora_link *own_types, struct bora_change **reply);
};
