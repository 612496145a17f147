/* A peer whose lease on us ran out has dropped the withdrawals that it wrote meanwhile, and a stale
 * reader would hold up a writer for ever. That shows only as a hole in its announcements, and most
 * holes are innocent. So they are all read again, with every match left standing, and the endpoints
 * that are no longer among them are deleted. Control only. */
#pragma once

#include "engine/discovery/endpoint.h"

/* Starts or concludes whatever audit is due. Call it whenever the peer has been heard. */
void bora_resync_review(struct bora_proxy_participant *peer);

/* Whether this announcement has been acted on before, and is only being read again. */
static inline bool bora_resync_is_repeat(const struct bora_proxy_participant *peer,
                                         enum bora_builtin_pair_kind kind, uint64_t sequence)
{
    return sequence < peer->audits[kind].end;
}
