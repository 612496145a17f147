#include "engine/wire/vendor.h"

#include "engine/base/util.h"

#define NEWEST UINT16_MAX

#define BORA                                                                      \
    (BORA_PEER_IS_BORA | BORA_PEER_SENDS_KEYS | BORA_PEER_REPEATS_ANNOUNCEMENTS | \
     BORA_PEER_ANNOUNCES_HISTORY)
#define CYCLONE                                                                                \
    (BORA_PEER_REPEATS_ANNOUNCEMENTS | BORA_PEER_ANNOUNCES_HISTORY | BORA_PEER_SHARES_STREAM | \
     BORA_PEER_OFFERS_HISTORY_TO_ALL | BORA_PEER_SENDS_KEYS |                                  \
     BORA_PEER_LEAVES_DISPOSING_TO_READERS | BORA_PEER_REJECTS_RECURSION)
#define FAST_DDS                                                                       \
    (BORA_PEER_NEEDS_LONG_KEYS | BORA_PEER_PREFERS_XCDR1 | BORA_PEER_MATCHES_BY_NAME | \
     BORA_PEER_LACKS_DEFAULT_PARTITION | BORA_PEER_NEEDS_ACKNACK_BASE_ZERO |           \
     BORA_PEER_FAILS_ON_SHARED_GROUP | BORA_PEER_DELAYS_ACKNACKS)

#define FAST_CDR_1 (BORA_ENCODING_CLASSIC | BORA_WIDE_FAST_CDR_1 | BORA_HASH_FAST_DDS)
#define FAST_CDR_2 (BORA_ENCODING_BARE_ENUMS | BORA_WIDE_FAST_CDR_2 | BORA_HASH_FAST_DDS)

/* The first row that fits counts, so a vendor's later releases come first. */
static const struct {
    struct bora_vendor vendor;
    uint16_t since;
} known[] = {
    {{"Bora", BORA_VENDOR_ID, BORA | BORA_PEER_DETECTS_LATE_SAMPLES}, 0},
    {{"Bora", BORA_VENDOR_UNKNOWN, BORA}, BORA_RELEASE(0, 1)},
    {{"Cyclone DDS", BORA_VENDOR_CYCLONE, CYCLONE, BORA_WIDE_STANDARD}, BORA_RELEASE(0, 11)},
    {{"Cyclone DDS", BORA_VENDOR_CYCLONE,
      CYCLONE | BORA_PEER_HAS_OLD_TYPE_OBJECTS | BORA_PEER_FLATTENS_KEYS},
     0},
    {{"Fast DDS", BORA_VENDOR_FAST_DDS, FAST_DDS, FAST_CDR_2}, BORA_RELEASE(3, 0)},
    {{"Fast DDS", BORA_VENDOR_FAST_DDS, FAST_DDS, FAST_CDR_2 | BORA_HASH_XCDR1},
     BORA_RELEASE(2, 12)},
    {{"Fast DDS", BORA_VENDOR_FAST_DDS, FAST_DDS, FAST_CDR_1 | BORA_HASH_XCDR1}, 0},
    {{"Connext DDS", 0x0101, 0}, 0},
    {{"OpenSplice", 0x0102, 0}, 0},
    {{"OpenDDS", 0x0103, 0}, 0},
    {{"InterCOM DDS", 0x0105, 0}, 0},
    {{"CoreDX DDS", 0x0106, 0}, 0},
    {{"Connext DDS Micro", 0x010a, 0}, 0},
};

static uint16_t release_of(uint16_t id, struct bora_release_hints hints)
{
    switch (id) {
    case BORA_VENDOR_CYCLONE:
        return hints.cyclone ? hints.cyclone : NEWEST;
    case BORA_VENDOR_FAST_DDS:
        return hints.fast_dds;
    case BORA_VENDOR_UNKNOWN:
        return hints.bora_0_1 ? BORA_RELEASE(0, 1) : 0;
    default:
        return 0;
    }
}

static struct bora_vendor find_row(uint16_t id, uint16_t release)
{
    for (size_t i = 0; i < BORA_LENGTH(known); i++)
        if (known[i].vendor.id == id && known[i].since <= release)
            return known[i].vendor;
    return (struct bora_vendor){.id = id};
}

struct bora_vendor bora_vendor_find(uint16_t id, struct bora_release_hints hints)
{
    struct bora_vendor vendor = find_row(id, release_of(id, hints));
    if (hints.ros && !(vendor.traits & BORA_PEER_IS_BORA))
        vendor.encoding = (vendor.encoding & ~BORA_WIDE_FORMS) | BORA_WIDE_ROS;
    return vendor;
}
