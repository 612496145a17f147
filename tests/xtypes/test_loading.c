/* Type objects that no compiler here would make. */
#include <criterion/criterion.h>

#include "api/types/xtypes/assignability.h"
#include "api/types/xtypes/identifier.h"
#include "api/types/xtypes/interpreter.h"
#include "api/types/xtypes/load.h"
#include "api/types/xtypes/lookup_message.h"
#include "engine/history/payload.h"
#include "tests/support/check.h"
#include "tests/xtypes/text.h"

static struct bora_loaded_type loaded;

static void unload(void)
{
    bora_model_destroy(loaded.model);
}

TestSuite(loading, .fini = unload);

static int load(const bora_type_information *type)
{
    unload();
    return bora_type_load(type->library, &bora_own_object(type, BORA_FORM_COMPLETE)->id, &loaded);
}

/* Changes some bytes of a type's complete objects, wherever they are. */
static void patch(const bora_type_information *type, const void *from, const void *to, size_t size)
{
    size_t found = 0;
    for (size_t i = 0; i < type->library->count; i++) {
        const bora_type_object *object = &type->library->objects[i];
        uint8_t *at = memmem(type->library->bytes + object->offset, object->size, from, size);
        if (at && ++found)
            memcpy(at, to, size);
    }
    CHECK(found);
}

static const bora_type_id *id_of_part(const bora_type_information *type, size_t index)
{
    static bora_type_id id;
    CHECK(load(type) == 0 && index < loaded.part_count);
    id = loaded.parts[index];
    return &id;
}

Test(loading, a_type_that_contains_itself_is_refused)
{
    const char *const circles[] = {
        "struct P { long a; }; struct T { P p; };",
        "struct P { long a; }; struct T : P { long b; };",
        "struct P { long a; }; struct T { sequence<P> p; };",
        "typedef long P; typedef sequence<P> Q; struct T { Q q; };",
    };
    for (size_t i = 0; i < 4; i++) {
        const bora_type_information *type = descriptor_in(circles[i])->information;
        bora_type_id outer = i < 3 ? bora_own_object(type, 1)->id : *id_of_part(type, 0);
        patch(type, id_of_part(type, i == 3)->hash, outer.hash, sizeof outer.hash);
        cr_assert_eq(load(type), -EINVAL);
        ASSERT_CONTAINS(bora_model_error(loaded.model), "a type contains itself");
    }
}

/* A library of structs that each hold the next, `width` times. */
static int load_chain(uint32_t length, uint32_t width)
{
    char idl[4096] = "struct P { long a; }; struct T {";
    for (uint32_t i = 0; i < width; i++)
        sprintf(strchr(idl, '\0'), "P p%u;", i);
    sprintf(strchr(idl, '\0'), "};");
    const bora_type_information *type = descriptor_in(idl)->information;
    bora_type_id part = *id_of_part(type, 0);
    const bora_type_object *link = bora_own_object(type, BORA_FORM_COMPLETE);
    bora_type_object *objects = calloc(length, sizeof *objects);
    uint8_t *bytes = calloc(length, link->size);
    for (uint32_t i = 0; i < length; i++) {
        const bora_type_object *from =
            i + 1 < length ? link : bora_library_find(type->library, &part);
        objects[i] =
            (bora_type_object){{BORA_EK_COMPLETE, {i >> 8, i & 255}}, i * link->size, from->size};
        uint8_t *start =
            memcpy(bytes + objects[i].offset, type->library->bytes + from->offset, from->size);
        for (uint8_t *at; (at = memmem(start, from->size, part.hash, sizeof part.hash));)
            memcpy(at, (uint8_t[14]){(i + 1) >> 8, (i + 1) & 255}, sizeof part.hash);
    }
    unload();
    int status =
        bora_type_load(&(bora_type_library){objects, length, bytes}, &objects->id, &loaded);
    free(objects);
    free(bytes);
    return status;
}

Test(loading, depth_and_size_are_bounded)
{
    cr_assert_eq(load_chain(BORA_MODEL_MAX_DEPTH, 1), 0);
    cr_assert_eq(load_chain(BORA_MODEL_MAX_DEPTH + 1, 1), -EINVAL);
    ASSERT_CONTAINS(bora_model_error(loaded.model), "nest more than 64 deep");
    cr_assert_eq(load_chain(BORA_MAX_TYPE_OBJECTS + 1, 1), -EINVAL);
    ASSERT_CONTAINS(bora_model_error(loaded.model), "more than 4096 types");
    cr_assert_eq(load_chain(40, 2), -EINVAL);
    ASSERT_CONTAINS(bora_model_error(loaded.model), "takes more than 256 MiB");
    cr_assert_eq(load_chain(4000, 64), -EINVAL);
    ASSERT_CONTAINS(bora_model_error(loaded.model), "more than 32 MiB of memory");
}

/* E is not defined in time for H's layout to show that H is empty too. */
Test(loading, values_of_no_bytes_cannot_prolong_a_check, .timeout = 20)
{
    const struct bora_payload_interpreter *interpreter =
        descriptor_in("struct E; struct H { @external E e; }; struct E {};"
                      "struct G { @external H h[30000000]; }; struct T { G g[30000000]; };")
            ->interpreter;
    cr_assert_eq(interpreter->check(interpreter, "\0\1\0\0", 4, NULL), -EBADMSG);
}

/* Nothing judges the key of a struct that is no part of the topic's, so a peer's may be empty. */
Test(loading, keys_of_no_bytes_cannot_prolong_a_check, .timeout = 20)
{
    const bora_type_information *type =
        descriptor_in("struct E {}; struct K { @must_understand E e; long x; };"
                      "@mutable struct T { @key long id; sequence<K> many; };")
            ->information;
    patch(type, "\x11\x00\xf2", "\x31\x00\xf2", 3);
    cr_assert_eq(load(type), 0);
    const bora_type *descriptor;
    cr_assert_eq(bora_interpret_type(loaded.model, loaded.type, &descriptor), 0);
    const uint32_t key[] = {
        0x0b00, 20, BORA_CDR_LENGTH_CODE(2), 7, BORA_CDR_LENGTH_CODE(5) | 1, 4, UINT32_MAX};
    uint8_t hash[BORA_KEY_HASH_SIZE];
    cr_assert_eq(descriptor->interpreter->check_key(descriptor->interpreter, key, sizeof key, hash),
                 -EBADMSG);
}

Test(loading, names_cannot_break_out_of_the_idl)
{
    const bora_type_information *type =
        descriptor_in("struct Abcdefg { long _union; }; struct T { Abcdefg hijklmn; };")
            ->information;
    patch(type, "Abcdefg", "a:::b\n:", 7);
    patch(type, "hijklmn", "1;}\x1b[\xff%", 7);
    cr_assert_eq(load(type), 0);
    cr_assert_str_eq(idl_of(loaded.type), "module a {\n"
                                          "    @final struct xbxx {\n"
                                          "        long _union;\n"
                                          "    };\n"
                                          "};\n"
                                          "@final struct T {\n"
                                          "    ::a::xbxx xxxxxxx;\n"
                                          "};\n");
}

Test(loading, what_bora_cannot_read_is_still_judged)
{
    const char *idl =
        "union U switch (long) { case 1: long x; }; @appendable struct T { long a; U b; };";
    const bora_type_information *type = descriptor_in(idl)->information;
    patch(type, "\x11\x00\x04", "\x31\x00\x04", 3); /* makes the discriminator a key */
    cr_assert_eq(load(type), 0);
    cr_assert_str_eq(loaded.unsupported, "keyed union");
    char why[256];
    cr_assert(
        bora_is_assignable(loaded.type, type_in("@appendable struct T { long a; };"), 0, NULL, 0));
    cr_assert_not(bora_is_assignable(loaded.type, type_in(idl), 0, why, sizeof why));
    ASSERT_CONTAINS(why, "the writer has keyed union b and the reader has U b");
    const bora_type *descriptor;
    cr_assert_eq(bora_interpret_type(loaded.model, loaded.type, &descriptor), -EINVAL);
}

Test(loading, types_declared_inside_others_print_as_idl)
{
    const struct bora_model_type *type =
        type_in("struct T { enum E { A, B } e; union U switch (E) { case B: long x; } u; };");
    cr_assert(
        bora_is_assignable(type, type_in(idl_of(type)), BORA_DISALLOW_TYPE_COERCION, NULL, 0));
}

/* The numbers are those of XTypes 1.3, 7.6.3.3.3. */
Test(loading, a_request_has_the_standard_form)
{
    static struct bora_type_request request = {.number = 7,
                                               .server = {0xab},
                                               .count = 1,
                                               .ids = {{BORA_EK_MINIMAL, {9}}}},
                                    decoded;
    for (int delimited = 0; delimited < 2; delimited++) {
        uint8_t payload[256];
        request.delimited = delimited;
        size_t size = bora_type_request_encode(&request, payload);
        cr_assert_str_eq((char *)payload + 32, "dds.builtin.TOS.ab000000000000000000000000000000");
        uint8_t *operation = payload + (delimited ? 88 : 84);
        cr_assert_eq(bora_cdr_load(operation, 4, false), 0x018252d3);
        memcpy(operation, &(uint32_t){0x05aafb31}, 4);
        cr_assert(bora_type_request_decode(payload, size, &decoded) && decoded.wants_dependencies);
        cr_assert(decoded.delimited == delimited && decoded.number == 7 &&
                  decoded.server[0] == 0xab);
        cr_assert(decoded.count == 1 && bora_type_id_compare(decoded.ids, request.ids) == 0);
    }
}
