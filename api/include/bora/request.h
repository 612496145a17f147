/* Request and reply over two topics. A reply names its request in its related-sample identity, as
 * DDS-RPC and Fast DDS do. A request is sent once, to every replier that is matched then.
 *
 * Any thread may use a requester or a replier, but not from an inline callback. Deleting one ends
 * the waits on it with -EIDRM, and so does deleting its participant, which deletes it too. */
#pragma once

#include <bora/identity.h>

BORA_BEGIN_DECLS

typedef struct bora_requester bora_requester;
typedef struct bora_replier bora_replier;

typedef struct bora_request_options {
    /* Of both endpoints; by default the empty name. They are always reliable and keep all. */
    const char *const *partitions;
    uint64_t reserved[16]; /* zero */
} bora_request_options;

/* Who asked, and which request it was. It stays valid, so replies can come in any order. */
typedef struct bora_request_id {
    bora_guid writer;
    bora_guid reader; /* that awaits the reply; zero if the request did not say */
    uint64_t sequence;
} bora_request_id;

/* The topics must be typed, differ, and belong to one participant. `options` may be NULL. */
BORA_API int bora_requester_create(bora_topic *requests, bora_topic *replies,
                                   const bora_request_options *options, bora_requester **requester);
BORA_API int bora_requester_delete(bora_requester *requester);

/* Waits until a replier is matched on both topics. On -ETIMEDOUT, bora_last_error() says what was
 * found instead. */
BORA_API int bora_requester_wait_replier(bora_requester *requester, bora_duration timeout);

/* Waits for a replier, sends the request, and waits for its reply, all within `timeout`. It drops
 * replies to any other request. `reply` is filled as by bora_take().
 *   -ETIMEDOUT  no replier was found, or no reply came: bora_last_error() says which
 *   -EPIPE      every replier that was sent the request has gone, perhaps after acting on it
 *   -EBUSY      another thread is in this call; give each thread a requester */
BORA_API int bora_call(bora_requester *requester, const void *request, void *reply,
                       bora_duration timeout);

/* The two halves of that, to have many requests out at once. `sequence` tells which request was
 * sent or answered, and may be NULL. Sending also fails as bora_write() does. */
BORA_API int bora_send_request(bora_requester *requester, const void *request, uint64_t *sequence,
                               bora_duration timeout);
BORA_API int bora_take_reply(bora_requester *requester, void *reply, uint64_t *sequence,
                             bora_duration timeout);

BORA_API int bora_replier_create(bora_topic *requests, bora_topic *replies,
                                 const bora_request_options *options, bora_replier **replier);
BORA_API int bora_replier_delete(bora_replier *replier);

/* Waits for the next request, or fails with -ETIMEDOUT. */
BORA_API int bora_take_request(bora_replier *replier, void *request, bora_request_id *id,
                               bora_duration timeout);

/* Does bora_wait_for_requester() and then writes, and fails as they do. After -ETIMEDOUT it can be
 * tried again. */
BORA_API int bora_send_reply(bora_replier *replier, const bora_request_id *id, const void *reply,
                             bora_duration timeout);

/* The readers that get the replies and the requests, for waitsets, listeners and statuses. Do not
 * delete them. NULL after a deletion. */
BORA_API bora_reader *bora_requester_reader(bora_requester *requester);
BORA_API bora_reader *bora_replier_reader(bora_replier *replier);

/* The next two work with any reader and writer, for those who pair replies in another way. */

/* Of a request that is on loan. Never waits. */
BORA_API bora_request_id bora_loan_request_id(const bora_loan *request);

/* Waits until what `writer` writes next will reach the requester's reader, which discovery may not
 * have matched yet. If `id` names no reader, it waits for one in the participant of `id->writer`,
 * and for all others that are known there. For a requester that it has found before, it returns at
 * once and takes no lock. -ETIMEDOUT, or -EPIPE if the requester's writer has gone. */
BORA_API int bora_wait_for_requester(bora_writer *writer, const bora_request_id *id,
                                     bora_duration timeout);

BORA_END_DECLS
