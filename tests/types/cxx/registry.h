/* The generated C++ classes, for a test that is written in C. */
#pragma once

#include <bora/type.h>

BORA_BEGIN_DECLS

struct bora_test_class {
    const bora_type *type;
    void *(*create)(void);
    void (*destroy)(void *sample);
};

/* NULL if there is none with that name on the wire. */
const struct bora_test_class *bora_test_find_class(const char *name);

/* How many times `new` has been called. The call that makes it `bora_test_failing_new` throws. */
extern size_t bora_test_new_count, bora_test_failing_new;

BORA_END_DECLS
