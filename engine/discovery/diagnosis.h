/* Says why an endpoint has fewer matches than was hoped. */
#pragma once

#include "engine/discovery/local_endpoint.h"
#include "engine/discovery/proxy_endpoint.h"

/* One escaped line that gives the most telling thing that discovery has seen. */
void bora_diagnose(struct bora_local_endpoint *local, char *text, size_t capacity);

#define BORA_NEAR_MISS_EDITS 2

/* Whether so many edits make one topic name of the other, apart from case and ROS 2's prefix. */
bool bora_is_near_miss(const char *one, const char *other, unsigned edits);

/* Whether all of a peer's publications, or subscriptions, have arrived. */
bool bora_has_listed(const struct bora_proxy_participant *peer, enum bora_builtin_pair_kind kind);
