#include "tests/xtypes/pattern.h"

#include <bora/cdr.h>
#include <stdio.h>
#include <stdlib.h>

static void fill(const struct bora_member *member, const struct bora_member *source, char *value)
{
    const struct bora_model_type *type = member->type;
    int64_t number = 40 + member->id;
    if (bora_is_indirect(member))
        value = *(char **)value = calloc(1, type->layout.size);
    if (type->kind == BORA_KIND_STRUCT) {
        bora_test_pattern(type, source->type, value);
    } else if (type->kind == BORA_KIND_STRING) {
        snprintf(value, type->bound + 1, "text %u", member->id);
    } else if (type->kind == BORA_KIND_SEQUENCE) {
        int16_t *elements = calloc(2, sizeof *elements);
        elements[1] = (int16_t)number;
        *(bora_cdr_sequence *)value = (bora_cdr_sequence){2, 2, elements, true};
    } else if (type->kind == BORA_KIND_FLOAT32) {
        *(float *)value = (float)number + 0.5f;
    } else if (type->kind == BORA_KIND_FLOAT64) {
        *(double *)value = (double)number + 0.5;
    } else {
        memcpy(value, &number, type->width);
    }
}

void bora_test_pattern(const struct bora_model_type *type, const struct bora_model_type *source,
                       void *sample)
{
    for (size_t i = 0; i < type->member_count; i++) {
        for (size_t j = 0; j < source->member_count; j++) {
            if (source->members[j].id == type->members[i].id)
                fill(&type->members[i], &source->members[j],
                     (char *)sample + type->members[i].offset);
        }
    }
}
