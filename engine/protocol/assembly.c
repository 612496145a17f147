#include "engine/protocol/assembly.h"

static bool has_fragment(const struct bora_assembly *assembly, uint32_t number)
{
    return assembly->received[(number - 1) / 64] >> (number - 1) % 64 & 1;
}

/* The first fragment from `number` on that has not come; above `last` if there is none up to it. */
static uint32_t next_missing(const struct bora_assembly *assembly, uint32_t number, uint32_t last)
{
    while (number <= last && has_fragment(assembly, number)) {
        unsigned bit = (number - 1) % 64;
        uint64_t vacant = ~assembly->received[(number - 1) / 64] >> bit;
        number += vacant ? (unsigned)__builtin_ctzll(vacant) : 64 - bit;
    }
    return number;
}

struct bora_sample *bora_assembly_start(struct bora_heap *heap,
                                        const struct bora_sample *description,
                                        const struct bora_data *fragment)
{
    uint32_t count = bora_fragment_count(fragment->sample_size, fragment->fragment_size);
    size_t bitmap_size = bora_round_up(count, 64) / 8;
    size_t state_size = sizeof(struct bora_assembly) + bitmap_size;
    /* Any later fragment may bring what the trailer holds. */
    struct bora_sample *sample =
        bora_sample_copy(heap, description, state_size + fragment->sample_size + BORA_TRAILER_SIZE);
    if (!sample)
        return NULL;
    struct bora_assembly *assembly = (struct bora_assembly *)(sample + 1);
    *assembly = (struct bora_assembly){.fragment_size = fragment->fragment_size,
                                       .fragment_count = count,
                                       .missing = count,
                                       .first_missing = 1};
    memset(assembly->received, 0, bitmap_size);
    sample->traits &= ~(uint32_t)BORA_IDENTITY_TRAITS; /* until the fragment is added */
    sample->assembly = assembly;
    sample->buffer = NULL;
    sample->payload = (uint8_t *)assembly + state_size;
    sample->size = fragment->sample_size;
    return sample;
}

/* Stacks differ on which fragments carry the inline QoS and the timestamp. */
static void merge_description(struct bora_sample *sample, const struct bora_sample *description)
{
    if (description->traits & BORA_HAS_KEY_HASH)
        sample->key_hash = description->key_hash;
    if (description->traits & BORA_IN_SET)
        sample->coherent_set = description->coherent_set;
    if (bora_same(sample->source_time, BORA_NO_TIMESTAMP))
        sample->source_time = description->source_time;
    if (description->traits & BORA_TRAILER_TRAITS)
        bora_sample_copy_trailer(sample, description);
    sample->traits |= description->traits;
    sample->receive_time = description->receive_time;
}

/* Marks fragments from `first` on, up to `end` or one that is there already. Returns that one. */
static uint32_t mark_received(struct bora_assembly *assembly, uint32_t first, uint32_t end)
{
    uint32_t number = first;
    while (number < end && !has_fragment(assembly, number)) {
        uint64_t *word = &assembly->received[(number - 1) / 64];
        unsigned bit = (number - 1) % 64;
        unsigned vacant = *word >> bit ? (unsigned)__builtin_ctzll(*word >> bit) : 64 - bit;
        unsigned count = (unsigned)bora_min(vacant, end - number);
        *word |= UINT64_MAX >> (64 - count) << bit;
        number += count;
    }
    assembly->missing -= number - first;
    return number;
}

static void copy_fragments(struct bora_sample *sample, const struct bora_data *fragment,
                           uint32_t first, uint32_t end)
{
    uint8_t *payload = (uint8_t *)sample->payload; /* which is in the sample's own block */
    size_t size = fragment->fragment_size, offset = (first - fragment->first_fragment) * size;
    memcpy(payload + (first - 1) * size, fragment->payload + offset,
           bora_min((end - first) * size, fragment->size - offset));
}

bool bora_assembly_add(struct bora_sample *sample, const struct bora_sample *description,
                       const struct bora_data *fragment)
{
    struct bora_assembly *assembly = sample->assembly;
    if (fragment->sample_size != sample->size || fragment->fragment_size != assembly->fragment_size)
        return false;
    merge_description(sample, description);

    uint32_t end =
        fragment->first_fragment + bora_fragment_count(fragment->size, fragment->fragment_size);
    for (uint32_t number = fragment->first_fragment; number < end; number++) {
        uint32_t first = number;
        number = mark_received(assembly, first, end);
        if (number > first)
            copy_fragments(sample, fragment, first, number);
    }
    if (!assembly->missing) {
        sample->assembly = NULL;
        return true;
    }
    assembly->first_missing = next_missing(assembly, assembly->first_missing, UINT32_MAX);
    return true;
}

bool bora_assembly_missing(const struct bora_assembly *assembly, uint32_t from, uint32_t last,
                           struct bora_number_set *missing)
{
    last = (uint32_t)bora_min(last, assembly->fragment_count);
    uint32_t number =
        next_missing(assembly, (uint32_t)bora_max(from, assembly->first_missing), last);
    *missing = (struct bora_number_set){.base = number};
    for (; number <= last && bora_set_covers(missing, number); number++)
        if (!has_fragment(assembly, number))
            bora_set_add(missing, number);
    return missing->base <= last;
}
