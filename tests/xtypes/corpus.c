/* For every type: its identifiers against idlc's, and all that is done with a type that was loaded
 * from its objects against the generated code. Usage: xtypes-corpus FILE... */
#include <dds/dds.h>

#include "api/types/payload/transcode.h"
#include "api/types/xtypes/assignability.h"
#include "api/types/xtypes/identifier.h"
#include "api/types/xtypes/interpreter.h"
#include "api/types/xtypes/load.h"
#include "api/types/xtypes/print.h"
#include "engine/history/payload.h"
#include "tests/types/support/catalog.h"
#include "tests/types/support/random.h"
#include "tests/types/support/require.h"
#include "tests/xtypes/mirror.h"

enum departure {
    NONE,
    INT8,
    LABELS,
    ARRAYS,
    RECURSION,
    DEPARTURES,
};

static const char *const departures[DEPARTURES] = {
    [NONE] = "equal to idlc's",
    [INT8] = "idlc 0.10 describes int8 as char and uint8 as octet",
    [LABELS] = "idlc 0.10 does not sort a member's labels",
    [ARRAYS] = "idlc 0.10 calls an array large by its size, and not by its dimensions",
    [RECURSION] = "idlc 0.10 cannot describe a recursive type",
};

static enum departure departure_in(const struct bora_model_type *type)
{
    if (type->kind == BORA_KIND_INT8 || type->kind == BORA_KIND_UINT8)
        return INT8;
    uint64_t size = 1, largest = 0;
    for (size_t i = 0; i < type->dimension_count; i++) {
        size *= type->dimensions[i];
        largest = type->dimensions[i] > largest ? type->dimensions[i] : largest;
    }
    if (size > 255 && largest <= 255)
        return ARRAYS;
    enum departure found = type->element ? departure_in(type->element) : NONE;
    for (size_t i = 0; i < type->member_count && !found; i++) {
        const struct bora_member *member = &type->members[i];
        for (size_t j = 1; j < member->label_count; j++) {
            if (member->labels[j].integer < member->labels[j - 1].integer)
                return LABELS;
        }
        found = departure_in(member->type);
    }
    return found;
}

static bool has_ids(const bora_type_information *ours, unsigned form, const bora_type_id ids[2])
{
    return bora_type_id_compare(&bora_own_object(ours, form)->id, &ids[0]) == 0 &&
           bora_type_id_compare(&bora_own_object(ours, form + 1)->id, &ids[1]) == 0;
}

static enum departure compare_with_idlc(const struct bora_test_type *type)
{
    const bora_type_information *ours = type->bora->information;
    const struct dds_type_meta_ser *theirs = &type->cyclone->type_information;
    const char *name = type->bora->name;
    bora_type_id ids[2];
    if (!theirs->sz) {
        BORA_REQUIRE(ours->recursive, name);
        return RECURSION;
    }
    BORA_REQUIRE(bora_information_get(theirs->data, theirs->sz, ids), name);
    enum departure departure = departure_in(type->model);
    BORA_REQUIRE(has_ids(ours, 0, ids) == (departure == NONE), name);
    BORA_REQUIRE(has_ids(ours, BORA_FORM_OLD_OBJECTS, ids), name);

    /* The minimal object's size and its number of dependencies. */
    const uint8_t *counts = theirs->data + 36;
    BORA_REQUIRE(
        bora_own_object(ours, BORA_FORM_OLD_OBJECTS)->size == bora_cdr_load(counts, 4, false) &&
            ours->dependencies[BORA_FORM_OLD_OBJECTS] == bora_cdr_load(counts + 4, 4, false),
        name);
    return departure;
}

static void require_same(const bora_type *made, const struct bora_test_type *type)
{
    BORA_REQUIRE(bora_type_id_compare(&bora_own_object(made->information, 0)->id,
                                      &bora_own_object(type->bora->information, 0)->id) == 0,
                 type->bora->name);
}

static void prints_as_itself(const struct bora_model_type *loaded,
                             const struct bora_test_type *type)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    BORA_REQUIRE(bora_print_idl(out, loaded) == 0 && fclose(out) == 0, type->bora->name);
    struct bora_model *model = bora_idl_create(NULL);
    if (bora_idl_load_text(model, "printed.idl", text, size, NULL) < 0)
        errx(EXIT_FAILURE, "%s\n%s", bora_model_error(model), text);
    const bora_type *made;
    BORA_REQUIRE(bora_interpret_type(model, bora_idl_find(model, type->bora->name), &made) == 0,
                 text);
    require_same(made, type);
    bora_model_destroy(model);
    free(text);
}

static void checks_alike(const struct bora_payload_interpreter *ours, const bora_type *generated,
                         const uint8_t *payload, size_t size)
{
    uint8_t hashes[2][BORA_KEY_HASH_SIZE] = {0};
    /* Type objects do not say that a type rules out XCDR1. */
    if (generated->xcdr2_only && payload[1] < BORA_CDR_FINAL)
        return;
    int result = generated->check(payload, size, hashes[0]);
    BORA_REQUIRE(ours->check(ours, payload, size, hashes[1]) == result, generated->name);
    BORA_REQUIRE(result < 0 || memcmp(hashes[0], hashes[1], sizeof *hashes) == 0, generated->name);
    if (result < 0 || !generated->keyed)
        return;

    uint8_t key[4096];
    size_t key_size = ours->extract_key(ours, payload, size, key, sizeof key);
    BORA_REQUIRE(generated->check_key(key, key_size, hashes[1]) == 0 &&
                     memcmp(hashes[0], hashes[1], sizeof *hashes) == 0,
                 generated->name);
    key_size = generated->extract_key(payload, size, key, sizeof key);
    BORA_REQUIRE(ours->check_key(ours, key, key_size, hashes[1]) == 0 &&
                     memcmp(hashes[0], hashes[1], sizeof *hashes) == 0,
                 generated->name);
    if (!generated->flatten_key)
        return;
    uint8_t flat[sizeof key], our_flat[sizeof key];
    size_t our_size = bora_flatten_key(&(bora_type){.interpreter = ours}, key, key_size, our_flat,
                                       sizeof our_flat);
    key_size = generated->flatten_key(key, key_size, flat, sizeof flat);
    BORA_REQUIRE(our_size == key_size && memcmp(our_flat, flat, key_size) == 0, generated->name);
    BORA_REQUIRE(ours->check_key(ours, flat, key_size, hashes[1]) ==
                         generated->check_key(flat, key_size, hashes[0]) &&
                     memcmp(hashes[0], hashes[1], sizeof *hashes) == 0,
                 generated->name);
}

/* Returns how many values it compared. */
static size_t reads_alike(const struct bora_model_type *loaded, const bora_type *made,
                          const struct bora_test_type *type)
{
    size_t values = 0;
    for (uint64_t round = 0, seed = 1; round < bora_test_rounds(20); round++) {
        void *sample = bora_test_sample(type, round, round);
        struct bora_test_payload payload = bora_test_encode(
            type->bora, sample, type->bora->xcdr2_only || round % 2 ? BORA_XCDR2 : BORA_XCDR1);
        values += bora_test_mirror(loaded, payload.bytes, payload.size, sample, made->name);
        for (int damage = 0; damage < 8; damage++) {
            checks_alike(made->interpreter, type->bora, payload.bytes, payload.size);
            payload.bytes[bora_test_below(&seed, payload.size)] =
                (uint8_t)bora_test_below(&seed, 5);
        }
        free(payload.bytes);
        bora_test_free(type, sample);
    }
    return values;
}

static size_t try_loading(const struct bora_test_type *type, unsigned form)
{
    const bora_type_information *information = type->bora->information;
    struct bora_loaded_type loaded;
    BORA_REQUIRE(
        bora_type_load(information->library, &bora_own_object(information, form)->id, &loaded) == 0,
        bora_model_error(loaded.model));
    BORA_REQUIRE(loaded.part_count == information->dependencies[form], type->bora->name);
    char why[512];
    BORA_REQUIRE(bora_is_assignable(loaded.type, type->model, BORA_DISALLOW_TYPE_COERCION, why,
                                    sizeof why) &&
                     bora_is_assignable(type->model, loaded.type, 0, why, sizeof why),
                 why);
    const bora_type *made;
    BORA_REQUIRE(bora_interpret_type(loaded.model, loaded.type, &made) == 0,
                 bora_model_error(loaded.model));
    if (form == BORA_FORM_COMPLETE || !information->recursive) /* cycles are hashed by name */
        require_same(made, type);
    if (form == BORA_FORM_COMPLETE)
        prints_as_itself(loaded.type, type);
    size_t values = reads_alike(loaded.type, made, type);
    bora_model_destroy(loaded.model);
    return values;
}

static struct bora_test_payload transcode(const struct bora_test_type *type,
                                          struct bora_test_payload payload, bool key_only,
                                          unsigned from, unsigned to)
{
    struct bora_conversion conversion = {payload.bytes, payload.size, key_only, from, to};
    struct bora_test_payload result = {.size = bora_transcoded_size(type->model, &conversion)};
    if (result.size)
        bora_transcode(type->model, &conversion, result.bytes = malloc(result.size), result.size);
    return result;
}

/* Generated code's XCDR1 has one form, but its XCDR2 has shorter member headers than a
 * transcoder's. So values are compared as XCDR1. */
static void require_value(const struct bora_test_type *type, struct bora_test_payload payload,
                          bool key_only, unsigned from, struct bora_test_payload expected)
{
    struct bora_test_payload xcdr1 = transcode(type, payload, key_only, from, BORA_ENCODING_XCDR1);
    BORA_REQUIRE(xcdr1.size && bora_test_same_bytes(xcdr1, expected), type->bora->name);
    free(xcdr1.bytes);
}

/* Returns how many encodings held the value. */
static size_t survives_encodings(const struct bora_test_type *type, const void *sample,
                                 bool key_only)
{
    static const unsigned encodings[] = {
        BORA_ENCODING_XCDR2, BORA_ENCODING_XCDR2 | BORA_ENCODING_BARE_ENUMS | BORA_WIDE_FAST_CDR_2,
        BORA_ENCODING_XCDR1 | BORA_WIDE_STANDARD, BORA_ENCODING_XCDR1 | BORA_WIDE_ROS,
        BORA_ENCODING_XCDR1 | BORA_ENCODING_CLASSIC | BORA_WIDE_FAST_CDR_1};
    __auto_type encode = key_only ? bora_test_encode_key : bora_test_encode;
    struct bora_test_payload xcdr1 = encode(type->bora, sample, BORA_XCDR1);
    struct bora_test_payload xcdr2 = encode(type->bora, sample, BORA_XCDR2);
    require_value(type, xcdr2, key_only, 0, xcdr1);
    size_t held = 0;
    for (size_t i = 0; i < sizeof encodings / sizeof *encodings; i++) {
        struct bora_test_payload other = transcode(type, xcdr1, key_only, 0, encodings[i]);
        /* Classic CDR gives absent members values, which in a recursive type have no end. */
        bool fills_in =
            encodings[i] & BORA_ENCODING_CLASSIC && type->model->traits & BORA_HAS_PARAMETERS;
        BORA_REQUIRE(other.size || (fills_in && type->bora->information->recursive) ||
                         type->bora->information->wchar_size & 4,
                     type->bora->name);
        if (!other.size)
            continue;
        struct bora_test_payload back =
            transcode(type, other, key_only, encodings[i], BORA_ENCODING_XCDR2);
        uint8_t hash[BORA_KEY_HASH_SIZE] = {0};
        BORA_REQUIRE((key_only ? type->bora->check_key : type->bora->check)(back.bytes, back.size,
                                                                            hash) == 0 &&
                         memcmp(hash, xcdr1.key_hash, sizeof hash) == 0,
                     type->bora->name);
        if (!fills_in)
            require_value(type, back, key_only, 0, xcdr1);
        held++;
        free(back.bytes);
        free(other.bytes);
    }
    free(xcdr1.bytes);
    free(xcdr2.bytes);
    return held;
}

static size_t try_transcoding(const struct bora_test_type *type)
{
    size_t held = 0;
    for (uint64_t round = 0; round < bora_test_rounds(10) && !type->bora->xcdr2_only; round++) {
        void *sample = bora_test_sample(type, round, round);
        for (int key_only = 0; key_only <= type->bora->keyed; key_only++)
            held += survives_encodings(type, sample, key_only);
        bora_test_free(type, sample);
    }
    return held;
}

int main(int argc, char **argv)
{
    (void)argc;
    struct bora_test_catalog catalog = bora_test_catalog_load(argv + 1);
    size_t counts[DEPARTURES] = {0}, values = 0, conversions = 0;
    for (size_t i = 0; i < catalog.count; i++) {
        if (catalog.types[i].cyclone)
            counts[compare_with_idlc(&catalog.types[i])]++;
        values += try_loading(&catalog.types[i], 0);
        values += try_loading(&catalog.types[i], BORA_FORM_COMPLETE);
        conversions += try_transcoding(&catalog.types[i]);
    }
    BORA_REQUIRE(conversions > catalog.count, "values were converted");
    for (enum departure i = 0; i < DEPARTURES; i++) {
        printf("%3zu %s\n", counts[i], departures[i]);
        BORA_REQUIRE(counts[i] > 0, departures[i]);
    }
    printf("%zu types, %zu values\n", catalog.count, values);
    BORA_REQUIRE(values > catalog.count, "values were walked");
    bora_test_catalog_free(&catalog);
    return EXIT_SUCCESS;
}
