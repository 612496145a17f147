#include "pmd/shm/segment.h"

#include "pmd/spec.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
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
    void *memory = mmap(NULL, size_of(rings, chunks), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return bora_fail_errno(error, "cannot map shared memory");
    madvise(memory, size_of(rings, chunks), MADV_DONTFORK);
    *segment = (struct bora_segment){memory, rings, chunks};
    return 0;
}

int bora_segment_create(struct bora_segment *segment, unsigned rings, unsigned chunks,
                        struct bora_error *error)
{
    int fd = memfd_create("bora", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    bool made = fd >= 0 && ftruncate(fd, (off_t)size_of(rings, chunks)) == 0 &&
                fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0;
    int result = made ? map(segment, fd, rings, chunks, error)
                      : bora_fail_errno(error, "cannot create shared memory");
    if (result < 0 && fd >= 0)
        close(fd);
    return result < 0 ? result : fd;
}

int bora_segment_join(struct bora_segment *segment, int fd, unsigned rings, unsigned chunks,
                      struct bora_error *error)
{
    /* The seal comes first, since only then can the size be relied on. Huge pages can run out. */
    int seals = fcntl(fd, F_GET_SEALS);
    struct stat file;
    struct statfs system;
    if (rings < 1 || rings > BORA_MAX_QUEUES || chunks < BORA_RING_MIN_CHUNKS ||
        chunks > BORA_RING_MAX_CHUNKS || seals < 0 || !(seals & F_SEAL_SHRINK) ||
        fstat(fd, &file) < 0 || (size_t)file.st_size != size_of(rings, chunks) ||
        fstatfs(fd, &system) < 0 || system.f_type != TMPFS_MAGIC)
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
