/* Carries datagrams one way between two processes, through memory that both map. Neither end waits
 * for the other or, unlike in the engine's rings, trusts it: each keeps its own position, and
 * checks what it reads.
 *
 * The memory is a page of shared words and then chunks, which hold records. The reader polls the
 * next record's first word, so a datagram moves only the cache lines that it fills. A chunk ends
 * with a jump to the one most recently freed: light traffic stays within a few warm pages, and the
 * rest are first touched when the reader falls behind. Zeroed memory is an empty ring. */
#pragma once

#include "pmd/port/port.h"

#define BORA_RING_MAX_DATAGRAM 65507
#define BORA_RING_HEADER 4096
#define BORA_RING_CHUNK (68 * 1024) /* the largest datagram and a jump, in whole pages */
#define BORA_RING_MIN_CHUNKS 2
#define BORA_RING_MAX_CHUNKS 256

/* A record's word is 0 until it is written, and then one of these plus a size or a chunk. */
#define BORA_RING_DATAGRAM 0xda000000u
#define BORA_RING_JUMP 0xc4000000u

struct bora_ring_header {
    alignas(128) _Atomic uint32_t finished; /* how many chunks the reader has left */
    alignas(128) _Atomic uint32_t notified; /* see "Sleeping" below */
    _Atomic uint32_t on_futex; /* a thread may be asleep on `notified`; older versions ignore it */
};

/* Starts on a cache line. All but `word` are relaxed, and atomic so that each is read once. */
struct bora_ring_record {
    _Atomic uint32_t word;
    _Atomic uint32_t ports;
    _Atomic uint32_t from_ip;
    _Atomic uint32_t to_ip;
    uint8_t bytes[];
};

static inline size_t bora_ring_footprint(unsigned chunks)
{
    return BORA_RING_HEADER + (size_t)chunks * BORA_RING_CHUNK;
}

static inline uint32_t bora_ring_record_size(uint32_t datagram_size)
{
    return ((uint32_t)sizeof(struct bora_ring_record) + datagram_size + 63) & ~63u;
}

/* One thread at a time. */
struct bora_ring_writer {
    struct bora_ring_header *header;
    uint8_t *chunk;
    uint32_t offset;
    uint32_t closed;         /* how many chunks it has left */
    uint32_t finished;       /* and had back */
    bora_time reader_due_at; /* after waking it by futex; otherwise BORA_NEVER */
    unsigned free_count;
    bool corrupt; /* the reader claims to have read what was never written */
    uint8_t current;
    uint8_t free[BORA_RING_MAX_CHUNKS];
    uint8_t unfinished[BORA_RING_MAX_CHUNKS]; /* this and the next by count, going round */
    bora_time closed_at[BORA_RING_MAX_CHUNKS];

    uint8_t age[BORA_RING_MAX_CHUNKS]; /* from 1 when a chunk is opened; 0 once it is empty */
    uint8_t unused[BORA_RING_MAX_CHUNKS];
    unsigned unused_count;
    _Atomic bool emptying; /* control has `unused`; each store's release pairs with the loads */
};

/* One thread at a time, but for bora_ring_is_empty(). */
struct bora_ring_reader {
    _Atomic(struct bora_ring_record *) next; /* relaxed: others only look at it */
    uint32_t room;                           /* from there to the end of its chunk */
    uint32_t finished;
    struct bora_ring_header *header;
    unsigned chunks;
    bora_time read_at; /* for its user to keep */
};

/* Both fault in the pages that light traffic uses. `memory` is page aligned. */
void bora_ring_writer_init(struct bora_ring_writer *writer, void *memory, unsigned chunks);
void bora_ring_reader_init(struct bora_ring_reader *reader, void *memory, unsigned chunks);

/* False, with nothing written, if there is no room. */
bool bora_ring_put(struct bora_ring_writer *writer, struct bora_address from,
                   struct bora_address to, const void *data, uint32_t size, bora_time now);

/* Takes back the chunks that the reader has finished. */
void bora_ring_reclaim(struct bora_ring_writer *writer);

/* A ring gives back what a burst has touched. Once in each BORA_TRIM_PERIOD_NS, the writer sets
 * aside some chunks that have long been free, and control empties them. */
void bora_ring_trim(struct bora_ring_writer *writer);
void bora_ring_empty_unused(struct bora_ring_writer *writer);

/* Whether that many datagrams of any size are sure to fit. */
static inline bool bora_ring_has_room(struct bora_ring_writer *writer, unsigned datagrams)
{
    if (writer->free_count < datagrams)
        bora_ring_reclaim(writer);
    return writer->free_count >= datagrams;
}

/* When the oldest chunk that the reader has not finished was filled, or BORA_NEVER. */
static inline bora_time bora_ring_waiting_since(const struct bora_ring_writer *writer)
{
    return writer->closed == writer->finished
               ? BORA_NEVER
               : writer->closed_at[writer->finished % BORA_RING_MAX_CHUNKS];
}

/* Sleeping. The writer stores a record's word and then loads `notified`; the reader clears
 * `notified` and then loads the word. All four are sequentially consistent, so one side sees the
 * other. A reader that never sleeps never clears it, and is woken only once. */

enum {
    BORA_RING_NOTIFIED = 1,
    BORA_RING_AWAKE = 2, /* the reader's own doing: it needs no wake-up */
};

/* The writer, after putting. True if it must now wake the reader. */
static inline bool bora_ring_must_wake(struct bora_ring_writer *writer)
{
    return !atomic_load(&writer->header->notified) &&
           !atomic_exchange(&writer->header->notified, BORA_RING_NOTIFIED);
}

/* Any thread. */
static inline bool bora_ring_is_empty(const struct bora_ring_reader *reader)
{
    return !atomic_load(&atomic_load_explicit(&reader->next, memory_order_relaxed)->word);
}

/* The reader, having used up earlier wake-ups. True if it may sleep until the next. */
static inline bool bora_ring_prepare_sleep(struct bora_ring_reader *reader)
{
    if (atomic_load(&reader->header->notified))
        atomic_store(&reader->header->notified, 0);
    return bora_ring_is_empty(reader);
}

/* The reader, before it prepares to sleep: whether the writer should try the futex first. */
static inline void bora_ring_set_on_futex(struct bora_ring_reader *reader, bool on_futex)
{
    if (atomic_load(&reader->header->on_futex) != on_futex)
        atomic_store(&reader->header->on_futex, on_futex);
}

/* The writer, once it must wake the reader. False if no thread was asleep on the futex. */
bool bora_ring_wake_futex(struct bora_ring_writer *writer);

enum bora_ring_result {
    BORA_RING_NOTHING,
    BORA_RING_FOUND,
    BORA_RING_CORRUPT, /* for good, as far as the reader can tell */
};

/* Describes the next datagram: all but `buffer` and `supply`. Its bytes are still in shared memory,
 * where they can change, so they must be copied before they are looked at. */
enum bora_ring_result bora_ring_peek(struct bora_ring_reader *reader,
                                     struct bora_datagram *datagram);

/* Moves past the datagram that was found, given its size. */
static inline void bora_ring_skip(struct bora_ring_reader *reader, uint32_t size)
{
    uint8_t *record = (uint8_t *)atomic_load_explicit(&reader->next, memory_order_relaxed);
    reader->room -= bora_ring_record_size(size);
    atomic_store_explicit(&reader->next,
                          (struct bora_ring_record *)(record + bora_ring_record_size(size)),
                          memory_order_relaxed);
}
