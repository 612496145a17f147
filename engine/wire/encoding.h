/* The ways in which stacks serialise one and the same value, and what converts between them. */
#pragma once

#include "engine/base/trie.h"

/* An encoding is a set of these. Where it says nothing, it is as the local type was compiled. */
enum bora_encoding {
    /* At most one. They are the numbers of bora_representation. */
    BORA_ENCODING_XCDR1 = 1,
    BORA_ENCODING_XCDR2 = 2,

    /* CDR from before XTypes, which calls itself XCDR1: no member is optional or has a header,
     * every enum takes 4 bytes, and each field of a bitset is a number of its own. */
    BORA_ENCODING_CLASSIC = 1 << 2,
    /* In XCDR2, an array or sequence of enums or bitmasks is not prefixed with its size. */
    BORA_ENCODING_BARE_ENUMS = 1 << 3,

    /* Wide characters; at most one. */
    BORA_WIDE_STANDARD = 1 << 4,   /* UTF-16, and a length counts bytes */
    BORA_WIDE_FAST_CDR_2 = 1 << 5, /* UTF-16, and a length counts code units */
    BORA_WIDE_FAST_CDR_1 = 1 << 6, /* UTF-32, and a length counts characters */
    BORA_WIDE_ROS = 1 << 7,        /* UTF-16 with 4 bytes to a code unit, which a length counts */

    /* Key hashes depart from the standard's, as vendor.c says. The next two say how. */
    BORA_HASH_FAST_DDS = 1 << 8,
    BORA_HASH_XCDR1 = 1 << 9,     /* of XCDR1, with the members in order of declaration */
    BORA_HASH_DIGESTED = 1 << 10, /* an MD5, even of a short key */
    /* A writer's hashes may be other than the standard's in any way, and are to be remembered. */
    BORA_HASH_UNTRUSTED = 1 << 11,

    /* A writer passes on samples of Fast DDS with their type, which is to be judged as Fast DDS's.
     */
    BORA_TYPE_OF_FAST_DDS = 1 << 12,
};

#define BORA_ENCODING_VERSIONS (BORA_ENCODING_XCDR1 | BORA_ENCODING_XCDR2)
#define BORA_WIDE_FORMS \
    (BORA_WIDE_STANDARD | BORA_WIDE_FAST_CDR_2 | BORA_WIDE_FAST_CDR_1 | BORA_WIDE_ROS)
#define BORA_HASH_FORMS (BORA_HASH_FAST_DDS | BORA_HASH_XCDR1 | BORA_HASH_DIGESTED)
/* All that makes a payload other than the local type's. */
#define BORA_PAYLOAD_FORMS (BORA_ENCODING_CLASSIC | BORA_ENCODING_BARE_ENUMS | BORA_WIDE_FORMS)

/* By a payload's encapsulation header, which must be there. */
static inline enum bora_encoding bora_version_of(const uint8_t *payload)
{
    return payload[1] < 6 ? BORA_ENCODING_XCDR1 : BORA_ENCODING_XCDR2;
}

struct bora_conversion {
    const uint8_t *payload; /* from anyone */
    size_t size;
    bool key_only;
    unsigned from; /* the payload's own header gives its version */
    unsigned to;
};

struct bora_endpoint_type;

/* Gives the size of a key's flat form, or 0 if it has none, and writes that if it fits. */
struct bora_key_flattener {
    size_t (*flatten)(const void *type, const void *key, size_t size, void *flat, size_t capacity);
    const void *type;
};

/* One for each local type whose members are known. It outlives the endpoints that use it. */
struct bora_converter {
    /* Control. The part of a peer's encoding that makes a difference to this type, or -ENOMEM. The
     * rest may be called only after this has succeeded. */
    int (*narrow)(struct bora_converter *converter, unsigned encoding,
                  const struct bora_endpoint_type *peer);

    /* Workers. The size of the result, a multiple of 4; or 0 if the payload is no value of the
     * type, or its value has no such form. */
    size_t (*measure)(const struct bora_converter *converter,
                      const struct bora_conversion *conversion);
    void (*convert)(const struct bora_converter *converter,
                    const struct bora_conversion *conversion, void *result, size_t size);
    /* Replaces the standard hash of a local payload's key with the one that `to` calls for. */
    void (*rehash)(const struct bora_converter *converter, const struct bora_conversion *conversion,
                   struct bora_key *hash);
    struct bora_key_flattener flattener;
};
