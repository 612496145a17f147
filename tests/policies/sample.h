/* The tests' samples as C structs, which Bora and Cyclone DDS lay out alike. */
#pragma once

#include "keys.h"
#include "shape.h"
#include "tests/policies/stack.h"

union sample {
    ShapeType shape;
    keys_Final final;
    keys_Appendable appendable;
    keys_Mutable mutable;
};

union sample make_sample(enum form form, int key, int value);

/* Fills the entry's key and value. */
void read_sample(enum form form, const union sample *sample, struct entry *entry);
