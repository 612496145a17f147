/* How other DDS implementations differ. Code asks whether a peer has a trait, and never compares
 * vendor ids. The table in vendor.c says which vendor has which. Any thread. */
#pragma once

#include "engine/wire/encoding.h"
#include "engine/wire/parameter_list.h"

/* The OMG assigns ids 01.xx and has given Bora none, so it uses one far from those. 00.00, which
 * means unknown, will not do: Fast DDS 3 takes it for its own. */
#define BORA_VENDOR_ID 0xb07a
#define BORA_VENDOR_BYTES BORA_VENDOR_ID >> 8, BORA_VENDOR_ID & 0xff

#define BORA_VENDOR_UNKNOWN 0x0000
#define BORA_VENDOR_FAST_DDS 0x010f
#define BORA_VENDOR_CYCLONE 0x0110

#define BORA_RELEASE(major, minor) ((uint16_t)((major) << 8 | (minor)))

enum bora_vendor_trait {
    /* It never reuses a GUID, gives each participant a UDP port of its own, and means by Bora's own
     * parameters what Bora does. */
    BORA_PEER_IS_BORA = 1 << 0,
    /* Asked again for announcements that were acknowledged, it sends them. */
    BORA_PEER_REPEATS_ANNOUNCEMENTS = 1 << 1,
    /* Its announcements give its real HISTORY policy. */
    BORA_PEER_ANNOUNCES_HISTORY = 1 << 2,
    /* Its readers in one process share their state of a writer, so a GAP to one applies to all. */
    BORA_PEER_SHARES_STREAM = 1 << 3,
    /* It leaves it to a volatile reader not to ask for a durable writer's history. */
    BORA_PEER_OFFERS_HISTORY_TO_ALL = 1 << 4,
    /* It cannot check a recursive type, and may ignore an endpoint that announces one. */
    BORA_PEER_REJECTS_RECURSION = 1 << 5,
    /* Its type objects are those of BORA_FORM_OLD_OBJECTS. */
    BORA_PEER_HAS_OLD_TYPE_OBJECTS = 1 << 6,
    /* Its serialised keys have no headers, and are in order of member id. */
    BORA_PEER_FLATTENS_KEYS = 1 << 7,
    /* It takes a serialised key of up to 16 bytes for the key hash. */
    BORA_PEER_NEEDS_LONG_KEYS = 1 << 8,
    /* A dispose or unregistration comes with its key, so its key hashes do not matter. */
    BORA_PEER_SENDS_KEYS = 1 << 9,
    /* It answers a pre-emptive ACKNACK at once only if the base is 0. */
    BORA_PEER_NEEDS_ACKNACK_BASE_ZERO = 1 << 10,
    /* Its writer may abort when a second reader names the same multicast group. */
    BORA_PEER_FAILS_ON_SHARED_GROUP = 1 << 11,
    /* Deleting a writer sends no disposes: its readers apply the policy that it announced. */
    BORA_PEER_LEAVES_DISPOSING_TO_READERS = 1 << 12,
    /* Unless they are told otherwise, its readers accept only XCDR1, whatever their type. */
    BORA_PEER_PREFERS_XCDR1 = 1 << 13,
    /* It ignores other vendors' type information, and matches by the type's name. */
    BORA_PEER_MATCHES_BY_NAME = 1 << 14,
    /* It does not match a wildcard with an endpoint that names no partition. */
    BORA_PEER_LACKS_DEFAULT_PARTITION = 1 << 15,
    /* By default it answers a heartbeat only after BORA_ACKNACK_DELAY. */
    BORA_PEER_DELAYS_ACKNACKS = 1 << 16,
    /* Its readers ask when a periodic sample is late, and its writers rely on that. */
    BORA_PEER_DETECTS_LATE_SAMPLES = 1 << 17,
    /* Its readers know a durability service's copy of a sample by PID_ORIGINAL_WRITER_INFO. */
    BORA_PEER_DROPS_STORED_COPIES = 1 << 20,
    /* Its TRANSIENT and PERSISTENT writers keep nothing for late joiners. */
    BORA_PEER_TREATS_TRANSIENT_AS_VOLATILE = 1 << 21,
};

/* Limits that suit every known vendor; vendor.c says why. */
#define BORA_ACKNACK_DELAY (5 * BORA_MILLISECOND)
#define BORA_ANSWER_TIME (50 * BORA_MILLISECOND)     /* for an ACKNACK, beyond the round trip */
#define BORA_HEARTBEAT_PAUSE (15 * BORA_MILLISECOND) /* from an ACKNACK to the next heartbeat */
#define BORA_LOOPBACK_INDICES 10  /* participant indices that are tried by unicast on loopback */
#define BORA_0_1_ENDPOINTS 0xfc3f /* the built-in endpoint set of Bora 0.1 */

/* What a participant's announcement gives away about its release. Each field is read from a
 * parameter that is some vendor's own, so it counts only for that vendor. */
struct bora_release_hints {
    uint16_t cyclone;  /* BORA_RELEASE(), or 0 if it is not stated */
    uint16_t fast_dds; /* stated since 3.0, and implied since 2.12 */
    bool bora_0_1;     /* it is laid out as Bora 0.1's were, whose vendor id was unknown */
    bool ros;          /* of any vendor: it is a ROS 2 node, which does its own serialising */
};

struct bora_vendor {
    const char *name; /* static; NULL if the id is not known */
    uint16_t id;
    uint32_t traits;
    unsigned encoding; /* of its generated code, less the version; 0 if it is like ours */
};

struct bora_vendor bora_vendor_find(uint16_t id, struct bora_release_hints hints);

/* For when nothing is known of the release. */
static inline uint32_t bora_vendor_traits(uint16_t id)
{
    return bora_vendor_find(id, (struct bora_release_hints){0}).traits;
}

/* Adds what one parameter of a participant's announcement shows. Nothing is taken as malformed. */
void bora_release_hint_decode(const struct bora_parameter *parameter,
                              struct bora_release_hints *hints);

enum bora_process_field {
    BORA_PROCESS_HOST,
    BORA_PROCESS_NAME,
    BORA_PROCESS_ID,
    BORA_PROCESS_FIELDS, /* also stands for any other property */
};

/* The names under which stacks announce their program as properties. Bora sends the first. */
extern const char *const bora_process_properties[BORA_PROCESS_FIELDS][3];
enum bora_process_field bora_process_field_named(const char *name);
