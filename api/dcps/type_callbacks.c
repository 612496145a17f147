/* Descriptors for types that are supplied as callbacks. Their own functions are NULL, so each call
 * goes the way that is there anyway for untyped topics, and compiled types pay nothing. */
#include "api/dcps/error.h"
#include "api/dcps/type_calls.h"
#include "api/types/xtypes/interpreter.h"

#include <stdlib.h>
#include <string.h>

struct supplied_type {
    struct bora_payload_interpreter interpreter;
    bora_type_callbacks callbacks;
    struct bora_model *model;                         /* NULL unless the description is needed */
    const struct bora_payload_interpreter *described; /* likewise */
    bora_type descriptor;
    char name[];
};

static int check(const struct bora_payload_interpreter *interpreter, const void *payload,
                 size_t size, uint8_t key_hash[16])
{
    const struct supplied_type *type = (const struct supplied_type *)interpreter;
    return type->callbacks.check
               ? type->callbacks.check(type->callbacks.context, payload, size, key_hash)
               : type->described->check(type->described, payload, size, key_hash);
}

static int check_key(const struct bora_payload_interpreter *interpreter, const void *payload,
                     size_t size, uint8_t key_hash[16])
{
    const struct supplied_type *type = (const struct supplied_type *)interpreter;
    return type->callbacks.check_key
               ? type->callbacks.check_key(type->callbacks.context, payload, size, key_hash)
               : type->described->check_key(type->described, payload, size, key_hash);
}

static size_t extract_key(const struct bora_payload_interpreter *interpreter, const void *payload,
                          size_t size, void *key, size_t capacity)
{
    const struct supplied_type *type = (const struct supplied_type *)interpreter;
    return type->callbacks.extract_key
               ? type->callbacks.extract_key(type->callbacks.context, payload, size, key, capacity)
               : type->described->extract_key(type->described, payload, size, key, capacity);
}

static bool checks_payloads(const bora_type_callbacks *given)
{
    return given->check && (!given->keyed || (given->check_key && given->extract_key));
}

static int check_callbacks(const bora_type_callbacks *given)
{
    if (!given || !given->name)
        return bora_refuse(-EINVAL, "a type needs a name");
    if (!given->sample_size || !given->measure || !given->encode || !given->decode)
        return BORA_FAIL(-EINVAL, "type %s needs sample_size, measure, encode and decode",
                         given->name);
    if (given->keyed && (!given->encode_key || !given->decode_key))
        return BORA_FAIL(-EINVAL, "type %s is keyed, so it needs encode_key and decode_key",
                         given->name);
    if (!given->description && !checks_payloads(given))
        return BORA_FAIL(-EINVAL, "type %s needs a description, or else %s", given->name,
                         given->keyed ? "check, check_key and extract_key" : "check");
    if (given->announce_description && (!given->description || given->information))
        return bora_refuse(-EINVAL, "announce_description needs a description and no information");
    return bora_check_reserved(given->reserved, sizeof given->reserved);
}

static int interpret_description(struct supplied_type *type)
{
    if (!(type->model = bora_model_create(BORA_MODEL_MAX_MEMORY)))
        return bora_out_of_memory();
    const struct bora_model_type *root;
    const bora_type *described;
    int result = bora_model_import(type->model, type->callbacks.description, &root);
    if (result == 0 && bora_resolve(root)->kind != BORA_KIND_STRUCT &&
        bora_resolve(root)->kind != BORA_KIND_UNION)
        return BORA_FAIL(-EINVAL, "type %s is described as no struct or union", type->name);
    if (result < 0 || (result = bora_interpret_type(type->model, root, &described)) < 0)
        return BORA_FAIL(result, "type %s: %s", type->name, bora_model_error(type->model));
    if (described->keyed != type->callbacks.keyed)
        return BORA_FAIL(-EINVAL, "type %s and its description disagree on whether it has a key",
                         type->name);
    type->described = described->interpreter;
    if (type->callbacks.announce_description)
        type->descriptor.information = described->information;
    return 0;
}

int bora_type_create(const bora_type_callbacks *given, const bora_type **descriptor)
{
    *descriptor = NULL;
    int result = bora_refuse_in_callback();
    if (result < 0 || (result = check_callbacks(given)) < 0)
        return result;
    size_t name_size = strlen(given->name) + 1;
    struct supplied_type *type = calloc(1, sizeof *type + name_size);
    if (!type)
        return bora_out_of_memory();
    type->interpreter =
        (struct bora_payload_interpreter){check, given->keyed ? check_key : NULL,
                                          given->keyed ? extract_key : NULL, &type->callbacks};
    type->callbacks = *given;
    type->callbacks.name = memcpy(type->name, given->name, name_size);
    type->descriptor = (bora_type){.name = type->name,
                                   .keyed = given->keyed,
                                   .sample_size = given->sample_size,
                                   .max_payload_size = given->max_payload_size,
                                   .representation = given->representation,
                                   .xcdr2_only = given->xcdr2_only,
                                   .flatten_key = given->keyed ? given->flatten_key : NULL,
                                   .max_key_size = given->max_key_size,
                                   .description = given->description,
                                   .information = given->information,
                                   .interpreter = &type->interpreter};
    if (given->announce_description || !checks_payloads(given))
        result = interpret_description(type);
    if (result < 0)
        bora_type_delete(&type->descriptor);
    else
        *descriptor = &type->descriptor;
    return result;
}

void bora_type_delete(const bora_type *descriptor)
{
    if (!descriptor || !bora_callbacks_of(descriptor))
        return;
    struct supplied_type *type = (struct supplied_type *)descriptor->interpreter;
    bora_model_destroy(type->model);
    free(type);
}
