/* Content filters in the SQL subset of DDS 1.4, Annex B, evaluated on serialised samples.
 * docs/filters.md describes the language. */
#pragma once

#include <bora/type.h>

#include "pmd/os/error.h"

#define BORA_FILTER_MAX_LENGTH 4096    /* bytes in an expression, or in one parameter */
#define BORA_FILTER_MAX_PARAMETERS 100 /* %0 to %99 */
#define BORA_FILTER_MAX_PREDICATES 64
#define BORA_FILTER_MAX_NESTING 32  /* of parentheses */
#define BORA_FILTER_MAX_PATTERN 256 /* bytes in a LIKE pattern */

/* Immutable. To change its parameters, compile another. */
struct bora_filter;

/* Allocates, so it is not for workers. The type's description must outlive the filter; the
 * texts need not.
 *
 * Fails with -ENOMEM, or with -EINVAL and the column and cause in `error`. The type must
 * have a description, as every generated one has. */
int bora_filter_compile(const bora_type *type, const char *expression,
                        const char *const *parameters, size_t count, struct bora_filter **filter,
                        struct bora_error *error);

/* Whether a sample passes. `serialised` is a whole payload, not just a key, from its encapsulation
 * header on, at any address. It is safe on any bytes, but reads only the fields that it needs, so
 * the answer means nothing unless they have passed the type's `check`.
 *
 * Any number of threads may call it at once. It neither allocates nor waits, and for one filter its
 * time is at most linear in `size`. */
bool bora_filter_accepts(const struct bora_filter *filter, const uint8_t *serialised, size_t size);

/* Accepts NULL. */
void bora_filter_free(struct bora_filter *filter);
