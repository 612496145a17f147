/* A ReadCondition or QueryCondition. It is a child of its reader, whose events are what its
 * waitsets are told of. */
#pragma once

#include "api/dcps/content_filter.h"
#include "api/dcps/reader.h"
#include "engine/history/read_condition.h"

struct bora_dcps_query_condition {
    struct bora_dcps_entity entity;
    struct bora_statuses statuses;
    /* Guarded by the reader's lock. */
    struct bora_dcps_filter filter;
    struct bora_read_condition core; /* but its states are constant */
};

/* Any thread that has the condition pinned. 1, 0, or -EAGAIN in an inline callback. */
int bora_query_condition_test(struct bora_dcps_query_condition *query);
