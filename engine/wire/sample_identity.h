/* The inline QoS by which a sample names another: the one that it answers (DDS-RPC 1.0), or the one
 * that it repeats for its original writer (RTPS 2.5, 8.7.9). An identity is kept as it is on the
 * wire, a GUID and then a sequence number, until the application asks for it. Any thread. */
#pragma once

#include "engine/wire/guid.h"

#define BORA_IDENTITY_SIZE ((size_t)BORA_GUID_SIZE + 8)
#define BORA_IDENTITIES_SIZE (2 * BORA_IDENTITY_SIZE) /* of both, stored together */

/* Among the traits of submessage.h. A change has room for the first two. */
enum {
    BORA_HAS_RELATED = 0x4000,
    BORA_HAS_ORIGINAL = 0x8000,
    BORA_BIG_ENDIAN_IDENTITIES = 0x80000,
};
#define BORA_HAS_IDENTITIES (BORA_HAS_RELATED | BORA_HAS_ORIGINAL)
#define BORA_IDENTITY_TRAITS (BORA_HAS_IDENTITIES | BORA_BIG_ENDIAN_IDENTITIES)

/* Each pointer means something only with its trait. */
struct bora_identity_bytes {
    const uint8_t *related;
    const uint8_t *original;
};

static inline uint64_t bora_identity_sequence(const uint8_t *identity, uint32_t traits)
{
    bool little = !(traits & BORA_BIG_ENDIAN_IDENTITIES);
    return (uint64_t)bora_load32(identity + BORA_GUID_SIZE, little) << 32 |
           bora_load32(identity + BORA_GUID_SIZE + 4, little);
}

static inline size_t bora_identities_room(uint32_t traits)
{
    return bora_unlikely(traits & BORA_HAS_IDENTITIES) ? BORA_IDENTITIES_SIZE : 0;
}

static inline struct bora_identity_bytes bora_identities_at(const uint8_t *stored)
{
    return (struct bora_identity_bytes){stored, stored + BORA_IDENTITY_SIZE};
}

static inline void bora_identities_store(uint8_t *at, struct bora_identity_bytes identities,
                                         uint32_t traits)
{
    if (traits & BORA_HAS_RELATED && identities.related)
        memcpy(at, identities.related, BORA_IDENTITY_SIZE);
    if (traits & BORA_HAS_ORIGINAL && identities.original)
        memcpy(at + BORA_IDENTITY_SIZE, identities.original, BORA_IDENTITY_SIZE);
}
