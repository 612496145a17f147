#include "engine/discovery/builtin_sample.h"

#include "engine/wire/announcement.h"
#include "engine/wire/submessage.h"

struct bora_change *bora_blank_change(size_t size)
{
    struct bora_change *change = calloc(1, sizeof *change + size);
    if (change)
        change->size = (uint32_t)size;
    return change;
}

struct bora_change *bora_announcement_change(const struct bora_rtps_guid *guid,
                                             const uint8_t *payload, size_t size, uint16_t variants)
{
    struct bora_change *change =
        bora_blank_change(size * (1 + (size_t)__builtin_popcount(variants)));
    if (!change)
        return NULL;
    change->instance.key = bora_guid_key(&guid->prefix, guid->entity);
    change->size = (uint32_t)size;
    change->traits = BORA_HAS_KEY_HASH | variants;
    memcpy(change->payload, payload, size);
    return change;
}

struct bora_change *bora_withdrawal_change(const struct bora_rtps_guid *guid)
{
    uint8_t key[32];
    struct bora_change *change =
        bora_announcement_change(guid, key, bora_announcement_key_encode(guid, key, sizeof key), 0);
    if (change)
        change->traits |= BORA_NOT_ALIVE | BORA_KEY_ONLY;
    return change;
}
