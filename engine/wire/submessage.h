/* The RTPS submessages that address an endpoint, as checked structs (RTPS 2.5, 8.3.8 and 9.4.5). */
#pragma once

#include "engine/wire/group_info.h"
#include "engine/wire/guid.h"
#include "engine/wire/number_set.h"
#include "engine/wire/sample_identity.h"
#include "engine/wire/vendor.h"

#define BORA_VERSION_MAJOR 2
#define BORA_VERSION_MINOR 3

#define BORA_HEADER_SIZE 20
#define BORA_LOCATOR_SIZE 24
#define BORA_ENCAPSULATION_SIZE 4
#define BORA_SUBMESSAGE_HEADER_SIZE 4

/* Far beyond any writer's life, and low enough that sums cannot overflow. */
#define BORA_MAX_SEQUENCE (UINT64_C(1) << 62)

enum bora_submessage_kind {
    BORA_PAD = 0x01,
    BORA_ACKNACK = 0x06,
    BORA_HEARTBEAT = 0x07,
    BORA_GAP = 0x08,
    BORA_INFO_TS = 0x09,
    BORA_INFO_SRC = 0x0c,
    BORA_INFO_REPLY_IP4 = 0x0d,
    BORA_INFO_DST = 0x0e,
    BORA_INFO_REPLY = 0x0f,
    BORA_NACK_FRAG = 0x12,
    BORA_HEARTBEAT_FRAG = 0x13,
    BORA_DATA = 0x15,
    BORA_DATA_FRAG = 0x16,
};

enum {
    BORA_FLAG_LITTLE_ENDIAN = 0x01,
    BORA_FLAG_FINAL = 0x02,      /* HEARTBEAT, ACKNACK: no reply is needed */
    BORA_FLAG_INVALIDATE = 0x02, /* INFO_TS */
    BORA_FLAG_MULTICAST = 0x02,  /* INFO_REPLY, INFO_REPLY_IP4 */
    BORA_FLAG_INLINE_QOS = 0x02, /* DATA, DATA_FRAG */
    BORA_FLAG_DATA = 0x04,
    BORA_FLAG_LIVELINESS = 0x04, /* HEARTBEAT */
    BORA_FLAG_KEY = 0x08,
    BORA_FLAG_HEARTBEAT_GROUP_INFO = 0x08,
    BORA_FLAG_GAP_GROUP_INFO = 0x02,
    BORA_FLAG_FRAGMENT_KEY = 0x04,
    BORA_FLAG_EXTERNAL_PAYLOAD = 0x80, /* DATA; Bora's own, and only through shared memory */
};

/* What a sample is. The first two are PID_STATUS_INFO's bits, and sample_identity.h has more. */
enum {
    BORA_DISPOSED = 0x01,
    BORA_UNREGISTERED = 0x02,
    BORA_HAS_KEY_HASH = 0x04,
    BORA_KEY_ONLY = 0x08,       /* the payload is a serialised key */
    BORA_NOT_UNDERSTOOD = 0x10, /* its inline QoS demands something that Bora does not know */
    BORA_IN_SET = 0x20,         /* it is part of a coherent set */
    BORA_ENDS_SET = 0x40, /* it only says that the set is over; the parser gives it in a group */
    /* A change's key is followed by a 4-byte size and the form for a BORA_PEER_FLATTENS_KEYS. */
    BORA_HAS_FLAT_KEY = 0x80,
    /* For each of these, in this order, a change's payload is followed by a variant of the same
     * size. It is sent instead to a peer with the trait that is named. */
    BORA_VARIANT_NO_TYPE_INFORMATION = 0x100, /* BORA_PEER_REJECTS_RECURSION */
    BORA_VARIANT_OLD_OBJECTS = 0x200,         /* BORA_PEER_HAS_OLD_TYPE_OBJECTS */
    BORA_VARIANT_XCDR1 = 0x400,               /* BORA_PEER_PREFERS_XCDR1 */
    BORA_IN_GROUP = 0x800,                    /* it has a bora_group_info */
    BORA_LOANED = 0x1000,                     /* only a change has it: see change_slab.h */
    BORA_HAS_WRITE_TIME = 0x2000, /* its source timestamp does not say when it was written */
    /* These three are a received sample's. */
    BORA_RESENT = 0x20000,           /* it was known to have been sent before it came */
    BORA_DATED = 0x40000,            /* its write time is on this host's clock */
    BORA_STORED = 0x1000000,         /* a durability service has sent it */
    BORA_EXTERNAL_PAYLOAD = 0x10000, /* a DATA's payload came by reference, with its datagram */
};
#define BORA_NOT_ALIVE (BORA_DISPOSED | BORA_UNREGISTERED)
#define BORA_VARIANTS \
    (BORA_VARIANT_NO_TYPE_INFORMATION | BORA_VARIANT_OLD_OBJECTS | BORA_VARIANT_XCDR1)

/* How many payloads come before one variant. */
static inline size_t bora_variant_index(uint32_t traits, uint32_t variant)
{
    return 1 + (size_t)__builtin_popcount(traits & BORA_VARIANTS & (variant - 1));
}

/* DATA, and DATA_FRAG. */
struct bora_data {
    uint64_t sequence;
    const uint8_t *payload; /* inside the datagram */
    uint32_t size;          /* for DATA_FRAG, exactly the bytes of its fragments */
    uint32_t traits;
    struct bora_key key_hash;
    uint64_t coherent_set; /* with BORA_IN_SET: the sequence number of the set's first sample */

    uint32_t first_fragment; /* from 1 */
    uint32_t fragment_size;
    uint32_t sample_size;

    bora_steady_time write_time; /* with BORA_HAS_WRITE_TIME: on its writer's steady clock */
    struct bora_identity_bytes identities;
    struct bora_group_info group; /* with BORA_IN_GROUP */
};

struct bora_heartbeat {
    uint64_t first;
    uint64_t last;
    uint32_t count;
    bool final;
    bool liveliness; /* the writer asserts it */
    struct bora_heartbeat_group_info group;
};

struct bora_heartbeat_frag {
    uint64_t sequence;
    uint32_t last_fragment;
    uint32_t count;
};

struct bora_acknack {
    struct bora_number_set missing; /* all below its base have arrived */
    uint32_t count;
    bool final;
};

struct bora_nack_frag {
    uint64_t sequence;
    struct bora_number_set missing;
    uint32_t count;
};

struct bora_gap {
    uint64_t first; /* from here to just below the set's base, and the set's members */
    struct bora_number_set set;
    struct bora_gap_group_info group; /* only sent: the next change or heartbeat says more */
};

struct bora_submessage {
    enum bora_submessage_kind kind;
    uint32_t reader; /* entity ids */
    uint32_t writer;
    union {
        struct bora_data data;
        struct bora_heartbeat heartbeat;
        struct bora_heartbeat_frag heartbeat_frag;
        struct bora_acknack acknack;
        struct bora_nack_frag nack_frag;
        struct bora_gap gap;
    };
};

static inline bool bora_sent_by_reader(const struct bora_submessage *submessage)
{
    return submessage->kind == BORA_ACKNACK || submessage->kind == BORA_NACK_FRAG;
}

static inline uint32_t bora_fragment_count(uint32_t sample_size, uint32_t fragment_size)
{
    return (uint32_t)(((uint64_t)sample_size + fragment_size - 1) / fragment_size);
}
