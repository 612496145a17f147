#include "api/types/xtypes/converter.h"

#include "api/types/model/keys.h"
#include "api/types/payload/key.h"
#include "api/types/payload/transcode.h"
#include "api/types/xtypes/interpreter.h"
#include "api/types/xtypes/learnt.h"
#include "api/types/xtypes/load.h"
#include "engine/discovery/type_system.h"

static_assert((int)BORA_ENCODING_XCDR1 == BORA_XCDR1 && (int)BORA_ENCODING_XCDR2 == BORA_XCDR2,
              "a version is passed on as a representation");

struct survey {
    const struct bora_model_type *root;
    struct bora_table seen;
    unsigned forms;
};

static void survey_type(struct bora_model *scratch, struct survey *survey,
                        const struct bora_model_type *type)
{
    type = bora_resolve(type);
    void **seen = bora_table_slot_at(scratch, &survey->seen, type);
    if (*seen)
        return;
    *seen = survey;
    if (type->kind == BORA_KIND_WCHAR || type->kind == BORA_KIND_WSTRING)
        survey->forms |= BORA_WIDE_FORMS & ~bora_wide_form_in(0, type);
    if (type->traits & BORA_HAS_PARAMETERS || type->kind == BORA_KIND_BITSET ||
        bora_width_in(BORA_ENCODING_CLASSIC, type) != type->width)
        survey->forms |= BORA_ENCODING_CLASSIC;
    if (bora_is_collection(type) &&
        bora_has_size_header(type) != bora_has_size_header_in(BORA_ENCODING_BARE_ENUMS, type))
        survey->forms |= BORA_ENCODING_BARE_ENUMS;
    if (type->element)
        survey_type(scratch, survey, type->element);
    for (size_t i = 0; i < type->member_count; i++)
        survey_type(scratch, survey, type->members[i].type);
}

static void run_survey(struct bora_model *scratch, void *survey)
{
    survey_type(scratch, survey, ((struct survey *)survey)->root);
}

/* The payload forms that would change some value's bytes. All of them if memory is short, since
 * converting in vain does no harm. */
static unsigned sensitivity_of(const struct bora_model_type *type)
{
    struct bora_model *scratch = bora_model_create(NULL);
    struct survey survey = {.root = type};
    if (!scratch || bora_model_try(scratch, run_survey, &survey) < 0)
        survey.forms = BORA_PAYLOAD_FORMS;
    bora_model_destroy(scratch);
    return survey.forms;
}

static unsigned forms_of_version(bool xcdr2)
{
    return BORA_WIDE_FORMS | (xcdr2 ? BORA_ENCODING_BARE_ENUMS : BORA_ENCODING_CLASSIC);
}

bool bora_needs_conversion(const struct bora_model_type *type, unsigned encoding, bool xcdr2)
{
    return sensitivity_of(type) & forms_of_version(xcdr2) & encoding;
}

/* A key as fastddsgen sees it. */
struct fast_key {
    unsigned encoding;
    uint64_t size;  /* its estimate of the most bytes, which decides on MD5 */
    bool varies;    /* in size, so far */
    bool unusual;   /* the bytes that it hashes may not be the standard's */
    unsigned steps; /* left, since a peer's type can repeat itself without end */
};

#define MAX_KEY_STEPS 4096

static void add_key_leaf(struct fast_key *key, const struct bora_model_type *type)
{
    const struct bora_model_type *scalar = bora_is_collection(type) ? bora_element_of(type) : type;
    bool may_be_padded = scalar->width == 8 && (key->varies || type->kind == BORA_KIND_SEQUENCE ||
                                                bora_cdr_align(key->size, 4, false) % 8);
    key->unusual |= (may_be_padded && key->encoding & BORA_HASH_XCDR1) ||
                    scalar->kind == BORA_KIND_WCHAR || scalar->kind == BORA_KIND_WSTRING ||
                    (scalar->kind == BORA_KIND_ENUM && scalar->width != 4) ||
                    (bora_is_collection(type) && bora_has_size_header(type));
    key->varies |= bora_is_string(type) || type->kind == BORA_KIND_SEQUENCE;
    key->size += type->layout.wire[0].from[key->size % 8];
}

/* Its estimate aligns as XCDR1 does, whatever it then hashes. fastddsgen 2 takes all of an inner
 * struct's members, and later ones count a header for one that marks no key. */
static void add_key_struct(struct fast_key *key, const struct bora_model_type *type, bool inner)
{
    bool classic = key->encoding & BORA_ENCODING_CLASSIC;
    if (inner && !classic && !type->keyed && type->extensibility != BORA_FINAL)
        key->size = bora_cdr_align(key->size, 4, false) + 4;
    key->unusual |= inner && type->extensibility == BORA_MUTABLE;
    const struct bora_member *previous = NULL;
    for (size_t i = 0; i < type->member_count && key->steps; i++) {
        const struct bora_member *member = &type->members[i];
        const struct bora_model_type *part = bora_resolve(member->type);
        key->steps--;
        if (!bora_is_in_key(type, member)) {
            key->unusual |= inner && classic;
            continue;
        }
        key->unusual |= previous && previous->id > member->id && key->encoding & BORA_HASH_XCDR1;
        previous = member;
        if (part->kind == BORA_KIND_STRUCT)
            add_key_struct(key, part, true);
        else
            add_key_leaf(key, part);
    }
}

static struct fast_key fast_key_of(const struct bora_model_type *type, unsigned encoding)
{
    struct fast_key key = {.encoding = encoding, .steps = MAX_KEY_STEPS};
    add_key_struct(&key, type, false);
    return key;
}

/* The peer's own type is the better guide, where it is known: an inner struct that is final here
 * may be appendable there. */
static unsigned narrow_hash(const struct bora_type_converter *converter, unsigned encoding,
                            const struct bora_learnt_type *learnt)
{
    if (!converter->descriptor->keyed || !(encoding & BORA_HASH_FAST_DDS))
        return 0;
    if (!converter->hashes)
        return BORA_HASH_FAST_DDS;
    struct fast_key key = fast_key_of(converter->type, encoding);
    struct bora_loaded_type loaded = {0};
    if (learnt && bora_type_load(&learnt->library, learnt->root, &loaded) == 0)
        key.size = fast_key_of(loaded.type, encoding).size;
    bora_model_destroy(loaded.model);
    bool digested = key.size > BORA_KEY_HASH_SIZE;
    if (!key.unusual && key.steps && digested == bora_key_is_digested(converter->type))
        return 0;
    return (encoding & BORA_HASH_FORMS) | (digested ? BORA_HASH_DIGESTED : 0);
}

static void plan_key(struct bora_model *model, void *type)
{
    bora_plan_hashed_key(model, type);
}

static bool load(struct bora_type_converter *converter)
{
    const bora_type *descriptor = converter->descriptor;
    const struct bora_model_type *type;
    if (descriptor->interpreter) {
        type = bora_interpreted_type(descriptor->interpreter);
        converter->hashes = type->keyed;
    } else if ((converter->model = bora_model_create(NULL)) &&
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
    if (!descriptor->interpreter && !(descriptor->description && descriptor->check))
        return NULL;
    *converter = (struct bora_type_converter){
        .base = {narrow, measure, convert, rehash, descriptor->flatten_key},
        .descriptor = descriptor};
    return &converter->base;
}

void bora_converter_close(struct bora_type_converter *converter)
{
    bora_model_destroy(converter->model);
    converter->model = NULL;
}
