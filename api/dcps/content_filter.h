/* The filter of a reader, a filtered topic or a query condition: its texts, and what they compile
 * to. A failure is a negative errno, and sets bora_last_error(). */
#pragma once

#include "api/dcps/entity.h"
#include "engine/protocol/sample.h"

#include <bora/query.h>

/* Zeroed passes everything. Its function is constant, and the rest changes under `qos_lock`. */
struct bora_dcps_filter {
    bora_content_filter given;
    void *texts;                  /* what `given` points into */
    struct bora_filter *compiled; /* NULL without an expression */
};

/* `given` may be NULL. The filter must be freed even after a failure. */
int bora_dcps_filter_init(struct bora_dcps_filter *filter, const bora_type *type,
                          const bora_content_filter *given);
void bora_dcps_filter_free(struct bora_dcps_filter *filter);

static inline bool bora_dcps_filter_is_set(const struct bora_dcps_filter *filter)
{
    return filter->compiled || filter->given.function;
}

/* For the thread that applies the filter. It neither allocates nor waits. */
bool bora_dcps_filter_accepts(const struct bora_dcps_filter *filter,
                              const struct bora_sample *value);

/* How a kind of entity keeps a filter. */
struct bora_filter_owner {
    size_t offset; /* of the filter in the entity */
    /* With `qos_lock`: calls bora_dcps_filter_swap() at a time when no thread applies the filter.
     */
    void (*install)(struct bora_dcps_entity *entity, struct bora_dcps_filter *replacement);
};

/* Swaps the expressions. The two have the same function, which any thread may read meanwhile. */
void bora_dcps_filter_swap(struct bora_dcps_filter *one, struct bora_dcps_filter *other);

/* The public calls, for a handle of that kind. `expression` points to the new one, or is NULL to
 * keep the old one. */
int bora_dcps_filter_set(const struct bora_filter_owner *owner, void *handle,
                         const char *const *expression, const char *const *parameters);
int bora_dcps_filter_get(const struct bora_filter_owner *owner, void *handle,
                         bora_content_filter *filter);
