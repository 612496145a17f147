/* What the writers of a publisher with GROUP presentation add to their submessages (RTPS 2.5, 8.7.5
 * and 8.7.6). All the numbers here are group sequence numbers, which the publisher gives from 1 to
 * the changes of all its writers. Any thread. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define BORA_MEMBER_UNSTATED UINT64_MAX

/* The inline QoS of a change. */
struct bora_group_info {
    uint64_t sequence;
    uint64_t set; /* the first of the coherent set that the change is in, or ends; or 0 */
    /* Bora's own parameter: the writer's last change before this that was in any set, or 0. So a
     * reader can tell whether what it missed was part of a set. */
    uint64_t previous_member;
    uint32_t writer_set; /* a bora_group_digest() */
};

/* Of a HEARTBEAT. It is absent if `current` is 0. */
struct bora_heartbeat_group_info {
    uint64_t current; /* the writer will have no new change up to here */
    uint64_t first;   /* these are the changes at the two ends of the heartbeat's range */
    uint64_t last;
    uint32_t writer_set;
};

/* Of a GAP. It is absent if `end` is 0. */
struct bora_gap_group_info {
    uint64_t start;
    uint64_t end;
};

/* The GroupDigest_t of a set of entity ids (RTPS 2.5, 9.3.2.5), as a big-endian number. Sorts the
 * ids. */
uint32_t bora_group_digest(uint32_t *entities, size_t count);
