/* A ContentFilteredTopic. Its readers all run on their topic's worker and share its one filter, so
 * one task there changes the filter for all of them.
 *
 * The filter is not announced. A writer that filtered for the reader would still use the old
 * parameters for a while after a change, and what it then left out would be lost for good. */
#pragma once

#include "api/dcps/content_filter.h"

struct bora_dcps_filtered_topic {
    struct bora_dcps_entity entity; /* its dependents are its readers */
    struct bora_statuses statuses;
    struct bora_dcps_filter filter;
    char name[BORA_MAX_NAME + 1];
};

/* With control's lock. Makes a reader of `topic` one of its dependents, until it is released. Fails
 * with -EIDRM, or with -EINVAL if it is of another topic. */
int bora_filtered_topic_hold(bora_filtered_topic *handle, const struct bora_dcps_topic *topic,
                             struct bora_dcps_filtered_topic **filtered);

/* Takes control's lock. NULL is ignored. */
void bora_filtered_topic_release(struct bora_dcps_filtered_topic *filtered);
