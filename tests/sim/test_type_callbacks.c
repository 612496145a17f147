/* Types that are supplied at run time. These wrap the compiled type that is their context. */
#include "tests/sim/fixture.h"

#include <bora/description.h>

static const bora_type *compiled(void *context)
{
    return context;
}

static size_t measure(void *type, const void *sample, bora_representation representation)
{
    return compiled(type)->measure(sample, representation);
}

static void encode(void *type, const void *sample, bora_representation representation,
                   void *payload, size_t size, uint8_t *key_hash)
{
    compiled(type)->encode(sample, representation, payload, size, key_hash);
}

static int decode(void *type, const void *payload, size_t size, void *sample)
{
    return compiled(type)->decode(payload, size, sample);
}

static size_t encode_key(void *type, const void *sample, bora_representation representation,
                         void *key, size_t capacity, uint8_t *key_hash)
{
    return compiled(type)->encode_key(sample, representation, key, capacity, key_hash);
}

static int decode_key(void *type, const void *key, size_t size, void *sample)
{
    return compiled(type)->decode_key(key, size, sample);
}

static int check(void *type, const void *payload, size_t size, uint8_t *key_hash)
{
    return compiled(type)->check(payload, size, key_hash);
}

static int check_key(void *type, const void *key, size_t size, uint8_t *key_hash)
{
    return compiled(type)->check_key(key, size, key_hash);
}

static size_t extract_key(void *type, const void *payload, size_t size, void *key, size_t capacity)
{
    return compiled(type)->extract_key(payload, size, key, capacity);
}

static const bora_type_callbacks least = {.name = "Probe",
                                          .keyed = true,
                                          .sample_size = sizeof(Probe),
                                          .context = (void *)&Probe_type,
                                          .measure = measure,
                                          .encode = encode,
                                          .decode = decode,
                                          .encode_key = encode_key,
                                          .decode_key = decode_key};

static void exchange(const bora_type *written, const bora_type *read, bora_reader_options options)
{
    bora_topic *topics[] = {make_topic(a->participant, "t", written),
                            make_topic(b->participant, "t", read)};
    bora_writer *writer = make_writer(topics[0], RELIABLE);
    bora_reader *reader;
    options.instance_events = true;
    MUST(bora_reader_create(topics[1], &options, &reader));
    MUST(bora_writer_wait_matched(writer, 1, BORA_SECONDS(1)));
    MUST(bora_write(writer, &(Probe){.key = 1, .number = 10}));
    cr_assert_eq(bora_write_many(writer, (Probe[]){{2, 20}, {3, 30}}, 2, BORA_TIMESTAMP_NOW), 2);
    cr_assert_eq(bora_write_payload(writer, "\0\1\0\0\1\0\0", 8, BORA_TIMESTAMP_NOW), -EBADMSG);
    bora_instance instance;
    Probe values[5] = {0};
    MUST(bora_writer_lookup(writer, &(Probe){.key = 3}, &instance));
    MUST(bora_writer_key(writer, instance, &values[4]));
    MUST(bora_dispose_instance(writer, instance, BORA_TIMESTAMP_NOW));
    sim_run(sim, BORA_MS(1));

    bora_sample_info infos[4];
    cr_assert_eq(bora_take(reader, values, infos, 4), 4);
    for (uint32_t i = 0; i < 3; i++)
        cr_assert(values[i].key == i + 1 && values[i].number == 10 * (i + 1));
    cr_assert(infos[3].kind == BORA_SAMPLE_DISPOSED && infos[3].instance == instance);
    cr_assert(values[3].key == 3 && values[4].key == 3);
    MUST(bora_writer_delete(writer));
    MUST(bora_reader_delete(reader));
    MUST(bora_topic_delete(topics[0]));
    MUST(bora_topic_delete(topics[1]));
}

SCENARIO(type_callbacks, meet_a_compiled_type_in_both_directions)
{
    bora_type_callbacks callbacks = least;
    callbacks.check = check;
    callbacks.check_key = check_key;
    callbacks.extract_key = extract_key;
    const bora_type *type;
    MUST(bora_type_create(&callbacks, &type));
    exchange(type, &Probe_type, (bora_reader_options){.qos = RELIABLE});
    exchange(&Probe_type, type, (bora_reader_options){.qos = RELIABLE});
    bora_type_delete(type);
}

SCENARIO(type_callbacks, a_description_gives_checks_filters_and_type_information)
{
    /* As a binding would build it. */
    static const bora_description rows[] = {{BORA_KIND_UINT32},
                                            {BORA_KIND_OCTET},
                                            {BORA_KIND_SEQUENCE, .link = -1},
                                            {BORA_KIND_STRUCT, .text = "Probe"},
                                            {BORA_ROW_MEMBER, BORA_IS_KEY, -4, 0, "key"},
                                            {BORA_ROW_MEMBER, 0, -5, 1, "number"},
                                            {BORA_ROW_MEMBER, 0, -4, 2, "filler"},
                                            {BORA_ROW_END}};
    bora_type_callbacks callbacks = least;
    const bora_type *type;
    cr_assert_eq(bora_type_create(&callbacks, &type), -EINVAL);
    ASSERT_CONTAINS(bora_last_error(), "needs a description");
    callbacks.description = &rows[2];
    cr_assert_eq(bora_type_create(&callbacks, &type), -EINVAL);
    callbacks.description = &rows[3];
    callbacks.announce_description = true;
    MUST(bora_type_create(&callbacks, &type));
    bora_reader_options options = {.qos = RELIABLE, .filter = "number >= 10"};
    options.qos.type_consistency = BORA_FORCE_TYPE_VALIDATION;
    exchange(type, &Probe_type, options);
    exchange(&Probe_type, type, options);
    bora_type_delete(type);
}
