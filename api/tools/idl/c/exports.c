/* The functions that a header declares, and each type's descriptor. */
#include "api/tools/idl/c/generator.h"

#include <inttypes.h>
#include <sys/param.h>

#include "api/types/model/keys.h"

/* Heavier types gain little from being inlined whole, and take long to compile. */
#define MAX_FLATTENED_WEIGHT 24

/* The pieces of C that a type's entry points are made of. */
struct snippets {
    const struct bora_model_type *type;
    const char *linkage;
    const char *kind;
    const char *xcdr2_only;
    const char *is_xcdr2; /* for the variable `representation` */
    const char *digest;
    const char *begin; /* starts the reader `in`, or fails */
};

#define write_lines(c, snippets, ...) \
    bora_c_template(c, (snippets)->type, bora_c_format(c, __VA_ARGS__))

static const char *truth(bool value)
{
    return value ? "true" : "false";
}

static struct snippets snippets_for(struct bora_c *c, const struct bora_model_type *type)
{
    static const char *const kinds[] = {"BORA_CDR_FINAL", "BORA_CDR_APPENDABLE",
                                        "BORA_CDR_MUTABLE"};
    struct snippets snippets = {
        .type = type,
        .linkage =
            type->layout.weight <= MAX_FLATTENED_WEIGHT ? "BORA_CDR_FLATTEN static" : "static",
        .kind = kinds[type->extensibility],
        .xcdr2_only = truth(type->traits & BORA_NEEDS_XCDR2),
        .is_xcdr2 = type->traits & BORA_NEEDS_XCDR2     ? "((void)representation, true)"
                    : type->traits & BORA_PREFERS_XCDR2 ? "representation != BORA_XCDR1"
                                                        : "representation == BORA_XCDR2",
        .digest = truth(bora_key_is_digested(type)),
    };
    snippets.begin = bora_c_format(c,
                                   "bora_cdr_reader in;\n"
                                   "if (!bora_cdr_begin(&in, payload, size, %s, %s)) {\n"
                                   "return -EBADMSG;\n}",
                                   snippets.kind, snippets.xcdr2_only);
    return snippets;
}

static uint64_t payload_size(struct bora_extent body)
{
    return 4 + roundup(body.from[0], 4);
}

static void write_measure(struct bora_c *c, const struct snippets *snippets, bool draft)
{
    const struct bora_model_type *type = snippets->type;
    write_lines(c, snippets,
                "%s size_t $_%s(const void *sample, bora_representation representation)\n{",
                draft ? "static" : snippets->linkage, draft ? "measure_draft" : "measure");
    if (type->layout.always_valid) {
        bora_c_line(c,
                    "static const size_t size[] = {%" PRIu64 ", %" PRIu64 "};\n"
                    "(void)sample;\nreturn size[%s];\n}\n",
                    payload_size(type->layout.wire[0]), payload_size(type->layout.wire[1]),
                    snippets->is_xcdr2);
        return;
    }
    write_lines(c, snippets,
                "bora_cdr_writer out = bora_cdr_measuring(%s, %s);\n"
                "return %s(&out, (const $ *)sample) ? bora_cdr_measured(&out) : 0;\n}\n",
                snippets->is_xcdr2, truth(draft), bora_c_call(c, BORA_C_PUT, type));
}

static const char *hash_sample(struct bora_c *c, const struct snippets *snippets)
{
    return bora_c_format(c,
                         "bora_cdr_key key;\nbora_cdr_key_begin(&key);\n"
                         "%s(&key, (const $ *)sample);\nbora_cdr_key_end(&key, %s, key_hash);",
                         bora_c_call(c, BORA_C_KEY, snippets->type), snippets->digest);
}

static void write_encode(struct bora_c *c, const struct snippets *snippets)
{
    write_lines(c, snippets,
                "%s void $_encode(const void *sample, bora_representation representation,\n"
                "    void *payload, size_t size, uint8_t *key_hash)\n{\n"
                "bora_cdr_writer out = bora_cdr_writing(%s, payload, size);\n"
                "%s(&out, (const $ *)sample);\n"
                "bora_cdr_written(&out, %s);",
                snippets->linkage, snippets->is_xcdr2, bora_c_call(c, BORA_C_PUT, snippets->type),
                snippets->kind);
    write_lines(c, snippets, "%s\n}\n",
                snippets->type->keyed ? hash_sample(c, snippets) : "(void)key_hash;");
}

static void write_check(struct bora_c *c, const struct snippets *snippets)
{
    const struct bora_model_type *type = snippets->type;
    const char *scan = bora_c_call(c, BORA_C_SCAN, type);
    write_lines(c, snippets,
                "%s int $_check(const void *payload, size_t size, uint8_t *key_hash)\n{\n%s",
                snippets->linkage, snippets->begin);
    if (!type->keyed) {
        if (type->layout.always_valid && type->member_count && type->layout.wire[0].from[0])
            bora_c_line(c, "if (!in.xcdr2) {\nreturn in.end >= %" PRIu64 " ? 0 : -EBADMSG;\n}",
                        type->layout.wire[0].from[0]);
        bora_c_line(c, "(void)key_hash;\nreturn %s(&in, NULL) ? 0 : -EBADMSG;\n}\n", scan);
        return;
    }
    const char *hash = bora_c_call(c, BORA_C_HASH, type);
    write_lines(c, snippets,
                "bora_cdr_key key;\nbora_cdr_key_begin(&key);\n"
                "if (!%s(&key, &in)) {\nreturn -EBADMSG;\n}\n"
                "bora_cdr_key_end(&key, %s, key_hash);\nreturn 0;\n}\n",
                hash, snippets->digest);
}

static void write_key_calls(struct bora_c *c, const struct snippets *snippets)
{
    const struct bora_model_type *type = snippets->type;
    const char *put = bora_c_call(c, BORA_C_PUT_KEY, type);
    write_lines(c, snippets,
                "static const bora_cdr_keyed_type $_keyed = {\n%s, %s, %s,\n%s, %s, %s,\n};\n\n"
                "static int $_check_key(const void *payload, size_t size, uint8_t *key_hash)\n{\n"
                "bora_cdr_reader in;\n"
                "return bora_cdr_open_key(&$_keyed, payload, size, &in, key_hash) ? 0 : -EBADMSG;\n"
                "}\n",
                bora_c_call(c, BORA_C_SCAN, type), bora_c_call(c, BORA_C_HASH, type),
                bora_c_call(c, BORA_C_COPY_KEY, type), snippets->kind, snippets->xcdr2_only,
                snippets->digest);
    write_lines(
        c, snippets,
        "static size_t $_encode_key(const void *sample, bora_representation representation,\n"
        "    void *payload, size_t capacity, uint8_t *key_hash)\n{\n"
        "bora_cdr_writer out = bora_cdr_measuring(%s, false);\n"
        "if (!%s(&out, (const $ *)sample)) {\nreturn 0;\n}\n"
        "size_t size = bora_cdr_measured(&out);\n"
        "if (size <= capacity) {\n"
        "out = bora_cdr_writing(out.xcdr2, payload, size);\n"
        "%s(&out, (const $ *)sample);\n"
        "bora_cdr_written(&out, %s);\n}\n"
        "%s\nreturn size;\n}\n",
        snippets->is_xcdr2, put, put, snippets->kind, hash_sample(c, snippets));
    write_lines(
        c, snippets,
        "static int $_decode_key(const void *payload, size_t size, void *sample)\n{\n"
        "bora_cdr_reader in;\nuint8_t key_hash[BORA_KEY_HASH_SIZE];\n"
        "if (!bora_cdr_open_key(&$_keyed, payload, size, &in, key_hash)) {\n"
        "return -EBADMSG;\n}\n"
        "return bora_cdr_result(&in, %s(&in, ($ *)sample) &&\n    %s(&in, ($ *)sample));\n}\n",
        bora_c_call(c, BORA_C_RESET, type), bora_c_call(c, BORA_C_GET_KEY, type));
    for (int flat = 0; flat <= !type->flat_key; flat++) {
        const char *verb = flat ? "flatten" : "extract";
        write_lines(c, snippets,
                    "static size_t $_%s_key(const void *payload, size_t size, void *key,\n"
                    "    size_t capacity)\n{\n"
                    "return bora_cdr_%s_key(&$_keyed, payload, size, key, capacity);\n}\n",
                    verb, verb);
    }
}

/* The most bytes that a payload can take, or 0 if that has no limit. */
static uint64_t largest_payload(const struct bora_model_type *type, const struct bora_extent *wire)
{
    uint64_t largest = payload_size(wire[1]);
    if (!(type->traits & BORA_NEEDS_XCDR2))
        largest = MAX(largest, payload_size(wire[0]));
    return largest <= UINT32_MAX ? largest : 0;
}

static void write_descriptor(struct bora_c *c, const struct snippets *snippets)
{
    const struct bora_model_type *type = snippets->type;
    write_lines(c, snippets,
                "const bora_type $_type = {\n"
                "/* name */ \"%s\",\n"
                "/* keyed */ %s,\n"
                "/* sample_size */ sizeof($),\n"
                "/* max_payload_size */ %" PRIu64 ",\n"
                "/* representation */ %s,\n"
                "/* xcdr2_only */ %s,\n"
                "$_measure,\n$_encode,\n$_check,\n"
                "/* check_key */ %s,\n"
                "$_decode,\n"
                "/* release */ %s,\n"
                "/* measure_draft */ $_measure%s,",
                type->wire_name, truth(type->keyed), largest_payload(type, type->layout.wire),
                type->traits & BORA_PREFERS_XCDR2 ? "BORA_XCDR2" : "BORA_XCDR1",
                snippets->xcdr2_only, type->keyed ? "$_check_key" : "NULL",
                type->layout.heap ? "$_release" : "NULL", type->layout.heap ? "_draft" : "");
    if (type->keyed)
        write_lines(c, snippets,
                    "$_encode_key,\n$_extract_key,\n$_decode_key,\n"
                    "/* flatten_key */ %s,\n/* max_key_size */ %" PRIu64 ",",
                    type->flat_key ? "NULL" : "$_flatten_key",
                    largest_payload(type, type->key_wire));
    else
        bora_c_line(c, "/* no key */ NULL, NULL, NULL, NULL, 0,");
    bora_c_line(c,
                "/* description */ %s,\n/* information */ %s,\n"
                "/* interpreter */ NULL,\n/* reserved */ {NULL},\n};\n",
                (char *)*bora_table_slot_at(c->model, &c->described, type),
                (char *)*bora_table_slot_at(c->model, &c->informed, type));
}

static void write_topic_exports(struct bora_c *c, const struct snippets *snippets)
{
    const struct bora_model_type *type = snippets->type;
    write_lines(c, snippets,
                "int $_view_open($_view *view, const void *payload, size_t size)\n{\n%s\n"
                "view->source = bora_view_of(&in, size);\n"
                "return %s(&in, view->at) ? 0 : -EBADMSG;\n}\n",
                snippets->begin, bora_c_call(c, BORA_C_SCAN, type));
    write_measure(c, snippets, false);
    write_encode(c, snippets);
    write_check(c, snippets);
    if (type->keyed)
        write_key_calls(c, snippets);
    write_lines(c, snippets,
                "%s int $_decode(const void *payload, size_t size, void *sample)\n{\n%s\n"
                "return bora_cdr_result(&in, %s(&in, ($ *)sample));\n}\n",
                snippets->linkage, snippets->begin, bora_c_call(c, BORA_C_GET, type));
    if (type->layout.heap) {
        write_measure(c, snippets, true);
        bora_c_template(c, type,
                        "static void $_release(void *sample)\n{\n$_free(($ *)sample);\n}\n");
    }
    write_descriptor(c, snippets);
}

void bora_c_write_exports(struct bora_c *c, const struct bora_model_type *type)
{
    struct snippets snippets = snippets_for(c, type);
    write_lines(c, &snippets,
                "/* %s */\n\n"
                "static_assert(sizeof($) == %zu, \"bora-idl assumes natural 64-bit layout\");\n\n"
                "int $_init($ *sample)\n{\nmemset(sample, 0, sizeof *sample);",
                type->wire_name, type->layout.size);
    if (type->layout.zero_default)
        bora_c_line(c, "return 0;\n}\n");
    else
        bora_c_line(c,
                    "bora_cdr_reader in = bora_cdr_reading(NULL, 0, false, false);\n"
                    "return bora_cdr_result(&in, %s(&in, sample));\n}\n",
                    bora_c_call(c, BORA_C_RESET, type));
    write_lines(c, &snippets,
                "void $_free($ *sample)\n{\n%s(sample);\n}\n\n"
                "bool $_view_next(bora_elements *elements, $_view *view)\n{\n"
                "bora_cdr_reader in = bora_view_reader(&elements->source, elements->at);\n"
                "BORA_TRY(elements->remaining && %s(&in, view->at));\n"
                "view->source = elements->source;\n"
                "elements->at = bora_cdr_position(&in);\n"
                "elements->remaining--;\nreturn true;\n}\n",
                type->layout.heap ? bora_c_call(c, BORA_C_FREE, type) : "(void)",
                bora_c_call(c, BORA_C_SCAN, type));
    if (!type->nested)
        write_topic_exports(c, &snippets);
}
