/* Samples as JSON, both ways, for a type that exists only in a model. Parsing what was printed
 * gives the same value; docs/cli.md has the notation. */
#pragma once

#include "api/tools/cli/base/output.h"
#include "api/types/model/model.h"

/* JSON's readers commonly hold numbers as doubles, which keep integers only up to here. */
#define CLI_LARGEST_EXACT_INTEGER (((int64_t)1 << 53) - 1)

/* A union's discriminator. No IDL name starts with an underscore. */
#define CLI_DISCRIMINATOR "_d"

/* Prints one value, with no newline. False, with nothing printed, if the payload is no value of the
 * type. `key_only` says that it holds just the key. */
bool cli_print_sample(FILE *out, const struct bora_model_type *type, const void *payload,
                      size_t size, bool key_only);

/* The same for a payload of no known type: a string of hexadecimal digits. */
void cli_print_hex(FILE *out, const void *bytes, size_t size);

struct cli_encoding {
    const struct bora_model_type *type; /* or NULL, which takes only hexadecimal */
    bool xcdr2;
    bool defaults; /* for members that are left out; otherwise those are refused */
};

/* Exactly one of its pointers is set, and is for free(). */
struct cli_payload {
    uint8_t *bytes;
    size_t size;
    char *refusal; /* which names the member */
};

/* A string is taken for a whole payload in hexadecimal, and is not checked against the type. */
struct cli_payload cli_encode_sample(const struct cli_encoding *encoding, const json_t *sample);
