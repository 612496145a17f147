#include "tests/xtypes/fastdds/inside.h"

#include <stdlib.h>

#include "api/types/payload/transcode.h"
#include "api/types/xtypes/assignability.h"
#include "api/types/xtypes/identifier.h"
#include "api/types/xtypes/load.h"
#include "tests/types/support/require.h"

#define MAX_OBJECTS 16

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

void bora_test_require_assignable(const struct bora_model_type *type, bora_type_id id,
                                  bora_test_object_source *source)
{
    static uint8_t bytes[8192];
    bora_type_object objects[MAX_OBJECTS];
    bora_type_library library = {objects, 0, bytes};
    struct bora_loaded_type loaded;
    int status;
    for (size_t used = 0, size; (status = bora_type_load(&library, &id, &loaded)) == -ENOENT;
         used += size) {
        const uint8_t *object = source(loaded.missing, &size);
        BORA_REQUIRE(library.count < MAX_OBJECTS && size <= sizeof bytes - used, type->name);
        memcpy(bytes + used, object, size);
        objects[library.count++] =
            (bora_type_object){*loaded.missing, (uint32_t)used, (uint32_t)size};
        qsort(objects, library.count, sizeof *objects, bora_type_id_compare);
        bora_model_destroy(loaded.model);
    }
    BORA_REQUIRE(status == 0, bora_model_error(loaded.model));
    char why[512];
    BORA_REQUIRE(bora_is_assignable(loaded.type, type, 0, why, sizeof why), why);
    BORA_REQUIRE(bora_is_assignable(type, loaded.type, 0, why, sizeof why), why);
    bora_model_destroy(loaded.model);
}
