/* Any bytes as a type lookup reply, and what is then done with the type: assignability, printing,
 * describing and reading samples. An input is which known type to compare with, a sample's size in
 * one byte, the sample and the reply. Its first object is taken for the topic's type. */
#include <stdlib.h>

#include "api/tools/idl/parse/load.h"
#include "api/types/payload/walk.h"
#include "api/types/xtypes/assignability.h"
#include "api/types/xtypes/interpreter.h"
#include "api/types/xtypes/learnt.h"
#include "api/types/xtypes/load.h"
#include "api/types/xtypes/lookup_message.h"
#include "api/types/xtypes/print.h"
#include "engine/history/payload.h"
#include "tests/fuzz/fuzzer.h"

#define MAX_KNOWN 256
#define SAMPLE_SIZE 64

static struct bora_model *model;
static struct {
    const struct bora_model_type *type;
    const bora_type *descriptor;
} known[MAX_KNOWN];
static size_t known_count;
static struct bora_type_request request;
static FILE *nowhere;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    model = bora_idl_create(NULL);
    BORA_FUZZ_REQUIRE(bora_idl_load(model, IDL_DIR "/corpus.idl", NULL) == 0 &&
                      bora_idl_load(model, IDL_DIR "/extras.idl", NULL) == 0);
    for (const struct bora_declaration *d = bora_idl_declarations(model); d; d = d->next) {
        if (d->kind != BORA_DECLARES_TYPE || !bora_is_aggregate(d->type))
            continue;
        known[known_count].type = d->type;
        BORA_FUZZ_REQUIRE(bora_interpret_type(model, d->type, &known[known_count++].descriptor) ==
                          0);
    }
    nowhere = fopen("/dev/null", "w");
    return 0;
}

/* Now and then it starts afresh from a valid input, so that it needs no files of seeds. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    if (seed % 32 && size > SAMPLE_SIZE && seed % 4) { /* most changes of length only spoil it */
        size_t at = seed / 4 % size;
        LLVMFuzzerMutate(data + at, 1, 1);
        return size;
    }
    if (seed % 32)
        return LLVMFuzzerMutate(data, size, max_size);
    size_t choice = seed / 64 % known_count;
    const bora_type_information *type = known[choice].descriptor->information;
    struct bora_library_object answers[MAX_KNOWN] = {
        {type->library, bora_own_object(type, seed / 32 % 2)}};
    size_t count = 1;
    for (size_t i = 0; i < type->library->count; i++) {
        const bora_type_object *object = &type->library->objects[i];
        if (object != answers->object && object->id.equivalence == answers->object->id.equivalence)
            answers[count++] = (struct bora_library_object){type->library, object};
    }
    static const struct bora_type_request asked;
    if (2 + SAMPLE_SIZE + bora_type_reply_encode(&asked, answers, count, NULL) > max_size)
        return size;
    memset(data, 0, 2 + SAMPLE_SIZE);
    data[0] = (uint8_t)choice;
    data[1] = SAMPLE_SIZE;
    data[3] = (uint8_t)(bora_encapsulation_of(known[choice].type) + 1);
    return 2 + SAMPLE_SIZE + bora_type_reply_encode(&asked, answers, count, data + 2 + SAMPLE_SIZE);
}

static void read_sample(const struct bora_payload_interpreter *interpreter, const uint8_t *bytes,
                        size_t size)
{
    /* In a block of its own, so that reading past it is caught. */
    uint8_t *sample = memcpy(malloc(size + !size), bytes, size), hash[16], again[16], key[4096];
    if (interpreter->check_key)
        interpreter->check_key(interpreter, sample, size, hash);
    if (interpreter->check(interpreter, sample, size, hash) == 0 && interpreter->extract_key) {
        size_t key_size = interpreter->extract_key(interpreter, sample, size, key, sizeof key);
        BORA_FUZZ_REQUIRE(key_size > sizeof key ||
                          (interpreter->check_key(interpreter, key, key_size, again) == 0 &&
                           memcmp(hash, again, sizeof hash) == 0));
    }
    free(sample);
}

static void use_type(struct bora_loaded_type *loaded, const uint8_t *input)
{
    char why[256];
    const struct bora_model_type *ours = known[input[0] % known_count].type;
    unsigned rules = input[1] & 1 ? (unsigned)input[1] >> 1 : 0;
    bora_is_assignable(ours, loaded->type, rules | BORA_SENT_AS_XCDR1, why, sizeof why);
    BORA_FUZZ_REQUIRE(bora_is_assignable(loaded->type, ours, rules, why, sizeof why) == !*why);
    BORA_FUZZ_REQUIRE(
        bora_is_assignable(loaded->type, ours, BORA_DISALLOW_TYPE_COERCION, NULL, 0) ==
        bora_is_assignable(ours, loaded->type, BORA_DISALLOW_TYPE_COERCION, NULL, 0));
    bora_is_assignable(loaded->type, loaded->type, 0, why, sizeof why);
    BORA_FUZZ_REQUIRE(bora_print_idl(nowhere, loaded->type) == 0);
    const bora_type *descriptor;
    if (bora_interpret_type(loaded->model, loaded->type, &descriptor) == 0)
        read_sample(descriptor->interpreter, input + 2, input[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2 || size < 2u + data[1])
        return 0;
    const uint8_t *reply = data + 2 + data[1];
    size -= 2u + data[1];
    bora_type_request_decode(reply, size, &request);
    bora_information_get(reply, size, (bora_type_id[2]){0});

    struct bora_type_reply objects;
    bora_type_object first;
    if (!bora_type_reply_open(&objects, reply, size) || !bora_type_reply_next(&objects, &first))
        return 0;
    uint8_t information[256];
    bora_cdr_writer out = {.body = information, .xcdr2 = true};
    bora_information_put(&out, &(bora_type_information){&(bora_type_library){&first, 1}}, 0);
    struct bora_learnt_type *learnt = bora_learnt_create(information, out.at);
    while (bora_learnt_add(learnt, reply, size)) {
    }
    if (learnt->root) {
        struct bora_loaded_type loaded;
        BORA_FUZZ_REQUIRE(bora_type_load(&learnt->library, learnt->root, &loaded) == 0);
        use_type(&loaded, data);
        bora_model_destroy(loaded.model);
    }
    bora_learnt_destroy(learnt);
    return 0;
}
