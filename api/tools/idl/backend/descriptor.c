/* Each topic type's descriptor, and the entry points in it. */
#include "api/tools/idl/backend/generator.h"

#include <inttypes.h>
#include <sys/param.h>

#include "api/tools/idl/backend/tables.h"
#include "api/types/model/keys.h"

/* Heavier types gain little from being inlined whole, and take long to compile. */
#define MAX_FLATTENED_WEIGHT 24

/* The pieces of text that a type's entry points are made of. */
struct snippets {
    const struct bora_model_type *type;
    const char *linkage;
    const char *kind;
    const char *xcdr2_only;
    const char *is_xcdr2; /* for the variable `representation` */
    const char *digest;
    const char *begin; /* starts the reader `in`, or fails */
    bool frees;        /* a sample needs `release` */
};

#define write_lines(g, snippets, ...) bora_gen_template_format(g, (snippets)->type, __VA_ARGS__)

static const char *truth(bool value)
{
    return value ? "true" : "false";
}

static struct snippets snippets_for(struct bora_generator *g, const struct bora_model_type *type)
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
        .frees = type->layout.heap && g->language->free,
        .digest = truth(bora_key_is_digested(type)),
    };
    snippets.begin = bora_gen_format(g,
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

static void write_measure(struct bora_generator *g, const struct snippets *snippets, bool draft)
{
    const struct bora_model_type *type = snippets->type;
    write_lines(g, snippets,
                "%s size_t $_%s(const void *sample, bora_representation representation)\n{",
                draft ? "static" : snippets->linkage, draft ? "measure_draft" : "measure");
    if (type->layout.always_valid) {
        bora_gen_line(g,
                      "static const size_t size[] = {%" PRIu64 ", %" PRIu64 "};\n"
                      "(void)sample;\nreturn size[%s];\n}\n",
                      payload_size(type->layout.wire[0]), payload_size(type->layout.wire[1]),
                      snippets->is_xcdr2);
        return;
    }
    if (type->keyed && g->language->check_key)
        write_lines(g, snippets,
                    "bora_cdr_writer key = bora_cdr_measuring(true, false);\n"
                    "if (!%s(&key, (const $ *)sample)) {\nreturn 0;\n}",
                    bora_gen_call(g, BORA_GEN_PUT_KEY, type));
    write_lines(g, snippets,
                "bora_cdr_writer out = bora_cdr_measuring(%s, %s);\n"
                "return %s(&out, (const $ *)sample) ? bora_cdr_measured(&out) : 0;\n}\n",
                snippets->is_xcdr2, truth(draft), bora_gen_call(g, BORA_GEN_PUT, type));
}

static const char *hash_sample(struct bora_generator *g, const struct snippets *snippets)
{
    return bora_gen_format(g,
                           "bora_cdr_key key;\nbora_cdr_key_begin(&key);\n"
                           "%s(&key, (const $ *)sample);\nbora_cdr_key_end(&key, %s, key_hash);",
                           bora_gen_call(g, BORA_GEN_KEY, snippets->type), snippets->digest);
}

static void write_encode(struct bora_generator *g, const struct snippets *snippets)
{
    write_lines(g, snippets,
                "%s void $_encode(const void *sample, bora_representation representation,\n"
                "    void *payload, size_t size, uint8_t *key_hash)\n{\n"
                "bora_cdr_writer out = bora_cdr_writing(%s, payload, size);\n"
                "%s(&out, (const $ *)sample);\n"
                "bora_cdr_written(&out, %s);",
                snippets->linkage, snippets->is_xcdr2,
                bora_gen_call(g, BORA_GEN_PUT, snippets->type), snippets->kind);
    write_lines(g, snippets, "%s\n}\n",
                snippets->type->keyed ? hash_sample(g, snippets) : "(void)key_hash;");
}

static void write_check(struct bora_generator *g, const struct snippets *snippets)
{
    const struct bora_model_type *type = snippets->type;
    const char *scan = bora_gen_call(g, BORA_GEN_SCAN, type);
    write_lines(g, snippets,
                "%s int $_check(const void *payload, size_t size, uint8_t *key_hash)\n{\n%s",
                snippets->linkage, snippets->begin);
    if (!type->keyed) {
        if (type->layout.always_valid && type->member_count && type->layout.wire[0].from[0])
            bora_gen_line(g, "if (!in.xcdr2) {\nreturn in.end >= %" PRIu64 " ? 0 : -EBADMSG;\n}",
                          type->layout.wire[0].from[0]);
        bora_gen_line(g, "(void)key_hash;\nreturn %s(&in, NULL) ? 0 : -EBADMSG;\n}\n", scan);
        return;
    }
    const char *hash = bora_gen_call(g, BORA_GEN_HASH, type);
    write_lines(g, snippets,
                "bora_cdr_key key;\nbora_cdr_key_begin(&key);\n"
                "if (!%s(&key, &in)) {\nreturn -EBADMSG;\n}\n"
                "bora_cdr_key_end(&key, %s, key_hash);\nreturn 0;\n}\n",
                hash, snippets->digest);
}

static const char *return_decoded(struct bora_generator *g, const char *decode)
{
    const char *statement = bora_gen_format(g, "return bora_cdr_result(&in, %s);", decode);
    return g->language->guard ? g->language->guard(g, statement) : statement;
}

static void write_key_calls(struct bora_generator *g, const struct snippets *snippets)
{
    const struct bora_model_type *type = snippets->type;
    const char *put = bora_gen_call(g, BORA_GEN_PUT_KEY, type);
    write_lines(g, snippets,
                "%s bora_cdr_keyed_type $_keyed = {\n%s, %s, %s,\n%s, %s, %s,\n};\n\n"
                "static int $_check_key(const void *payload, size_t size, uint8_t *key_hash)\n{\n"
                "bora_cdr_reader in;\n"
                "return bora_cdr_open_key(&$_keyed, payload, size, &in, key_hash) ? 0 : -EBADMSG;\n"
                "}\n",
                g->language->constant, bora_gen_call(g, BORA_GEN_SCAN, type),
                bora_gen_call(g, BORA_GEN_HASH, type), bora_gen_call(g, BORA_GEN_COPY_KEY, type),
                snippets->kind, snippets->xcdr2_only, snippets->digest);
    write_lines(
        g, snippets,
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
        snippets->is_xcdr2, put, put, snippets->kind, hash_sample(g, snippets));
    write_lines(
        g, snippets,
        "static int $_decode_key(const void *payload, size_t size, void *sample)\n{\n"
        "bora_cdr_reader in;\nuint8_t key_hash[BORA_KEY_HASH_SIZE];\n"
        "if (!bora_cdr_open_key(&$_keyed, payload, size, &in, key_hash)) {\n"
        "return -EBADMSG;\n}\n"
        "%s\n}\n",
        return_decoded(g, bora_gen_format(g, "%s(&in, ($ *)sample) &&\n    %s(&in, ($ *)sample)",
                                          bora_gen_call(g, BORA_GEN_RESET, type),
                                          bora_gen_call(g, BORA_GEN_GET_KEY, type))));
    for (int flat = 0; flat <= !type->flat_key; flat++) {
        const char *verb = flat ? "flatten" : "extract";
        write_lines(g, snippets,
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

static void write_descriptor(struct bora_generator *g, const struct snippets *snippets)
{
    const struct bora_model_type *type = snippets->type;
    write_lines(g, snippets,
                "%s bora_type $_type = {\n"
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
                g->language->descriptor, type->wire_name, truth(type->keyed),
                largest_payload(type, type->layout.wire),
                type->traits & BORA_PREFERS_XCDR2 ? "BORA_XCDR2" : "BORA_XCDR1",
                snippets->xcdr2_only, type->keyed ? "$_check_key" : "NULL",
                snippets->frees ? "$_release" : "NULL", snippets->frees ? "_draft" : "");
    if (type->keyed)
        write_lines(g, snippets,
                    "$_encode_key,\n$_extract_key,\n$_decode_key,\n"
                    "/* flatten_key */ %s,\n/* max_key_size */ %" PRIu64 ",",
                    type->flat_key ? "NULL" : "$_flatten_key",
                    largest_payload(type, type->key_wire));
    else
        bora_gen_line(g, "/* no key */ NULL, NULL, NULL, NULL, 0,");
    bora_gen_line(g,
                  "/* description */ %s,\n/* information */ %s,\n"
                  "/* interpreter */ NULL,\n/* reserved */ {NULL},\n};\n",
                  (char *)*bora_table_slot_at(g->model, &g->described, type),
                  (char *)*bora_table_slot_at(g->model, &g->informed, type));
}

void bora_gen_write_descriptor(struct bora_generator *g, const struct bora_model_type *type)
{
    struct snippets snippets = snippets_for(g, type);
    write_measure(g, &snippets, false);
    write_encode(g, &snippets);
    write_check(g, &snippets);
    if (type->keyed)
        write_key_calls(g, &snippets);
    write_lines(g, &snippets,
                "%s int $_decode(const void *payload, size_t size, void *sample)\n{\n%s\n%s\n}\n",
                snippets.linkage, snippets.begin,
                return_decoded(g, bora_gen_format(g, "%s(&in, ($ *)sample)",
                                                  bora_gen_call(g, BORA_GEN_GET, type))));
    if (snippets.frees) {
        write_measure(g, &snippets, true);
        bora_gen_template(g, type,
                          "static void $_release(void *sample)\n{\n$_free(($ *)sample);\n}\n");
    }
    write_descriptor(g, &snippets);
}

const char *bora_gen_begin_reading(struct bora_generator *g, const struct bora_model_type *type)
{
    return snippets_for(g, type).begin;
}

void bora_gen_write_tables(struct bora_generator *g)
{
    const struct bora_model_type **types = NULL;
    size_t count = 0;
    for (const struct bora_declaration *d = bora_idl_declarations(g->model); d; d = d->next) {
        if (bora_declares_topic_type(d, g->file)) {
            types = bora_model_extend(g->model, types, count, sizeof(void *));
            types[count++] = d->type;
        }
    }
    if (count) {
        g->described = bora_write_descriptions(g->code, types, count);
        g->informed = bora_write_type_objects(g->code, types, count);
    }
}
