/* The requested-against-offered rules, one policy at a time. */
#include "api/types/xtypes/type_system.h"
#include "engine/discovery/compatibility.h"
#include "tests/support/check.h"

#include <criterion/criterion.h>

static struct bora_endpoint writer, reader;

static void reset(void)
{
    static char type_name[] = "T";
    writer = (struct bora_endpoint){
        .guid.entity = BORA_KIND_KEYED_WRITER, .type_name = type_name, .type.system = &bora_xtypes};
    reader = (struct bora_endpoint){
        .guid.entity = BORA_KIND_KEYED_READER, .type_name = type_name, .type.system = &bora_xtypes};
    writer.qos = reader.qos = bora_default_qos(false);
}

static void expect(enum bora_verdict verdict, const char *explanation)
{
    cr_assert_eq(bora_judge(&writer, &reader), verdict, "%s", explanation);
    cr_assert_eq(bora_judge(&reader, &writer), verdict, "%s", explanation);
    char text[BORA_LOG_LINE];
    bora_explain(&reader, &writer, text, sizeof text);
    if (verdict != BORA_COMPATIBLE)
        ASSERT_CONTAINS(text, explanation);
    reset();
}

/* Offering the stronger value is fine; only requesting it is not. */
#define ORDERED(field, stronger, verdict, explanation)  \
    do {                                                \
        writer.qos.field = stronger;                    \
        expect(BORA_COMPATIBLE, #field);                \
        writer.qos.field = reader.qos.field = stronger; \
        expect(BORA_COMPATIBLE, #field);                \
        reader.qos.field = stronger;                    \
        expect(verdict, explanation);                   \
    } while (0)

Test(compatibility, a_writer_must_offer_at_least_what_is_requested, .init = reset)
{
    ORDERED(reliable, true, BORA_BAD_RELIABILITY, "BEST_EFFORT and the reader requests RELIABLE");
    ORDERED(durability, 3, BORA_BAD_DURABILITY, "VOLATILE and the reader requests PERSISTENT");
    ORDERED(access_scope, 2, BORA_BAD_PRESENTATION, "INSTANCE and the reader requests GROUP");
    ORDERED(coherent_access, true, BORA_BAD_PRESENTATION, "requests INSTANCE, coherent");
    ORDERED(ordered_access, true, BORA_BAD_PRESENTATION, "requests INSTANCE, ordered");
    ORDERED(deadline, 2500000, BORA_BAD_DEADLINE, "infinite and the reader requests 2.5 ms");
    ORDERED(liveliness, 2, BORA_BAD_LIVELINESS, "requests MANUAL_BY_TOPIC, lease infinite");
    ORDERED(liveliness_lease, 1000000, BORA_BAD_LIVELINESS, "requests AUTOMATIC, lease 1 ms");
    ORDERED(destination_order, 1, BORA_BAD_DESTINATION_ORDER, "requests BY_SOURCE_TIMESTAMP");
}

Test(compatibility, other_differences_are_named_too, .init = reset)
{
    writer.qos.latency_budget = 1000000;
    expect(BORA_BAD_LATENCY_BUDGET, "offers 1 ms and the reader requests 0 ms");
    writer.qos.ownership = 1;
    expect(BORA_BAD_OWNERSHIP, "offers EXCLUSIVE and the reader requests SHARED");
    writer.qos.representations = BORA_REPRESENTS_XCDR2;
    expect(BORA_BAD_REPRESENTATION, "offers XCDR2 and the reader requests XCDR1");
    reader.qos.representations |= writer.qos.representations = BORA_REPRESENTS_XCDR2;
    expect(BORA_COMPATIBLE, "either representation");
    reader.guid.entity = BORA_KIND_KEYLESS_READER;
    expect(BORA_OTHER_KEY, "the writer's type is keyed and the reader's is keyless");
}

#define PARTITIONS(endpoint, names) \
    ((endpoint).qos.partitions = (names), (endpoint).qos.partitions_size = sizeof(names))

Test(compatibility, a_bracket_that_is_not_closed_is_no_wildcard, .init = reset)
{
    PARTITIONS(writer, "arm["), PARTITIONS(reader, "arm[");
    cr_assert_eq(bora_judge(&writer, &reader), BORA_COMPATIBLE);
    PARTITIONS(reader, "arm*");
    cr_assert_eq(bora_judge(&writer, &reader), BORA_COMPATIBLE);
    PARTITIONS(writer, "arm[]"), PARTITIONS(reader, "arm[]");
    cr_assert_eq(bora_judge(&writer, &reader), BORA_COMPATIBLE);
    PARTITIONS(writer, "arm[!]"), PARTITIONS(reader, "arm[!]");
    cr_assert_eq(bora_judge(&writer, &reader), BORA_COMPATIBLE);
    PARTITIONS(writer, "arm[]]"), PARTITIONS(reader, "arm[]]");
    cr_assert_eq(bora_judge(&writer, &reader), BORA_OTHER_PARTITION);
}

Test(compatibility, partitions_meet_by_name_or_by_one_pattern, .init = reset)
{
    PARTITIONS(writer, "");
    expect(BORA_COMPATIBLE, "none is the empty name");
    PARTITIONS(writer, "*");
    expect(BORA_COMPATIBLE, "a pattern covers the empty name");
    PARTITIONS(writer, "head\0left_arm"), PARTITIONS(reader, "legs\0[lr]*_ar?");
    expect(BORA_COMPATIBLE, "any pair will do");
    PARTITIONS(writer, "a*"), PARTITIONS(reader, "a*\0b");
    expect(BORA_OTHER_PARTITION, "partition is 'a*' and the reader's is 'a*', 'b'");
}
