/* Reading or taking all that a selector chooses, however much that is, in one call. Reading again
 * with a larger array would not do: the first read has changed the samples' states. */
#pragma once

#include <bora/reader.h>

BORA_BEGIN_DECLS

typedef struct bora_sample_array {
    void *samples;           /* as for bora_take(), or bora_loans if `lends` */
    bora_sample_info *infos; /* one for each of `samples`; not used if `lends` */
    size_t capacity;
    bool lends;
    /* Sets the first three, so that there is room for `count`, or returns a negative errno. The
     * reader is locked meanwhile, so it must not call Bora. */
    int (*grow)(struct bora_sample_array *array, size_t count);
    void *context;        /* for the caller */
    uint64_t reserved[2]; /* zero */
} bora_sample_array;

/* Like bora_take_where() and bora_read_where(), or their forms for loans, for up to `most` samples.
 * They call `grow` if the array is too small. If that fails, so do they, and the samples stay as
 * they were. */
BORA_API int bora_take_all(bora_reader *reader, const bora_selector *selector,
                           bora_sample_array *array, size_t most);
BORA_API int bora_read_all(bora_reader *reader, const bora_selector *selector,
                           bora_sample_array *array, size_t most);

BORA_END_DECLS
