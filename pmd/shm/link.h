/* Two processes joined by rings in both directions, and by a Unix socket. The socket carries the
 * handshake, then wake-ups, and hangs up when either process ends.
 *
 * The end that accepted the connection offers a segment. The initiator maps it and offers its own,
 * and the first maps that and confirms. So a link is up only once each end knows that the other can
 * read it. No step waits. Setting up is for a control thread. */
#pragma once

#include "pmd/shm/segment.h"

/* What each end tells the other. */
struct bora_shm_offer {
    uint64_t instance; /* tells one opening of a port from any other */
    uint32_t name;     /* of its listening socket */
    uint16_t rings;    /* that it writes */
    uint16_t chunks;
};

struct bora_shm_link {
    int fd;
    bool initiator; /* this end connected */
    /* Set before agreeing, for a second socket on which regions are offered. It comes with the
     * confirmation, so a version that knows nothing of it closes it unseen. */
    bool lends;
    int regions_fd; /* or -1 */
    struct bora_segment in;
    struct bora_segment out;
    struct bora_shm_offer peer; /* once `in` is mapped */
    struct bora_ring_reader readers[BORA_MAX_QUEUES];
    struct bora_ring_writer *writers; /* one for each of this end's rings */
};

enum bora_shm_progress {
    BORA_SHM_WAITING, /* for the socket to be readable */
    BORA_SHM_OFFERED, /* the peer is known: call bora_shm_link_agree(), or close the link */
    BORA_SHM_UP,
};

/* These three return progress or a negative errno: -ECONNRESET if the peer has hung up. */

/* Takes over a connected socket. Whatever the result, the link must be closed in the end. */
int bora_shm_link_open(struct bora_shm_link *link, int fd, bool initiator,
                       const struct bora_shm_offer *own, struct bora_error *error);

/* Until the link is up, whenever the socket is readable. */
int bora_shm_link_read_handshake(struct bora_shm_link *link, struct bora_error *error);

int bora_shm_link_agree(struct bora_shm_link *link, const struct bora_shm_offer *own,
                        struct bora_error *error);

/* For a link that is up. See bora_ring_trim(). */
void bora_shm_link_empty_unused(struct bora_shm_link *link);

/* Once no queue can be using it. Frees all but the socket of regions, for the next two. */
void bora_shm_link_end(struct bora_shm_link *link);

/* Tells the peer that none of its buffers is held here any more. */
void bora_shm_link_end_borrowing(const struct bora_shm_link *link);

/* Whether the peer has said the same, or has died. */
bool bora_shm_link_peer_is_done(const struct bora_shm_link *link);

/* Once no queue can be using it, whether it has been ended or not. */
void bora_shm_link_close(struct bora_shm_link *link);

/* The rest is for a link that is up, from any thread, and never waits. */

/* Makes the peer's socket readable. */
void bora_shm_link_wake(const struct bora_shm_link *link);

void bora_shm_link_wake_reader(const struct bora_shm_link *link, struct bora_ring_writer *writer,
                               bora_time now);
void bora_shm_link_check_reader(const struct bora_shm_link *link, struct bora_ring_writer *writer);

/* A ring's writer, after putting. Wakes a reader that sleeps: by futex if it can, and otherwise by
 * the socket. If the thread that the futex woke has not run a millisecond later, the next datagram
 * uses the socket, which wakes another. */
static inline void bora_shm_link_notify(const struct bora_shm_link *link,
                                        struct bora_ring_writer *writer, bora_time now)
{
    if (bora_ring_must_wake(writer))
        bora_shm_link_wake_reader(link, writer, now);
    else if (bora_reached(now, writer->reader_due_at))
        bora_shm_link_check_reader(link, writer);
}

/* Uses up the peer's wake-ups. */
void bora_shm_link_clear_wake_ups(const struct bora_shm_link *link);

/* Has both ends see a hang-up. */
void bora_shm_link_hang_up(const struct bora_shm_link *link);

/* For a queue that finds the rings corrupt. The first to set the flag counts that, and hangs up. */
void bora_shm_link_mark_corrupt(const struct bora_shm_link *link, _Atomic bool *corrupt,
                                bora_counter *counters);

/* Whether all that the peer wrote has been read. */
bool bora_shm_link_is_drained(const struct bora_shm_link *link);

/* The rings' reader only, having used up earlier wake-ups. True if it may sleep until the next. */
bool bora_shm_link_prepare_sleep(struct bora_shm_link *link);
