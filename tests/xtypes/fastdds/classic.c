#include "tests/xtypes/fastdds/classic.h"

#include <stdlib.h>

#include "api/xtypes/transcode.h"

struct bora_test_payload bora_test_classic(const struct bora_model_type *type,
                                           const uint8_t *payload, size_t size, bool to_classic)
{
    struct bora_conversion conversion = {payload, size, .to = BORA_ENCODING_XCDR1};
    *(to_classic ? &conversion.to : &conversion.from) |= BORA_ENCODING_CLASSIC;
    struct bora_test_payload result = {.size = bora_transcoded_size(type, &conversion)};
    if (result.size && (result.bytes = malloc(result.size)))
        bora_transcode(type, &conversion, result.bytes, result.size);
    return result;
}
