/* GUIDs and the well-known entity ids (RTPS 2.5, 9.3.1). */
#pragma once

#include "engine/base/trie.h"
#include "engine/wire/bytes.h"

#define BORA_GUID_SIZE 16
#define BORA_PREFIX_SIZE 12

#define BORA_ENTITY_UNKNOWN 0x00000000u
#define BORA_ENTITY_PARTICIPANT 0x000001c1u
#define BORA_ENTITY_SPDP_WRITER 0x000100c2u
#define BORA_ENTITY_SPDP_READER 0x000100c7u
#define BORA_ENTITY_PUBLICATIONS_WRITER 0x000003c2u
#define BORA_ENTITY_PUBLICATIONS_READER 0x000003c7u
#define BORA_ENTITY_SUBSCRIPTIONS_WRITER 0x000004c2u
#define BORA_ENTITY_SUBSCRIPTIONS_READER 0x000004c7u
#define BORA_ENTITY_MESSAGES_WRITER 0x000200c2u
#define BORA_ENTITY_MESSAGES_READER 0x000200c7u
#define BORA_ENTITY_TYPE_REQUESTS_WRITER 0x000300c3u
#define BORA_ENTITY_TYPE_REQUESTS_READER 0x000300c4u
#define BORA_ENTITY_TYPE_REPLIES_WRITER 0x000301c3u
#define BORA_ENTITY_TYPE_REPLIES_READER 0x000301c4u
#define BORA_ENTITY_CLOCK_WRITER 0x00b07a43u /* Bora's own */
#define BORA_ENTITY_CLOCK_READER 0x00b07a44u

/* A bora_rtps_guid in a format string, as other stacks print it. */
#define BORA_GUID_FORMAT "%x:%x:%x:%x"
#define BORA_GUID_WORDS(prefix, entity)                                         \
    bora_load32((prefix).bytes, false), bora_load32((prefix).bytes + 4, false), \
        bora_load32((prefix).bytes + 8, false), (entity)

/* The lowest byte of an entity id. */
enum bora_entity_kind {
    BORA_KIND_KEYED_WRITER = 0x02,
    BORA_KIND_KEYLESS_WRITER = 0x03,
    BORA_KIND_KEYLESS_READER = 0x04,
    BORA_KIND_KEYED_READER = 0x07,
    BORA_KIND_WRITER_GROUP = 0x08,
    BORA_KIND_READER_GROUP = 0x09,
};

struct bora_prefix {
    uint8_t bytes[BORA_PREFIX_SIZE];
};

struct bora_rtps_guid {
    struct bora_prefix prefix;
    uint32_t entity; /* its four octets, read as a big-endian number */
};

static inline bool bora_prefix_equal(const struct bora_prefix *a, const struct bora_prefix *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static inline bool bora_prefix_unknown(const struct bora_prefix *prefix)
{
    return bora_prefix_equal(prefix, &(struct bora_prefix){{0}});
}

static inline bool bora_entity_is_builtin(uint32_t entity)
{
    return (entity & 0xc0) != 0; /* vendors' own entities are no user's either */
}

static inline bool bora_entity_is_writer(uint32_t entity)
{
    return (entity & 0x3f) == BORA_KIND_KEYED_WRITER || (entity & 0x3f) == BORA_KIND_KEYLESS_WRITER;
}

static inline bool bora_entity_is_reader(uint32_t entity)
{
    return (entity & 0x3f) == BORA_KIND_KEYED_READER || (entity & 0x3f) == BORA_KIND_KEYLESS_READER;
}

static inline bool bora_entity_is_keyed(uint32_t entity)
{
    return (entity & 0x3f) == BORA_KIND_KEYED_WRITER || (entity & 0x3f) == BORA_KIND_KEYED_READER;
}

static inline struct bora_rtps_guid bora_guid_load(const void *bytes)
{
    struct bora_rtps_guid guid;
    memcpy(&guid.prefix, bytes, BORA_PREFIX_SIZE);
    guid.entity = bora_load32((const uint8_t *)bytes + BORA_PREFIX_SIZE, false);
    return guid;
}

static inline void bora_guid_store(void *bytes, const struct bora_rtps_guid *guid)
{
    bora_store32_big(bora_store(bytes, &guid->prefix, BORA_PREFIX_SIZE), guid->entity);
}

/* A GUID as a map key. These are its bytes on the wire, so it is also the key hash of its entity's
 * announcement. */
static inline struct bora_key bora_guid_key(const struct bora_prefix *prefix, uint32_t entity)
{
    uint64_t low;
    memcpy(&low, prefix->bytes, sizeof low);
    uint64_t high = (uint64_t)bora_load32(prefix->bytes + sizeof low, false) << 32 | entity;
    return (struct bora_key){{low, htobe64(high)}};
}
