/* A model's memory and errors. All memory is freed together, so a failure can simply longjmp(). */
#include "api/types/model/build.h"

#include <errno.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <sanitizer/asan_interface.h>

#define CHUNK_SIZE (64u << 10)

struct bora_chunk {
    struct bora_chunk *next;
    size_t size;
    size_t used;
    alignas(max_align_t) char bytes[];
};

struct bora_model *bora_model_create(size_t max_memory)
{
    struct bora_model *model = calloc(1, sizeof *model);
    if (model)
        model->max_memory = max_memory;
    return model;
}

void bora_model_destroy(struct bora_model *model)
{
    while (model && model->chunks) {
        struct bora_chunk *chunk = model->chunks;
        model->chunks = chunk->next;
        free(chunk);
    }
    free(model);
}

int bora_model_try(struct bora_model *model, void (*work)(struct bora_model *, void *),
                   void *context)
{
    jmp_buf unwind;
    model->unwind = &unwind;
    if (model->status == 0) {
        if (setjmp(unwind) == 0)
            work(model, context);
    }
    model->unwind = NULL;
    return model->status;
}

const char *bora_model_error(const struct bora_model *model)
{
    return model->error;
}

void bora_model_message(char text[static BORA_MODEL_MAX_MESSAGE], struct bora_location where,
                        const char *label, const char *format, va_list arguments)
{
    char cause[BORA_MODEL_MAX_MESSAGE / 2 - 16];
    vsnprintf(cause, sizeof cause, format, arguments);

    const char *path = where.file ? where.file->path : "bora";
    if (where.line)
        snprintf(text, BORA_MODEL_MAX_MESSAGE, "%.480s:%u:%u: %.9s%s", path, where.line,
                 where.column, label, cause);
    else if (where.column)
        snprintf(text, BORA_MODEL_MAX_MESSAGE, "%.480s, column %u: %.9s%s", path, where.column,
                 label, cause);
    else
        snprintf(text, BORA_MODEL_MAX_MESSAGE, "%.480s: %.9s%s", path, label, cause);
    for (char *c = text; *c; c++) {
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = '?';
    }
}

void bora_model_fail(struct bora_model *model, struct bora_location where, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bora_model_message(model->error, where, "", format, arguments);
    va_end(arguments);
    if (model->status == 0)
        model->status = -EINVAL;
    longjmp(*model->unwind, 1);
}

void bora_model_check_depth(struct bora_model *model, struct bora_location where, size_t depth,
                            const char *what)
{
    if (depth > BORA_MODEL_MAX_DEPTH)
        bora_model_fail(model, where, "%s nest more than %d deep", what, BORA_MODEL_MAX_DEPTH);
}

static struct bora_chunk *add_chunk(struct bora_model *model, size_t size)
{
    if (size > model->max_memory - model->allocated)
        bora_model_fail(model, model->progress, "these types need more than %zu MiB of memory",
                        model->max_memory >> 20);
    struct bora_chunk *chunk = calloc(1, sizeof *chunk + size);
    if (!chunk) {
        model->status = -ENOMEM;
        bora_model_fail(model, model->progress, "out of memory");
    }
    model->allocated += size;
    chunk->size = size;
    ASAN_POISON_MEMORY_REGION(chunk->bytes, size);

    /* A chunk for one large object goes second, so that the first stays in use. */
    struct bora_chunk **link = &model->chunks;
    if (*link && size != CHUNK_SIZE)
        link = &(*link)->next;
    chunk->next = *link;
    *link = chunk;
    return chunk;
}

void *bora_model_allocate(struct bora_model *model, size_t size)
{
    size_t rounded = (size | (alignof(max_align_t) - 1)) + 1;
    struct bora_chunk *chunk = model->chunks;
    if (!chunk || rounded > chunk->size - chunk->used)
        chunk = add_chunk(model, rounded > CHUNK_SIZE / 4 ? rounded : CHUNK_SIZE);
    void *memory = chunk->bytes + chunk->used;
    chunk->used += rounded;
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

char *bora_model_copy(struct bora_model *model, const char *text, size_t length)
{
    return memcpy(bora_model_allocate(model, length + 1), text, length);
}

char *bora_model_vformat(struct bora_model *model, const char *format, va_list arguments)
{
    char brief[256];
    va_list copy;
    va_copy(copy, arguments);
    size_t length = (size_t)vsnprintf(brief, sizeof brief, format, copy);
    va_end(copy);
    if (length < sizeof brief)
        return bora_model_copy(model, brief, length);
    char *text = bora_model_allocate(model, length + 1);
    vsnprintf(text, length + 1, format, arguments);
    return text;
}

char *bora_model_format(struct bora_model *model, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = bora_model_vformat(model, format, arguments);
    va_end(arguments);
    return text;
}

void *bora_model_extend(struct bora_model *model, void *items, size_t count, size_t item_size)
{
    /* The capacity is always the next power of two. */
    if (items && (count & (count - 1)))
        return items;
    void *larger = bora_model_allocate(model, (count ? 2 * count : 1) * item_size);
    return items ? memcpy(larger, items, count * item_size) : larger;
}
