/* An instance's handle is computed from its key hash and its topic's name. So all endpoints of a
 * topic agree on it without sharing a table, which a worker could neither lock nor grow.
 *
 * Two keys have the same handle with a chance of 2^-64. Samples are still kept apart then, since
 * instances are told apart by their key hashes. Any thread. */
#pragma once

#include "engine/wire/guid.h"

/* The built-in topics share it, so that an entity's handle follows from its GUID alone. */
#define BORA_BUILTIN_SALT 0

/* A permutation in which each bit of the input changes about half of the output. */
static inline uint64_t bora_scramble(uint64_t value)
{
    for (int round = 0; round < 2; round++)
        value = (value ^ value >> 32) * 0xd6e8feb86659fd93;
    return value ^ value >> 32;
}

/* It keeps a handle of one topic from naming an instance of another. */
static inline uint64_t bora_topic_salt(const char *name)
{
    uint64_t salt = 0;
    for (; *name; name++)
        salt = bora_scramble(salt + (uint8_t)*name);
    return salt;
}

/* Never 0. The last four bytes are only added, so that the handles of a participant's entities
 * differ from its own by their entity ids, and lead back to their GUIDs. */
static inline uint64_t bora_instance_handle(struct bora_key key, uint64_t salt)
{
    const uint8_t *bytes = (const uint8_t *)&key;
    uint64_t first = bora_scramble(le64toh(key.half[0]) ^ salt);
    uint64_t handle =
        bora_scramble(first + bora_load32(bytes + 8, false)) + bora_load32(bytes + 12, false);
    return handle ? handle : 1;
}
