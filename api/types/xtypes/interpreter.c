#include "api/types/xtypes/interpreter.h"

#include "api/types/payload/key.h"
#include "api/types/xtypes/describe.h"
#include "engine/history/payload.h"

struct interpreted {
    struct bora_payload_interpreter interpreter;
    const struct bora_model_type *type;
    bora_type descriptor;
    bora_type_information information;
};

const struct bora_model_type *
bora_interpreted_type(const struct bora_payload_interpreter *interpreter)
{
    return ((const struct interpreted *)interpreter)->type;
}

static int check(const struct bora_payload_interpreter *interpreter, const void *payload,
                 size_t size, uint8_t key_hash[16])
{
    const struct bora_model_type *type = bora_interpreted_type(interpreter);
    bora_cdr_reader in;
    return bora_scan_begin(&in, type, payload, size) &&
                   (type->keyed ? bora_hash_key(&in, type, 0, key_hash)
                                : bora_scan(&in, type, NULL))
               ? 0
               : -EBADMSG;
}

static int check_key(const struct bora_payload_interpreter *interpreter, const void *payload,
                     size_t size, uint8_t key_hash[16])
{
    const struct bora_model_type *type = bora_interpreted_type(interpreter);
    bora_cdr_reader in;
    bool valid =
        bora_scan_begin(&in, type, payload, size) && bora_hash_key_payload(in, type, key_hash);
    return valid ? 0 : -EBADMSG;
}

/* Measures a form of the key, and then writes it if it fits. */
static size_t copy_key(__typeof__(bora_copy_key) *copy, const struct bora_model_type *type,
                       const void *payload, size_t size, void *key, size_t capacity)
{
    bora_cdr_reader in;
    size_t key_size = bora_scan_begin(&in, type, payload, size) ? copy(in, type, NULL, 0) : 0;
    if (key_size && key_size <= capacity)
        copy(in, type, key, key_size);
    return key_size;
}

static size_t extract_key(const struct bora_payload_interpreter *interpreter, const void *payload,
                          size_t size, void *key, size_t capacity)
{
    return copy_key(bora_copy_key, bora_interpreted_type(interpreter), payload, size, key,
                    capacity);
}

bool bora_has_flat_keys(const bora_type *type)
{
    return type->flatten_key ||
           (type->interpreter && type->interpreter->extract_key == extract_key &&
            !bora_interpreted_type(type->interpreter)->flat_key);
}

size_t bora_flatten_key(const void *descriptor, const void *key, size_t size, void *flat,
                        size_t capacity)
{
    const bora_type *type = descriptor;
    if (!bora_has_flat_keys(type))
        return 0;
    return type->flatten_key
               ? type->flatten_key(key, size, flat, capacity)
               : copy_key(bora_copy_flat_key, bora_interpreted_type(type->interpreter), key, size,
                          flat, capacity);
}

struct request {
    const struct bora_model_type *type;
    const bora_type *descriptor;
};

static void interpret(struct bora_model *model, void *context)
{
    struct request *request = context;
    struct bora_model_type *type = bora_resolve(request->type);
    struct interpreted *made = bora_model_allocate(model, sizeof *made);
    made->type = type;
    made->interpreter.check = check;
    bora_describe_types(model, &made->type, 1, &made->information);
    if (type->keyed) {
        bora_plan_hashed_key(model, type);
        made->interpreter.check_key = check_key;
        made->interpreter.extract_key = extract_key;
    }
    made->descriptor = (bora_type){
        .name = type->wire_name,
        .keyed = type->keyed,
        .representation = type->traits & BORA_PREFERS_XCDR2 ? BORA_XCDR2 : BORA_XCDR1,
        .xcdr2_only = type->traits & BORA_NEEDS_XCDR2,
        .information = &made->information,
        .interpreter = &made->interpreter,
    };
    request->descriptor = &made->descriptor;
}

int bora_interpret_type(struct bora_model *model, const struct bora_model_type *type,
                        const bora_type **descriptor)
{
    struct request request = {type};
    int status = bora_model_try(model, interpret, &request);
    *descriptor = request.descriptor;
    return status;
}
