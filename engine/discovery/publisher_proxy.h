/* Tells a subscriber with GROUP presentation which writers each publisher has (RTPS 2.5, 8.7.5). A
 * publisher names its writers only by a digest. When that equals the digest of those discovered, no
 * writer that a reader would match is still unknown. */
#pragma once

#include "engine/discovery/local_endpoint.h"

/* Before a match is in the table. Gives it a group stream if its local reader needs one. False if
 * memory is short. bora_publisher_remove_match() undoes it. */
bool bora_publisher_add_match(struct bora_match *match, struct bora_local_endpoint *reader,
                              struct bora_endpoint *writer);

/* Before the match is ended or, if it was not `started`, freed. */
void bora_publisher_remove_match(struct bora_match *match, bool started);

/* After an endpoint has been matched with all that it can be for now. */
void bora_publishers_review(struct bora_endpoint *endpoint);

/* Before the matches of an endpoint that is being deleted are ended. */
void bora_publishers_remove_writer(struct bora_endpoint *endpoint);
