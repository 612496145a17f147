/* Choosing samples by their content. A filtered topic keeps samples out of its readers, and a query
 * condition chooses among those that a reader holds. Only bora_query_condition_holds() is allowed
 * in an inline callback. */
#pragma once

#include <bora/reader.h>

BORA_BEGIN_DECLS

#define BORA_MAX_QUERY_CONDITIONS 64 /* of one reader */

/* A sample passes if it passes both parts. Either may be NULL. The texts are copied. */
typedef struct bora_content_filter {
    const char *expression;        /* in the SQL subset of DDS */
    const char *const *parameters; /* %0 and on; the array ends with NULL */
    bora_filter_function *function;
    void *context;
    uint64_t reserved[4]; /* zero */
} bora_content_filter;

/* Makes a condition on the reader's samples that are in `states`, as in bora_selector, and pass
 * `filter`. Use it as a selector's `query`, or attach it to a waitset as a condition's entity, with
 * no statuses or states. With a NULL filter it is a plain read condition.
 *
 * The function is called once for each sample, on a thread that is reading or testing a condition
 * of the reader. It must not call Bora, except to decode its loan. A sample without data passes if
 * a value of its instance has passed since the filter was last set.
 *
 * Fails with -EINVAL and the cause for a bad expression, or with -ENOSPC if the reader has
 * BORA_MAX_QUERY_CONDITIONS. Deleting the reader deletes its conditions. */
BORA_API int bora_query_condition_create(bora_reader *reader, uint32_t states,
                                         const bora_content_filter *filter,
                                         bora_query_condition **query);
BORA_API int bora_query_condition_delete(bora_query_condition *query);

/* 1 if the reader has a matching sample, 0 if not, or a negative errno. Never waits. */
BORA_API int bora_query_condition_holds(bora_query_condition *query);

/* These also apply to the samples that the reader holds. After a failure nothing has changed. */
BORA_API int bora_query_condition_set_parameters(bora_query_condition *query,
                                                 const char *const *parameters);
BORA_API int bora_query_condition_set_expression(bora_query_condition *query,
                                                 const char *expression,
                                                 const char *const *parameters);

/* What the filter points to lasts until its next change. */
BORA_API int bora_query_condition_filter(bora_query_condition *query, bora_content_filter *filter);

/* Makes a filter that readers of `topic` can share, as the `filtered_topic` of their options. The
 * function is an inline callback. `name` is never announced. Deleting fails with -EBUSY while a
 * reader uses it, and so does deleting `topic` while this exists. */
BORA_API int bora_filtered_topic_create(bora_topic *topic, const char *name,
                                        const bora_content_filter *filter,
                                        bora_filtered_topic **filtered);
BORA_API int bora_filtered_topic_delete(bora_filtered_topic *filtered);

/* These apply to all its readers at one instant, for samples that come from then on. After a
 * failure nothing has changed. */
BORA_API int bora_filtered_topic_set_parameters(bora_filtered_topic *filtered,
                                                const char *const *parameters);
BORA_API int bora_filtered_topic_set_expression(bora_filtered_topic *filtered,
                                                const char *expression,
                                                const char *const *parameters);

/* What the filter points to lasts until its next change. */
BORA_API int bora_filtered_topic_filter(bora_filtered_topic *filtered, bora_content_filter *filter);

/* NULL once it has been deleted. */
BORA_API const char *bora_filtered_topic_name(const bora_filtered_topic *filtered);

BORA_END_DECLS
