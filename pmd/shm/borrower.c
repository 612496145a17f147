#include "pmd/shm/borrower.h"

#include "pmd/os/fd.h"
#include "pmd/os/unix_socket.h"
#include "pmd/port/region.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Only a reserved region is larger, and its writer uses it from the start. */
#define MOST_POPULATED ((size_t)128 << 20)

enum bora_external_lookup bora_external_buffer_find(const struct bora_buffer *datagram,
                                                    const uint8_t **bytes, uint32_t *size)
{
    if (!datagram->has_external)
        return BORA_EXTERNAL_INVALID;
    const struct bora_borrowing *borrowing = (const struct bora_borrowing *)datagram;
    const struct bora_shm_descriptor *descriptor = &borrowing->descriptor;
    struct bora_mapping *mapping = borrowing->mapping;
    if (!descriptor->region)
        return BORA_EXTERNAL_INVALID;
    /* Pairs with the release in map(). */
    if (atomic_load_explicit(&mapping->region, memory_order_acquire) != descriptor->region)
        return BORA_EXTERNAL_UNMAPPED;
    if (!atomic_load_explicit(&mapping->opened, memory_order_relaxed))
        atomic_store_explicit(&mapping->opened, true, memory_order_relaxed);
    if ((uint64_t)descriptor->offset + descriptor->size > mapping->size)
        return BORA_EXTERNAL_INVALID;
    *bytes = mapping->memory + descriptor->offset;
    *size = descriptor->size;
    return BORA_EXTERNAL_FOUND;
}

void bora_borrower_publish(struct bora_borrower *borrower)
{
    for (unsigned i = 0; i < borrower->ring_count; i++) {
        struct bora_borrowed_ring *ring = &borrower->rings[i];
        if (!ring->changed)
            continue;
        ring->changed = false;
        /* The first pairs with the acquire in bora_lender_reclaim(). The second comes after it, so
         * that a buffer which is on its way back does not look as if it were being kept. */
        atomic_store_explicit(&ring->returns->returned, ring->returned, memory_order_release);
        atomic_store_explicit(&ring->returns->taken, ring->taken, memory_order_release);
    }
}

struct bora_borrower *bora_borrower_create(const struct bora_ring_reader *readers,
                                           unsigned ring_count)
{
    struct bora_borrower *borrower =
        calloc(1, sizeof *borrower + ring_count * sizeof *borrower->rings);
    if (!borrower)
        return NULL;
    borrower->ring_count = ring_count;
    for (unsigned i = 0; i < ring_count; i++)
        borrower->rings[i].returns = bora_shm_returns_of(readers[i].header);
    return borrower;
}

static int map(struct bora_borrower *borrower, const struct bora_shm_region_offer *offer, int fd,
               struct bora_error *error)
{
    if (offer->ring >= borrower->ring_count || offer->slot >= BORA_SHM_SLOTS || !offer->region ||
        borrower->rings[offer->ring].mappings[offer->slot].mapped)
        return bora_fail(error, -EPROTO, "its offer of memory makes no sense");
    struct bora_mapping *mapping = &borrower->rings[offer->ring].mappings[offer->slot];
    if (!(mapping->memory = bora_region_map(fd, &mapping->size)))
        return bora_fail_errno(error, "cannot map its memory");
    mapping->mapped = offer->region;
    borrower->has_mapped = true;
    atomic_store_explicit(&mapping->opened, false, memory_order_relaxed);
    /* Pairs with the acquire in bora_external_buffer_find(). A sample is waiting, so this comes
     * first. */
    atomic_store_explicit(&mapping->region, offer->region, memory_order_release);
    madvise((void *)mapping->memory,
            mapping->size < MOST_POPULATED ? mapping->size : MOST_POPULATED, MADV_POPULATE_READ);
    return 0;
}

int bora_borrower_receive_region(struct bora_borrower *borrower, int fd, struct bora_error *error)
{
    struct bora_shm_region_offer offer;
    int file;
    ssize_t size = bora_receive_with_fd(fd, &offer, sizeof offer, &file);
    /* A reset is reported ahead of what the neighbour sent before it ended. */
    if (size < 0 && errno == ECONNRESET)
        size = bora_receive_with_fd(fd, &offer, sizeof offer, &file);
    if (size <= 0)
        return size < 0 && errno == EAGAIN ? -EAGAIN : -ECONNRESET;
    int result = size == sizeof offer && file >= 0
                     ? map(borrower, &offer, file, error)
                     : bora_fail(error, -EPROTO, "its memory did not arrive; check 'ulimit -n'");
    bora_fd_close(file);
    for (unsigned i = 0; result < 0 && i < borrower->ring_count; i++)
        atomic_store_explicit(&borrower->rings[i].returns->refuses, 1, memory_order_relaxed);
    return result;
}

static bool is_held(const struct bora_mapping *mapping)
{
    /* Pairs with the release in bora_mapping_hold(). */
    return atomic_load_explicit(&mapping->holders, memory_order_acquire);
}

static void unmap(struct bora_mapping *mapping)
{
    if (mapping->mapped)
        bora_region_unmap(mapping->memory, mapping->size);
    mapping->mapped = 0;
}

static unsigned mapping_count(const struct bora_borrower *borrower)
{
    return borrower->ring_count * BORA_SHM_SLOTS;
}

#define MAPPING_AT(borrower, i) \
    (&(borrower)->rings[(i) / BORA_SHM_SLOTS].mappings[(i) % BORA_SHM_SLOTS])

bool bora_borrower_is_awaited(const struct bora_borrower *borrower)
{
    for (unsigned i = 0; i < mapping_count(borrower); i++) {
        const struct bora_mapping *mapping = MAPPING_AT(borrower, i);
        if (mapping->mapped && is_held(mapping) &&
            !atomic_load_explicit(&mapping->opened, memory_order_relaxed))
            return true;
    }
    return false;
}

/* An honest lender retires only what nobody holds, but that is not relied on. */
void bora_borrower_trim(struct bora_borrower *borrower, const struct bora_read_section *section)
{
    for (unsigned i = 0; borrower->has_mapped && i < mapping_count(borrower); i++) {
        struct bora_mapping *mapping = MAPPING_AT(borrower, i);
        uint32_t region = mapping->mapped;
        if (!region || !bora_region_is_retired(mapping->memory))
            continue;
        /* Relaxed: bora_read_section_wait() orders it. Later holders cannot open it. */
        if (atomic_exchange_explicit(&mapping->region, 0, memory_order_relaxed))
            bora_read_section_wait(section);
        if (is_held(mapping))
            continue;
        unmap(mapping);
        struct bora_shm_returns *returns = borrower->rings[i / BORA_SHM_SLOTS].returns;
        atomic_store_explicit(&returns->unmapped[i % BORA_SHM_SLOTS], region, memory_order_relaxed);
    }
}

bool bora_borrower_unmap_unheld(struct bora_borrower *borrower)
{
    bool done = true;
    for (unsigned i = 0; i < mapping_count(borrower); i++) {
        if (is_held(MAPPING_AT(borrower, i)))
            done = false;
        else
            unmap(MAPPING_AT(borrower, i));
    }
    return done;
}

void bora_borrower_destroy(struct bora_borrower *borrower)
{
    for (unsigned i = 0; borrower && i < mapping_count(borrower); i++)
        unmap(MAPPING_AT(borrower, i));
    free(borrower);
}
