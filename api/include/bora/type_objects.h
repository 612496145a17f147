/* A type as DDS-XTypes 1.3 describes it to peers. bora-idl writes one library in each source.
 * Programs never read it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A TypeIdentifier that is a hash. It has no padding, so memcmp() orders it. */
typedef struct bora_type_id {
    uint8_t equivalence; /* EK_MINIMAL or EK_COMPLETE; 0 for no identifier */
    uint8_t hash[14];
    uint8_t zero;
    /* For one of several types that contain each other: how many, and which, from 1. */
    uint32_t component_size;
    uint32_t component_index;
} bora_type_id;

/* A TypeObject, as little-endian XCDR2 unless it is a big-endian peer's. */
typedef struct bora_type_object {
    bora_type_id id;
    uint32_t offset; /* in its library's bytes */
    uint32_t size;
    bool big_endian;
} bora_type_object;

typedef struct bora_type_library {
    const bora_type_object *objects; /* in order of id */
    size_t count;
    const uint8_t *bytes;
} bora_type_library;

typedef struct bora_type_information {
    const bora_type_library *library;
    /* Its minimal and complete objects, and then the same as Cyclone DDS 0.10 would make them. */
    uint32_t objects[4];
    uint32_t dependencies[4]; /* how many other objects each needs */
    bool recursive;           /* it or some type in it contains itself */
    uint8_t
        wchar_size; /* on the wire, which no type object can say; 0 if it has no wide characters */
} bora_type_information;
