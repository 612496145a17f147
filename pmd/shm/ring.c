#include "pmd/shm/ring.h"

#include "pmd/os/memory.h"

#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAGE 4096
#define JUMP_SIZE 64

/* While the reader keeps up, the writer takes turns in two chunks, and goes this far into each. */
#define WARM_CHUNKS 2
#define WARM_BYTES (2 * PAGE)

_Static_assert(sizeof(struct bora_ring_record) + BORA_RING_MAX_DATAGRAM + 63 + JUMP_SIZE <=
                   BORA_RING_CHUNK,
               "any datagram fits an empty chunk");

static uint8_t *chunk_at(struct bora_ring_header *header, unsigned index)
{
    return (uint8_t *)header + bora_ring_footprint(index);
}

/* The other end may be at work already, so this writes without changing anything. */
static void touch(void *page)
{
    atomic_fetch_or_explicit((_Atomic uint32_t *)page, 0, memory_order_relaxed);
}

void bora_ring_writer_init(struct bora_ring_writer *writer, void *memory, unsigned chunks)
{
    *writer = (struct bora_ring_writer){
        .header = memory, .chunk = chunk_at(memory, 0), .reader_due_at = BORA_NEVER};
    for (unsigned index = chunks - 1; index > 0; index--)
        writer->free[writer->free_count++] = (uint8_t)index;
    touch(memory);
    for (unsigned index = 0; index < WARM_CHUNKS; index++)
        for (size_t offset = 0; offset <= WARM_BYTES; offset += PAGE)
            touch(chunk_at(memory, index) + offset);
}

void bora_ring_reader_init(struct bora_ring_reader *reader, void *memory, unsigned chunks)
{
    *reader = (struct bora_ring_reader){.next = (struct bora_ring_record *)chunk_at(memory, 0),
                                        .room = BORA_RING_CHUNK,
                                        .header = memory,
                                        .chunks = chunks};
    touch(memory);
    for (unsigned index = 0; index < WARM_CHUNKS; index++)
        for (size_t offset = 0; offset <= WARM_BYTES; offset += PAGE)
            (void)*(volatile uint8_t *)(chunk_at(memory, index) + offset);
}

void bora_ring_reclaim(struct bora_ring_writer *writer)
{
    /* Pairs with the release in follow_jump(): those chunks have been copied out. */
    uint32_t finished = atomic_load_explicit(&writer->header->finished, memory_order_acquire);
    if (finished - writer->finished > writer->closed - writer->finished) {
        writer->corrupt = true;
        return;
    }
    for (; writer->finished != finished; writer->finished++)
        writer->free[writer->free_count++] =
            writer->unfinished[writer->finished % BORA_RING_MAX_CHUNKS];
}

static void open_chunk(struct bora_ring_writer *writer, bora_time now)
{
    writer->unfinished[writer->closed % BORA_RING_MAX_CHUNKS] = writer->current;
    writer->closed_at[writer->closed++ % BORA_RING_MAX_CHUNKS] = now;
    writer->current = writer->free[--writer->free_count];
    writer->chunk = chunk_at(writer->header, writer->current);
    writer->offset = 0;
    writer->age[writer->current] = 1;
}

/* At most half at a time, so that enough are left for a burst that begins meanwhile. */
void bora_ring_trim(struct bora_ring_writer *writer)
{
    bora_ring_reclaim(writer);
    if (atomic_load_explicit(&writer->emptying, memory_order_acquire))
        return;
    /* Empty chunks go to the bottom of the stack, so that they stay empty. */
    memmove(writer->free + writer->unused_count, writer->free, writer->free_count);
    memcpy(writer->free, writer->unused, writer->unused_count);
    unsigned count = writer->free_count + writer->unused_count;
    writer->free_count = writer->unused_count = 0;
    for (unsigned i = 0; i < count; i++) {
        uint8_t chunk = writer->free[i], *age = &writer->age[chunk];
        if (*age > BORA_TRIM_AGE && i + WARM_CHUNKS < count && writer->unused_count < count / 2) {
            writer->unused[writer->unused_count++] = chunk;
            *age = 0;
        } else {
            writer->free[writer->free_count++] = chunk;
            *age += *age && *age <= BORA_TRIM_AGE;
        }
    }
    if (writer->unused_count)
        atomic_store_explicit(&writer->emptying, true, memory_order_release);
}

/* Only pages that are wholly a chunk's own. Locked memory refuses, and stays. */
void bora_ring_empty_unused(struct bora_ring_writer *writer)
{
    if (!atomic_load_explicit(&writer->emptying, memory_order_acquire))
        return;
    uintptr_t page = (uintptr_t)getpagesize();
    for (unsigned i = 0; i < writer->unused_count; i++) {
        uint8_t *chunk = chunk_at(writer->header, writer->unused[i]);
        size_t lead = -(uintptr_t)chunk % page;
        madvise(chunk + lead, (BORA_RING_CHUNK - lead) / page * page, MADV_REMOVE);
    }
    atomic_store_explicit(&writer->emptying, false, memory_order_release);
}

static struct bora_ring_record *next_record(const struct bora_ring_writer *writer)
{
    return (struct bora_ring_record *)(writer->chunk + writer->offset);
}

bool bora_ring_put(struct bora_ring_writer *writer, struct bora_address from,
                   struct bora_address to, const void *data, uint32_t size, bora_time now)
{
    struct bora_ring_record *awaited = next_record(writer);
    uint32_t end = writer->offset + bora_ring_record_size(size);
    if (end > WARM_BYTES && writer->offset) {
        bora_ring_reclaim(writer);
        bool fits = end + JUMP_SIZE <= BORA_RING_CHUNK;
        if (!fits && !writer->free_count)
            return false;
        if (!fits || writer->finished == writer->closed)
            open_chunk(writer, now);
    }
    struct bora_ring_record *record = next_record(writer);
    writer->offset += bora_ring_record_size(size);

    /* What an earlier lap left there must not pass for the next record. */
    atomic_store_explicit(&next_record(writer)->word, 0, memory_order_relaxed);
    memcpy(record->bytes, data, size);
    atomic_store_explicit(&record->ports, (uint32_t)from.port << 16 | to.port,
                          memory_order_relaxed);
    atomic_store_explicit(&record->from_ip, from.ip, memory_order_relaxed);
    atomic_store_explicit(&record->to_ip, to.ip, memory_order_relaxed);
    uint32_t word = BORA_RING_DATAGRAM + size;
    if (record != awaited) {
        atomic_store_explicit(&record->word, word, memory_order_relaxed);
        word = BORA_RING_JUMP + writer->current;
    }
    /* Publishes all of that to word_of(), and comes before bora_ring_must_wake(). */
    atomic_store(&awaited->word, word);
    return true;
}

bool bora_ring_wake_futex(struct bora_ring_writer *writer)
{
    struct bora_ring_header *header = writer->header;
    if (!atomic_load(&header->on_futex))
        return false;
    if (syscall(SYS_futex, &header->notified, FUTEX_WAKE, 1, NULL, NULL, 0) > 0)
        return true;
    atomic_store(&header->on_futex, false); /* so that the next wake-up takes one system call */
    return false;
}

static uint32_t word_of(const struct bora_ring_record *record)
{
    /* Pairs with the last store in bora_ring_put(). */
    return atomic_load_explicit(&record->word, memory_order_acquire);
}

static struct bora_ring_record *follow_jump(struct bora_ring_reader *reader, unsigned index)
{
    struct bora_ring_record *record = (struct bora_ring_record *)chunk_at(reader->header, index);
    reader->room = BORA_RING_CHUNK;
    atomic_store_explicit(&reader->next, record, memory_order_relaxed);
    /* Hands the old chunk to the acquire in bora_ring_reclaim(). */
    atomic_store_explicit(&reader->header->finished, ++reader->finished, memory_order_release);
    return record;
}

enum bora_ring_result bora_ring_peek(struct bora_ring_reader *reader,
                                     struct bora_datagram *datagram)
{
    struct bora_ring_record *record = atomic_load_explicit(&reader->next, memory_order_relaxed);
    uint32_t word = word_of(record);
    if (!word)
        return BORA_RING_NOTHING;
    if (word - BORA_RING_JUMP < reader->chunks) /* which always leads to a datagram */
        word = word_of(record = follow_jump(reader, word - BORA_RING_JUMP));
    uint32_t size = word - BORA_RING_DATAGRAM;
    if (size > BORA_RING_MAX_DATAGRAM || bora_ring_record_size(size) + JUMP_SIZE > reader->room)
        return BORA_RING_CORRUPT;
    uint32_t ports = atomic_load_explicit(&record->ports, memory_order_relaxed);
    datagram->data = record->bytes;
    datagram->size = size;
    datagram->from = (struct bora_address){
        atomic_load_explicit(&record->from_ip, memory_order_relaxed), (uint16_t)(ports >> 16)};
    datagram->to = (struct bora_address){atomic_load_explicit(&record->to_ip, memory_order_relaxed),
                                         (uint16_t)ports};
    return BORA_RING_FOUND;
}
