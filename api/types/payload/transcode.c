#include "api/types/payload/transcode.h"

#include "api/types/payload/writer.h"

size_t bora_transcode(const struct bora_model_type *type, const struct bora_conversion *conversion,
                      void *result, size_t size)
{
    struct bora_payload_writer writer;
    bora_write_start(&writer, conversion->to, conversion->key_only, result, size);
    if (!bora_walk_encoded(type, conversion, &writer.visitor))
        writer.failed = true;
    return bora_write_finish(&writer, type);
}
