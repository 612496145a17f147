/* The engine's side of other stacks' encodings. tests/encodings/ has the stacks themselves. */
#include "engine/discovery/compatibility.h"
#include "engine/history/vendor_hash.h"
#include "engine/protocol/conversion.h"

#include <criterion/criterion.h>

static struct bora_heap heap;
static unsigned conversions_made;

static void ignore_request(struct bora_heap *asking, void *argument)
{
    (void)asking;
    (void)argument;
}

static void open_heap(void)
{
    heap.ask = ignore_request;
    cr_assert(bora_heap_prime(&heap, BORA_HEAP_LARGE_SPARE));
}

static void close_heap(void)
{
    cr_expect_eq(heap.blocks_in_use, 0);
    bora_heap_destroy(&heap);
}

TestSuite(conversion, .init = open_heap, .fini = close_heap);
TestSuite(vendor_hash, .init = open_heap, .fini = close_heap);

/* A payload's first word after its header is the size that it converts to. */
static size_t measure(const struct bora_converter *converter, const struct bora_conversion *what)
{
    (void)converter;
    return bora_load32(what->payload + 4, true);
}

static void convert(const struct bora_converter *converter, const struct bora_conversion *what,
                    void *result, size_t size)
{
    (void)converter;
    (void)what;
    memset(result, 0, size);
    conversions_made++;
}

static const struct bora_converter converter = {.measure = measure, .convert = convert};
static struct bora_conversions conversions = {.converter = &converter, .heap = &heap};

static const struct bora_change *copy_of(uint64_t sequence, uint32_t converted_size)
{
    struct bora_change *change = calloc(1, sizeof *change + 8);
    change->sequence = sequence;
    change->size = 8;
    change->payload[1] = 9;
    bora_store32(change->payload + 4, converted_size);
    cr_assert(bora_change_suits(change, BORA_ENCODING_XCDR2));
    cr_assert_not(bora_change_suits(change, BORA_ENCODING_XCDR1));
    const struct bora_change *copy = bora_convert_change(&conversions, change, BORA_ENCODING_XCDR1);
    free(change);
    return copy;
}

Test(conversion, a_large_change_is_converted_once_while_others_pass)
{
    for (uint64_t other = 2; other < 102; other++) {
        cr_assert_eq(copy_of(1, 100000)->size, 100000);
        cr_assert_eq(copy_of(other, other % 2 ? 8 : 8000)->sequence, other);
    }
    cr_assert_eq(conversions_made, 101);
    cr_assert_leq(heap.blocks_in_use, BORA_KEPT_COPIES);
    bora_conversions_clear(&conversions);
}

Test(conversion, a_value_with_no_such_form_is_marked)
{
    cr_assert_eq(copy_of(1, 0)->traits, BORA_NOT_UNDERSTOOD);
    bora_conversions_clear(&conversions);
}

Test(conversion, it_goes_on_once_control_has_supplied_memory)
{
    cr_assert_null(copy_of(1, 8u << 20));
    bora_heap_supply(&heap);
    cr_assert_not_null(copy_of(1, 8u << 20));
    bora_conversions_clear(&conversions);
}

Test(vendor_hash, a_hash_means_what_its_own_stack_meant_by_it)
{
    static struct bora_reader_history history;
    const unsigned padding = BORA_HASH_FAST_DDS | BORA_HASH_XCDR1, other = BORA_HASH_FAST_DDS;
    const struct bora_key a = {{1}}, b = {{2}}, c = {{3}};
    bora_reader_history_init(&history, &heap, 0, (struct bora_resource_limits){0}, 1);
    struct bora_instance *first = bora_reader_history_add_instance(&history, a, 0);
    struct bora_instance *second = bora_reader_history_add_instance(&history, b, 0);
    cr_assert(bora_vendor_hash_note(&history, first, b, padding,
                                    bora_heap_allocate(&heap, sizeof(struct bora_vendor_hash))));

    cr_assert(bora_key_equal(bora_vendor_hash_resolve(&history, b, padding), a));
    cr_assert(bora_key_equal(bora_vendor_hash_resolve(&history, b, other), b));
    cr_assert_null(
        bora_reader_history_find(&history, bora_vendor_hash_resolve(&history, a, padding)));

    cr_assert_not(bora_vendor_hash_note(&history, first, c, padding, NULL),
                  "it replaces the other");
    cr_assert(bora_key_equal(bora_vendor_hash_resolve(&history, c, padding), a));
    bora_reader_history_free_if_unused(&history, first);
    cr_assert(bora_key_equal(bora_vendor_hash_resolve(&history, c, padding), c));
    bora_reader_history_free_if_unused(&history, second);
}

static unsigned wide_form(uint16_t id, struct bora_release_hints hints)
{
    return bora_vendor_find(id, hints).encoding & BORA_WIDE_FORMS;
}

Test(vendor, wide_strings_follow_the_release_unless_ros_serialises_them)
{
    struct bora_release_hints hints = {0};
    cr_assert_eq(wide_form(BORA_VENDOR_FAST_DDS, hints), BORA_WIDE_FAST_CDR_1);
    hints.fast_dds = BORA_RELEASE(2, 12);
    cr_assert_eq(wide_form(BORA_VENDOR_FAST_DDS, hints), BORA_WIDE_FAST_CDR_2);
    hints.ros = true;
    cr_assert_eq(wide_form(BORA_VENDOR_FAST_DDS, hints), BORA_WIDE_ROS);
    cr_assert_eq(wide_form(BORA_VENDOR_CYCLONE, hints), BORA_WIDE_ROS);
    cr_assert_eq(wide_form(BORA_VENDOR_ID, hints), 0);
}

static enum bora_type_relation agree(const struct bora_endpoint_type *writer,
                                     const struct bora_endpoint_type *reader, unsigned rules,
                                     char *why, size_t capacity)
{
    (void)writer;
    (void)reader;
    (void)rules;
    if (capacity)
        *why = '\0';
    return BORA_TYPES_AGREE;
}

Test(vendor, fast_dds_matches_no_wildcard_with_the_default_partition)
{
    const struct bora_type_system types = {.relate = agree};
    struct bora_endpoint writer = {.guid.entity = BORA_KIND_KEYLESS_WRITER,
                                   .type_name = "T",
                                   .type.system = &types,
                                   .qos = bora_default_qos(true)};
    struct bora_endpoint reader = writer;
    reader.guid.entity = BORA_KIND_KEYLESS_READER;
    reader.qos.partitions = "*\0";
    reader.qos.partitions_size = 2;
    cr_assert_eq(bora_judge(&writer, &reader), BORA_COMPATIBLE);
    writer.type.vendor_traits =
        bora_vendor_find(BORA_VENDOR_FAST_DDS, (struct bora_release_hints){0}).traits;
    cr_assert_eq(bora_judge(&writer, &reader), BORA_OTHER_PARTITION);
    reader.qos.partitions_size = 3; /* and the empty name too */
    cr_assert_eq(bora_judge(&writer, &reader), BORA_COMPATIBLE);
}
