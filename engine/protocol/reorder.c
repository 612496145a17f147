#include "engine/protocol/reorder.h"

static struct bora_sample **place(struct bora_reorder *reorder)
{
    return reorder->before_place ? &reorder->before_place->next : &reorder->first;
}

/* New data lands at the back, and repairs come in rising order, so searches are short. */
struct bora_sample *bora_reorder_seek(struct bora_reorder *reorder, uint64_t sequence)
{
    if (reorder->last && reorder->last->sequence < sequence)
        reorder->before_place = reorder->last;
    else if (reorder->before_place && reorder->before_place->sequence >= sequence)
        bora_reorder_rewind(reorder);
    struct bora_sample *sample = *place(reorder);
    for (; sample && sample->sequence < sequence; sample = sample->next)
        reorder->before_place = sample;
    return sample && sample->sequence == sequence ? sample : NULL;
}

void bora_reorder_insert(struct bora_reorder *reorder, struct bora_sample *sample)
{
    sample->next = *place(reorder);
    *place(reorder) = sample;
    if (!sample->next)
        reorder->last = sample;
    reorder->count++;
    reorder->bytes += sample->size;
    *reorder->reader_bytes += sample->size;
}

struct bora_sample *bora_reorder_remove(struct bora_reorder *reorder)
{
    struct bora_sample *sample = *place(reorder);
    *place(reorder) = sample->next;
    if (!sample->next)
        reorder->last = reorder->before_place;
    reorder->count--;
    reorder->bytes -= sample->size;
    *reorder->reader_bytes -= sample->size;
    return sample;
}

void bora_reorder_drop_below(struct bora_reorder *reorder, struct bora_heap *heap,
                             uint64_t sequence)
{
    bora_reorder_rewind(reorder);
    while (reorder->first && reorder->first->sequence < sequence)
        bora_sample_free(heap, bora_reorder_remove(reorder));
}
