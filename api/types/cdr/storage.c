#include <bora/cdr/storage.h>

#include <malloc.h>
#include <stdlib.h>

#include "api/types/cdr/storage.h"

bool bora_cdr_grow(bora_cdr_sequence *sequence, uint32_t length, size_t element_size)
{
    size_t kept = sequence->buffer ? sequence->maximum * element_size : 0;
    size_t size = length * element_size;
    uint8_t *buffer = realloc(sequence->release ? sequence->buffer : NULL, size);
    if (!buffer)
        return false;
    if (!sequence->release && kept) {
        /* What the elements point to moves with them out of the caller's buffer. */
        memcpy(buffer, sequence->buffer, kept);
        memset(sequence->buffer, 0, kept);
    }
    memset(buffer + kept, 0, size - kept);
    sequence->buffer = buffer;
    sequence->maximum = length;
    sequence->release = true;
    return true;
}

void bora_cdr_free_sequence(void *of)
{
    bora_cdr_sequence *sequence = of;
    sequence->length = 0;
    if (sequence->release) {
        free(sequence->buffer);
        *sequence = (bora_cdr_sequence){0};
    }
}

/* The pointer may be of any type, so it is reached through memcpy(). */
static void *target_of(const void *pointer)
{
    void *target;
    memcpy(&target, pointer, sizeof target);
    return target;
}

static void *point(bora_cdr_reader *in, void *pointer, void *target)
{
    if (target)
        memcpy(pointer, &target, sizeof target);
    else if (in)
        in->out_of_memory = true;
    return target;
}

bool bora_cdr_allocate(bora_cdr_reader *in, void *pointer, size_t size)
{
    return target_of(pointer) || point(in, pointer, calloc(1, size));
}

void bora_cdr_free(void *pointer)
{
    free(target_of(pointer));
    memset(pointer, 0, sizeof(void *));
}

void *bora_cdr_make_room(bora_cdr_reader *in, void *pointer, size_t size)
{
    /* A string has no field for its capacity, but the allocator knows it. */
    void *target = target_of(pointer);
    return malloc_usable_size(target) >= size ? target : point(in, pointer, realloc(target, size));
}

bool bora_cdr_assign(bora_cdr_reader *in, void *pointer, const void *text, size_t size)
{
    void *target = bora_cdr_make_room(in, pointer, size);
    BORA_TRY(target);
    memcpy(target, text, size - 1);
    ((char *)target)[size - 1] = 0; /* not copied: shared memory can change after it is checked */
    return true;
}
