#include "pmd/shm/segment.h"

#include "pmd/os/memory.h"
#include "pmd/port/spec.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#define DEFAULT_MEGABYTES 4
#define CHUNKS_PER_MEGABYTE 16

_Static_assert(BORA_SPEC_MAX_RING *CHUNKS_PER_MEGABYTE <= BORA_RING_MAX_CHUNKS, "it must fit");

uint16_t bora_segment_chunks(uint32_t megabytes)
{
    return (uint16_t)((megabytes ? megabytes : DEFAULT_MEGABYTES) * CHUNKS_PER_MEGABYTE);
}

static size_t size_of(unsigned rings, unsigned chunks)
{
    return rings * bora_ring_footprint(chunks);
}

static int map(struct bora_segment *segment, int fd, unsigned rings, unsigned chunks,
               struct bora_error *error)
{
    void *memory = bora_memory_map_file(NULL, size_of(rings, chunks), PROT_READ | PROT_WRITE, fd);
    if (!memory)
        return bora_fail_errno(error, "cannot map shared memory");
    *segment = (struct bora_segment){memory, rings, chunks};
    return 0;
}

int bora_segment_create(struct bora_segment *segment, unsigned rings, unsigned chunks,
                        struct bora_error *error)
{
    int fd = bora_memory_create_file(size_of(rings, chunks));
    bool made = fd >= 0 && bora_memory_seal_file(fd, false);
    int result = made ? map(segment, fd, rings, chunks, error)
                      : bora_fail_errno(error, "cannot create shared memory");
    if (result < 0 && fd >= 0)
        close(fd);
    return result < 0 ? result : fd;
}

int bora_segment_join(struct bora_segment *segment, int fd, unsigned rings, unsigned chunks,
                      struct bora_error *error)
{
    if (rings < 1 || rings > BORA_MAX_QUEUES || chunks < BORA_RING_MIN_CHUNKS ||
        chunks > BORA_RING_MAX_CHUNKS || bora_memory_sealed_size(fd) != size_of(rings, chunks))
        return bora_fail(error, -EPROTO, "its shared memory is unsealed, or of the wrong size");
    return map(segment, fd, rings, chunks, error);
}

void bora_segment_populate(const struct bora_segment *segment)
{
    madvise(segment->memory, size_of(segment->rings, segment->chunks), MADV_POPULATE_WRITE);
}

void bora_segment_leave(struct bora_segment *segment)
{
    if (segment->memory)
        munmap(segment->memory, size_of(segment->rings, segment->chunks));
    segment->memory = NULL;
}
