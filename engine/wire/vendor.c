#include "engine/wire/vendor.h"

#define NEWEST UINT16_MAX

#define BORA                                                                      \
    (BORA_PEER_IS_BORA | BORA_PEER_SENDS_KEYS | BORA_PEER_REPEATS_ANNOUNCEMENTS | \
     BORA_PEER_ANNOUNCES_HISTORY)

/* Cyclone DDS. No release can check a recursive type, and 0.10 has its own type objects and keys.
 * Bora allows for these in every peer: it delays ACKNACKs, and ignores a heartbeat within 10 ms of
 * one; on loopback it uses no multicast and one of 10 indices; it drops an unknown participant's
 * fragments; it uses the first of several addresses; a process has one set of built-in readers; it
 * asks for a type only once; and it answers a NACK with only a sample's first fragment. */
#define CYCLONE                                                                                \
    (BORA_PEER_REPEATS_ANNOUNCEMENTS | BORA_PEER_ANNOUNCES_HISTORY | BORA_PEER_SHARES_STREAM | \
     BORA_PEER_OFFERS_HISTORY_TO_ALL | BORA_PEER_SENDS_KEYS |                                  \
     BORA_PEER_LEAVES_DISPOSING_TO_READERS | BORA_PEER_REJECTS_RECURSION |                     \
     BORA_PEER_TREATS_TRANSIENT_AS_VOLATILE)

/* Fast DDS. It ends an instance by the key hash alone, which fastddsgen's code makes its own way
 * and version 2 sends only if asked. Debian's build, with statistics and assertions, is the one
 * that fails on a shared group. Bora allows for these in every peer: it drops an unknown
 * participant's fragments, and datagrams near UDP's limit; it warns of a PAD; and its discovery
 * does not hear its data sockets, so it never answers a multicast probe. */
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
    {{"Bora", BORA_VENDOR_ID,
      BORA | BORA_PEER_DETECTS_LATE_SAMPLES | BORA_PEER_DROPS_STORED_COPIES},
     0},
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

/* Cyclone DDS's, Connext's and Fast DDS's. */
const char *const bora_process_properties[BORA_PROCESS_FIELDS][3] = {
    {"__Hostname", "dds.sys_info.hostname", "fastdds.physical_data.host"},
    {"__ProcessName", "dds.sys_info.executable_filepath", "fastdds.application.id"},
    {"__Pid", "dds.sys_info.process_id", "fastdds.physical_data.process"},
};

enum bora_process_field bora_process_field_named(const char *name)
{
    for (enum bora_process_field field = 0; field < BORA_PROCESS_FIELDS; field++)
        for (size_t i = 0; i < BORA_LENGTH(bora_process_properties[field]); i++)
            if (strcmp(name, bora_process_properties[field][i]) == 0)
                return field;
    return BORA_PROCESS_FIELDS;
}

/* Five words, and then the string "HOST/VERSION/SYSTEM/SYSTEM". */
static uint16_t decode_cyclone_release(const struct bora_parameter *parameter)
{
    const char *text = bora_parameter_string(parameter, &(size_t){20});
    const char *slash = text ? strchr(text, '/') : NULL;
    if (!slash)
        return 0;
    char *end;
    unsigned long major = strtoul(slash + 1, &end, 10);
    unsigned long minor = *end == '.' ? strtoul(end + 1, NULL, 10) : 0;
    return BORA_RELEASE(bora_min(major, UINT8_MAX), bora_min(minor, UINT8_MAX));
}

void bora_release_hint_decode(const struct bora_parameter *parameter,
                              struct bora_release_hints *hints)
{
    struct bora_octets user_data;
    if (parameter->id == BORA_PID_CYCLONE_VERSION) { /* Fast DDS has flags here since 2.12 */
        hints->cyclone = decode_cyclone_release(parameter);
        hints->fast_dds = (uint16_t)bora_max(hints->fast_dds, BORA_RELEASE(2, 12));
    } else if (parameter->id == BORA_PID_FAST_DDS_VERSION && parameter->size >= 2) {
        hints->fast_dds = BORA_RELEASE(parameter->value[0], parameter->value[1]);
    } else if (parameter->id == BORA_PID_USER_DATA &&
               bora_parameter_octets(parameter, &user_data)) {
        hints->ros = memmem(user_data.bytes, user_data.size, "enclave=", strlen("enclave="));
    }
}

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

struct bora_vendor bora_vendor_find(uint16_t id, struct bora_release_hints hints)
{
    struct bora_vendor vendor = {.id = id};
    for (size_t i = 0; i < BORA_LENGTH(known) && !vendor.name; i++)
        if (known[i].vendor.id == id && known[i].since <= release_of(id, hints))
            vendor = known[i].vendor;
    if (hints.ros && !(vendor.traits & BORA_PEER_IS_BORA))
        vendor.encoding = (vendor.encoding & ~BORA_WIDE_FORMS) | BORA_WIDE_ROS;
    return vendor;
}
