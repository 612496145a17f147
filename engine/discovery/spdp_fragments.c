#include "engine/discovery/spdp_fragments.h"

#include "engine/protocol/assembly.h"

/* The sender's slot, or else an empty one, or else the one that has been idle longest. */
static struct bora_sample **choose_slot(struct bora_local_participant *local,
                                        const struct bora_prefix *source)
{
    struct bora_sample **best = local->partial_announcements;
    for (size_t i = 0; i < BORA_LENGTH(local->partial_announcements); i++) {
        struct bora_sample **slot = &local->partial_announcements[i];
        if (*slot && bora_prefix_equal(&(*slot)->writer.prefix, source))
            return slot;
        if (*best && (!*slot || bora_before((*slot)->receive_time, (*best)->receive_time)))
            best = slot;
    }
    return best;
}

static void empty(struct bora_local_participant *local, struct bora_sample **slot)
{
    if (*slot)
        bora_sample_free(local->discovery->heap, *slot);
    *slot = NULL;
}

struct bora_sample *bora_spdp_assemble(struct bora_local_participant *local,
                                       const struct bora_prefix *source,
                                       const struct bora_data *fragment)
{
    struct bora_context *context = local->discovery->context;
    if (fragment->sample_size > BORA_MAX_ANNOUNCEMENT) {
        bora_count(context, BORA_COUNT_OVER_LIMIT);
        return NULL;
    }
    struct bora_sample description = {.traits = fragment->traits,
                                      .sequence = fragment->sequence,
                                      .receive_time = context->now,
                                      .writer.prefix = *source};
    struct bora_sample **slot = choose_slot(local, source);
    bool displaces = *slot && !bora_prefix_equal(&(*slot)->writer.prefix, source);
    if (displaces)
        bora_count(context, BORA_COUNT_OVER_LIMIT);
    if (!*slot || displaces || (*slot)->sequence != fragment->sequence ||
        !bora_assembly_add(*slot, &description, fragment)) {
        empty(local, slot);
        if (!(*slot = bora_assembly_start(local->discovery->heap, &description, fragment))) {
            bora_count(context, BORA_COUNT_OVER_LIMIT);
            return NULL;
        }
        bora_assembly_add(*slot, &description, fragment);
    }
    struct bora_sample *sample = *slot;
    if (sample->assembly)
        return NULL;
    *slot = NULL;
    return sample;
}

void bora_spdp_drop_fragments(struct bora_local_participant *local)
{
    for (size_t i = 0; i < BORA_LENGTH(local->partial_announcements); i++)
        empty(local, &local->partial_announcements[i]);
}
