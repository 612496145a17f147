/* Keeps large blocks from one scene to the next. ASan would map each afresh, and the page faults
 * would take most of the time. A block that is not in use is poisoned, so ASan still guards it. */
#include "tests/support/check.h"

#include <sanitizer/asan_interface.h>
#include <stdlib.h>

#define LARGE (100 << 10)
#define PAGE 4096

/* For the linker's --wrap. */
void *__real_aligned_alloc(size_t alignment, size_t size);
void *__wrap_aligned_alloc(size_t alignment, size_t size);
void __real_free(void *memory);
void __wrap_free(void *memory);
void *__wrap_bora_memory_map(size_t size);
void __wrap_bora_memory_unmap(void *memory, size_t size);

static struct block {
    void *memory;
    size_t size;
    bool in_use;
} blocks[96];

void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
    for (struct block *block = blocks; size >= LARGE && block < (&blocks)[1]; block++) {
        if (!block->memory)
            *block = (struct block){__real_aligned_alloc(alignment, size), size, false};
        if (!block->in_use && block->size == size) {
            block->in_use = true;
            ASAN_UNPOISON_MEMORY_REGION(block->memory, size);
            return block->memory;
        }
    }
    return __real_aligned_alloc(alignment, size);
}

void __wrap_free(void *memory)
{
    for (struct block *block = blocks; block < (&blocks)[1] && block->memory; block++) {
        if (block->memory == memory) {
            CHECK(block->in_use, "freed twice");
            block->in_use = false;
            ASAN_POISON_MEMORY_REGION(memory, block->size);
            return;
        }
    }
    __real_free(memory);
}

/* In place of mappings, which ASan would not guard at all. */
void *__wrap_bora_memory_map(size_t size)
{
    size = (size + PAGE - 1) / PAGE * PAGE;
    return memset(__wrap_aligned_alloc(PAGE, size), 0, size);
}

void __wrap_bora_memory_unmap(void *memory, size_t size)
{
    (void)size;
    __wrap_free(memory);
}
