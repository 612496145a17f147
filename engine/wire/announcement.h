/* Discovery data: what SPDP says of a participant and SEDP of an endpoint (RTPS 2.5, 9.6.2).
 * Decoded strings point into the payload. Any thread, but only control may pass an IPv6 table. */
#pragma once

#include "engine/wire/guid.h"
#include "engine/wire/qos.h"
#include "engine/wire/vendor.h"
#include "pmd/port/ip6.h"
#include "pmd/port/port.h"

#define BORA_MAX_LOCATORS 16         /* UDP locators kept of each list; later ones are ignored */
#define BORA_MAX_ANNOUNCED_NAME 1024 /* bytes in a peer's topic or type name */
#define BORA_DOMAIN_UNSTATED UINT32_MAX

/* Bits of the built-in endpoint set. */
enum {
    BORA_HAS_SPDP_WRITER = 1 << 0,
    BORA_HAS_SPDP_READER = 1 << 1,
    BORA_HAS_PUBLICATIONS_WRITER = 1 << 2,
    BORA_HAS_PUBLICATIONS_READER = 1 << 3,
    BORA_HAS_SUBSCRIPTIONS_WRITER = 1 << 4,
    BORA_HAS_SUBSCRIPTIONS_READER = 1 << 5,
    BORA_HAS_MESSAGES_WRITER = 1 << 10,
    BORA_HAS_MESSAGES_READER = 1 << 11,
    BORA_HAS_TYPE_REQUESTS_WRITER = 1 << 12,
    BORA_HAS_TYPE_REQUESTS_READER = 1 << 13,
    BORA_HAS_TYPE_REPLIES_WRITER = 1 << 14,
    BORA_HAS_TYPE_REPLIES_READER = 1 << 15,
};

struct bora_locators {
    unsigned count;
    struct bora_address addresses[BORA_MAX_LOCATORS];
    const struct bora_ip6_table *ip6; /* for those that are handles; or NULL */
};

static inline struct bora_locators bora_one_locator(struct bora_address address)
{
    return (struct bora_locators){.count = 1, .addresses = {address}};
}

/* A participant's program, for people to read. Texts may hold any bytes; what is unknown is
 * zero. */
struct bora_process {
    char host[64];
    char name[32];
    uint32_t id;
};

struct bora_participant_data {
    struct bora_prefix prefix;
    uint32_t domain;
    const char *domain_tag; /* empty for none */
    struct bora_release_hints release;
    uint32_t builtin_endpoints;
    bora_duration lease;
    bool has_steady_clock;       /* these two mean something only if the vendor is Bora */
    bora_duration steady_offset; /* how far that clock is ahead of its monotonic one */
    struct bora_locators metatraffic_unicast;
    struct bora_locators metatraffic_multicast;
    struct bora_locators default_unicast;
    struct bora_locators default_multicast;
    struct bora_process process;
    const uint8_t *user_data;
    size_t user_data_size;
};

struct bora_endpoint_data {
    struct bora_rtps_guid guid;
    uint32_t group_entity; /* the entity id in PID_GROUP_GUID, or 0 */
    const char *topic_name;
    const char *type_name;
    struct bora_octets type_information;
    bool withholds_information; /* encode it as padding */
    uint32_t wchar_size;        /* or 0; it means this only if the vendor is Bora */
    bool offers_xcdr1;          /* likewise; see bora_endpoint_type */
    /* Never decoded. The last is padding, so that a variant of the same size can expect inline
     * QoS. */
    enum {
        BORA_NO_INLINE_QOS,
        BORA_EXPECTS_INLINE_QOS,
        BORA_ROOM_FOR_INLINE_QOS,
    } inline_qos;
    struct bora_endpoint_qos qos;
    struct bora_locators unicast; /* both empty: use the participant's */
    struct bora_locators multicast;
};

/* False if the payload is malformed, lacks a required field or demands an unknown one. IPv6
 * locators are added to `ip6`, or passed over if that is NULL. */
bool bora_participant_data_decode(const uint8_t *payload, size_t size, struct bora_ip6_table *ip6,
                                  struct bora_participant_data *data);
bool bora_endpoint_data_decode(const uint8_t *payload, size_t size, struct bora_ip6_table *ip6,
                               bool writer, struct bora_endpoint_data *data,
                               char partitions[BORA_MAX_PARTITION_BYTES]);

/* Finds an endpoint's GUID in its announcement, or in just the key of that. */
bool bora_announcement_key_decode(const uint8_t *payload, size_t size, struct bora_rtps_guid *guid);

/* Each returns the payload's size, or 0 if it does not fit. */
size_t bora_participant_data_encode(const struct bora_participant_data *data, uint8_t *payload,
                                    size_t capacity);
size_t bora_endpoint_data_encode(const struct bora_endpoint_data *data, uint8_t *payload,
                                 size_t capacity);
size_t bora_announcement_key_encode(const struct bora_rtps_guid *guid, uint8_t *payload,
                                    size_t capacity);
