/* The names that a program's other headers use: Bora's, and the usual ones of ISO C and POSIX.
 * reserved.sh lists them from the headers themselves when bora-idl is built. */
#pragma once

#include <stddef.h>

/* Each of the first five rules out all that the one before it does. */
enum bora_c_use {
    BORA_C_UNUSED,
    BORA_C_WORD,   /* a field, parameter or local variable: no macro can have the name */
    BORA_C_TAG,    /* a tag, or a macro with parameters: nor can a type or function */
    BORA_C_GLOBAL, /* nor can anything at file scope */
    BORA_C_MACRO,  /* nor can a member. A macro with parameters is this too, as "NAME()". */

    BORA_C_HEADER,        /* a file, such as "sys/time.h" */
    BORA_C_NEEDED_HEADER, /* one that must be whole before any generated type can be declared */
};

struct bora_c_reserved {
    const char *name;
    enum bora_c_use use;
};

struct bora_c_reserved_names {
    const struct bora_c_reserved *entries; /* in strcmp()'s order */
    size_t count;
};

/* From the usual_headers.h of each back end. */
extern const struct bora_c_reserved_names bora_c_reserved, bora_cxx_reserved;
