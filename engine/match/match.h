/* A local endpoint's match with one peer: the mutable state that the match table points to.
 *
 * Control makes it, and from then on only sends it orders. Its home worker owns the proxy inside,
 * and after the last order sends the match back to control to be freed. That takes the place of a
 * grace period, which could not do: the worker must first unlink the proxy and end its
 * instances. */
#pragma once

#include "engine/base/mailbox.h"
#include "engine/history/matched_writer.h"
#include "engine/match/lease.h"
#include "engine/protocol/stateful_writer.h"
#include "engine/protocol/writer_proxy.h"

/* Control writes it and the home worker reads it, relaxed. The order that follows each change
 * publishes it, and makes a worker that raced the change read it again. */
struct bora_shared_destination {
    _Atomic uint64_t address;
    _Atomic uint16_t max_datagram;
};

struct bora_match {
    struct bora_stateful_writer *writer; /* the local endpoint; NULL if that is a reader */
    union {
        struct bora_writer_proxy writer_proxy;
        struct bora_reader_proxy reader_proxy;
    };

    struct bora_matched_writer matched_writer; /* if the reader is local; otherwise zeroed */
    struct bora_lease *lease;                  /* held for `matched_writer`, or NULL; constant */

    struct bora_task task;
    struct bora_shared_destination unicast;
    struct bora_shared_destination multicast;
    struct bora_mailbox *home;
    struct bora_mailbox *control;

    /* Control's. */
    struct bora_endpoint *local;
    struct bora_endpoint *peer;
    struct bora_link local_link;
    struct bora_link peer_link;
    struct bora_link unconfirmed_link;
    struct bora_membership *membership; /* of the reader's multicast group, or NULL */
};

/* Control. NULL if memory is short. Until it is started, the second undoes the first. */
struct bora_match *bora_match_create(struct bora_mailbox *home, struct bora_mailbox *control);
void bora_match_free(struct bora_match *match);

/* Control, before the match is in the table: makes it feed a local reader's history. */
void bora_match_deliver_to(struct bora_match *match, struct bora_admission *admission,
                           const struct bora_rtps_guid *writer, bool awaits_history);

/* Control, after that. The match takes over a stream that has its `publisher` and `home`. */
void bora_match_deliver_through(struct bora_match *match, struct bora_group_stream *stream);

/* Control, once the proxy is filled in. The destinations of a local reader are zero. */
void bora_match_start(struct bora_match *match, struct bora_destination unicast,
                      struct bora_destination multicast);

/* Control. Does nothing if the destinations are the same as before. */
void bora_match_relocate(struct bora_match *match, struct bora_destination unicast,
                         struct bora_destination multicast);

/* Control. The best-effort reader's participant has acknowledged the writer's announcement. */
void bora_match_confirm(struct bora_match *match);

/* Control, after removing it from the table. The match must not be touched again. `may_return` says
 * that the peer was lost and did not leave. */
void bora_match_end(struct bora_match *match, bool may_return);
