#include "api/types/xtypes/converter.h"

#include "api/types/model/build.h"
#include "api/types/payload/key.h"
#include "api/types/payload/transcode.h"
#include "api/types/xtypes/interpreter.h"
#include "api/types/xtypes/learnt.h"
#include "api/types/xtypes/load.h"
#include "engine/discovery/type_system.h"
#include "engine/history/payload.h"

static_assert((int)BORA_ENCODING_XCDR1 == BORA_XCDR1 && (int)BORA_ENCODING_XCDR2 == BORA_XCDR2,
              "a version is passed on as a representation");

struct form_search {
    const struct bora_model_type *root;
    unsigned forms;
};

static void find_forms(struct bora_model *scratch, void *context)
{
    struct form_search *search = context;
    struct bora_type_set set = {0};
    bora_type_set_add(scratch, &set, search->root);
    for (size_t i = 0; i < set.count; i++) {
        const struct bora_model_type *type = set.types[i];
        if (type->kind == BORA_KIND_WCHAR || type->kind == BORA_KIND_WSTRING)
            search->forms |= BORA_WIDE_FORMS & ~bora_wide_form_in(0, type);
        if (type->traits & BORA_HAS_PARAMETERS || type->kind == BORA_KIND_BITSET ||
            bora_width_in(BORA_ENCODING_CLASSIC, type) != type->width)
            search->forms |= BORA_ENCODING_CLASSIC;
        if (bora_is_collection(type) &&
            bora_has_size_header(type) != bora_has_size_header_in(BORA_ENCODING_BARE_ENUMS, type))
            search->forms |= BORA_ENCODING_BARE_ENUMS;
    }
}

/* The payload forms that would change some value's bytes. All of them if memory is short, since
 * a conversion that is not needed does no harm. */
static unsigned sensitivity_of(const struct bora_model_type *type)
{
    struct bora_model *scratch = bora_model_create(BORA_MODEL_MAX_MEMORY);
    struct form_search search = {.root = type};
    if (!scratch || bora_model_try(scratch, find_forms, &search) < 0)
        search.forms = BORA_PAYLOAD_FORMS;
    bora_model_destroy(scratch);
    return search.forms;
}

static unsigned forms_of_version(bool xcdr2)
{
    return BORA_WIDE_FORMS | (xcdr2 ? BORA_ENCODING_BARE_ENUMS : BORA_ENCODING_CLASSIC);
}

bool bora_needs_conversion(const struct bora_model_type *type, unsigned encoding, bool xcdr2)
{
    return sensitivity_of(type) & forms_of_version(xcdr2) & encoding;
}

static unsigned narrow_hash(const struct bora_type_converter *converter, unsigned encoding,
                            const struct bora_learnt_type *learnt)
{
    if (!converter->descriptor->keyed || !(encoding & BORA_HASH_FAST_DDS))
        return 0;
    if (!converter->hashes)
        return BORA_HASH_FAST_DDS;
    struct bora_loaded_type peer = {0};
    if (learnt)
        bora_type_load(&learnt->library, learnt->root, &peer);
    unsigned forms = bora_key_hash_forms(converter->type, peer.type, encoding);
    bora_model_destroy(peer.model);
    return forms;
}

static void plan_key(struct bora_model *model, void *type)
{
    bora_plan_hashed_key(model, type);
}

static bool load(struct bora_type_converter *converter)
{
    const bora_type *descriptor = converter->descriptor;
    const struct bora_model_type *type;
    if (descriptor->interpreter && !descriptor->interpreter->callbacks) {
        type = bora_interpreted_type(descriptor->interpreter);
        converter->hashes = type->keyed;
    } else if ((converter->model = bora_model_create(BORA_MODEL_MAX_MEMORY)) &&
               bora_model_import(converter->model, descriptor->description, &type) == 0) {
        type = bora_resolve(type);
        converter->hashes =
            type->keyed && bora_model_try(converter->model, plan_key, (void *)type) == 0;
    } else {
        bora_converter_close(converter);
        return false;
    }
    converter->sensitive_to = sensitivity_of(type);
    converter->type = type;
    return true;
}

static int narrow(struct bora_converter *base, unsigned encoding,
                  const struct bora_endpoint_type *peer)
{
    struct bora_type_converter *converter = (struct bora_type_converter *)base;
    if (!converter->type && !load(converter))
        return -ENOMEM;
    unsigned forms = converter->sensitive_to & forms_of_version(encoding & BORA_ENCODING_XCDR2);
    return (int)((encoding & (BORA_ENCODING_VERSIONS | forms)) |
                 narrow_hash(converter, encoding, peer->learnt));
}

static const struct bora_model_type *type_of(const struct bora_converter *base)
{
    return ((const struct bora_type_converter *)base)->type;
}

static size_t measure(const struct bora_converter *base, const struct bora_conversion *conversion)
{
    return bora_transcoded_size(type_of(base), conversion);
}

static void convert(const struct bora_converter *base, const struct bora_conversion *conversion,
                    void *result, size_t size)
{
    bora_transcode(type_of(base), conversion, result, size);
}

static void rehash(const struct bora_converter *base, const struct bora_conversion *conversion,
                   struct bora_key *hash)
{
    bora_cdr_reader in;
    if (!((const struct bora_type_converter *)base)->hashes ||
        !bora_scan_begin(&in, type_of(base), conversion->payload, conversion->size))
        return;
    in.keys_only = conversion->key_only;
    bora_hash_key(&in, type_of(base), conversion->to, (uint8_t *)hash);
}

struct bora_converter *bora_converter_open(struct bora_type_converter *converter,
                                           const bora_type *descriptor)
{
    bool has_code =
        descriptor->check || (descriptor->interpreter && descriptor->interpreter->callbacks);
    if (has_code ? !descriptor->description : !descriptor->interpreter)
        return NULL;
    *converter = (struct bora_type_converter){
        .base = {narrow, measure, convert, rehash, {bora_flatten_key, descriptor}},
        .descriptor = descriptor};
    return &converter->base;
}

void bora_converter_close(struct bora_type_converter *converter)
{
    bora_model_destroy(converter->model);
    converter->model = NULL;
}
