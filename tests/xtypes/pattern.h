/* Values that follow from member ids alone, so that a sample of one version of a type says what a
 * reader of another must get. For the types of versions.sh. */
#pragma once

#include "api/types/model/model.h"

/* Fills a zeroed sample, from the heap where it needs to. Members that `source` lacks keep their
 * defaults. */
void bora_test_pattern(const struct bora_model_type *type, const struct bora_model_type *source,
                       void *sample);
