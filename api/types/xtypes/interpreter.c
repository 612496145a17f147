/* What api/tools/idl/c/key_payload.c generates, done from the model instead. */
#include "api/types/xtypes/interpreter.h"

#include <bora/cdr/key.h>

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

/* As bora_cdr_open_key() does: the standard form, or else the flat one, must fill the payload. */
static int check_key(const struct bora_payload_interpreter *interpreter, const void *payload,
                     size_t size, uint8_t key_hash[16])
{
    const struct bora_model_type *type = bora_interpreted_type(interpreter);
    bora_cdr_reader in;
    if (!bora_scan_begin(&in, type, payload, size))
        return -EBADMSG;
    in.keys_only = true;
    bora_cdr_reader scanned = in, flat = in;
    flat.flat = true;
    if (bora_scan(&scanned, type, NULL) && scanned.end - scanned.at < 4 &&
        bora_hash_key(&in, type, 0, key_hash))
        return 0;
    return bora_cdr_may_be_flat(&flat, bora_encapsulation_of(type)) &&
                   bora_hash_key(&flat, type, 0, key_hash) && flat.end - flat.at < 4
               ? 0
               : -EBADMSG;
}

static bool copy_struct(bora_cdr_writer *out, bora_cdr_reader *in,
                        const struct bora_model_type *type);

static bool copy_member(bora_cdr_writer *out, bora_cdr_reader *in,
                        const struct bora_model_type *type)
{
    if (type->kind == BORA_KIND_STRUCT)
        return copy_struct(out, in, type);
    if (bora_is_string(type))
        return bora_cdr_copy_counted(out, in, type->width, type->width == 2 ? 2 : 1);
    const struct bora_model_type *element;
    uint64_t count;
    BORA_TRY(bora_open_scalars(in, type, &element, &count));
    size_t start = bora_begin_value(out, type);
    if (type->kind == BORA_KIND_SEQUENCE)
        bora_cdr_put_uint(out, 4, (uint32_t)count);
    BORA_TRY(bora_cdr_copy_numbers(out, in, element->width, count));
    bora_end_value(out, type, start);
    return true;
}

/* A key's members keep the order of their declaration. */
static bool copy_struct(bora_cdr_writer *out, bora_cdr_reader *in,
                        const struct bora_model_type *type)
{
    uint32_t at[BORA_WALK_MAX_KEYS] = {0};
    BORA_TRY(bora_scan(in, type, at));
    size_t start = bora_begin_value(out, type);
    for (size_t i = 0; i < type->member_count; i++) {
        const struct bora_member *member = &type->members[i];
        if (!bora_is_in_key(type, member))
            continue;
        size_t rank = bora_key_rank(type, i);
        bora_cdr_open_header header = bora_begin_member(out, type, member, true);
        BORA_TRY(bora_cdr_seek(in, at, rank) && copy_member(out, in, bora_resolve(member->type)));
        bora_end_member(out, type, header, true);
    }
    bora_end_value(out, type, start);
    return true;
}

static size_t extract_key(const struct bora_payload_interpreter *interpreter, const void *payload,
                          size_t size, void *key, size_t capacity)
{
    const struct bora_model_type *type = bora_interpreted_type(interpreter);
    bora_cdr_reader in;
    if (!bora_scan_begin(&in, type, payload, size))
        return 0;
    bora_cdr_reader again = in;
    bora_cdr_writer out = bora_cdr_measuring(in.xcdr2, false);
    size_t key_size = copy_struct(&out, &in, type) ? bora_cdr_measured(&out) : 0;
    if (key_size && key_size <= capacity) {
        out = bora_cdr_writing(in.xcdr2, key, key_size);
        copy_struct(&out, &again, type);
        bora_cdr_written(&out, bora_encapsulation_of(type));
    }
    return key_size;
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
