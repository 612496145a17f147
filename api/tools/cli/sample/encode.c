/* JSON to a payload: it checks each value against its type, and hands it to the payload writer. In
 * each call a NULL `json` stands for the default value, and `member` is as for that writer. */
#include "api/tools/cli/sample/value.h"
#include "api/types/payload/writer.h"

#include <inttypes.h>

#define MOST_BYTES_QUOTED 40

/* What ROS 2 puts in a message that has no fields. */
#define ROS_PLACEHOLDER "structure_needs_at_least_one_member"

struct encoder {
    bool defaults;
    char *refusal;
    struct bora_payload_writer writer;
};

/* Where a value is in the sample; NULL for the sample itself. */
struct path {
    const struct path *parent;
    const char *member; /* or NULL for an element */
    size_t index;
};

static char *name_path(const struct path *path)
{
    CLI_AUTO char *whole = path->parent ? name_path(path->parent) : cli_format("%s", "");
    return path->member ? cli_format("%s%s%s", whole, *whole ? "." : "", path->member)
                        : cli_format("%s[%zu]", whole, path->index);
}

/* Takes `complaint`, and returns false. */
static bool refuse(struct encoder *encoder, const struct path *path, char *complaint)
{
    CLI_AUTO char *name = path ? name_path(path) : NULL;
    encoder->refusal =
        name ? cli_format("'%s' %s", name, complaint) : cli_format("the sample %s", complaint);
    free(complaint);
    return false;
}

/* Takes `expected`, and returns false. */
static bool refuse_value(struct encoder *encoder, const struct path *path, char *expected,
                         const json_t *json)
{
    CLI_AUTO char *given = cli_need(json_dumps(json, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15)));
    refuse(encoder, path,
           cli_format("must be %s, not %.*s%s", expected, MOST_BYTES_QUOTED, given,
                      strlen(given) > MOST_BYTES_QUOTED ? "..." : ""));
    free(expected);
    return false;
}

static bool put_value(struct encoder *encoder, const struct bora_member *member,
                      const struct bora_model_type *type, const json_t *json,
                      const struct path *path);

/* A scalar or string. The caller may use the numbers of `value`, but its text is freed. */
static bool put_leaf(struct encoder *encoder, const struct bora_member *member,
                     const struct bora_model_type *type, const json_t *json,
                     const struct path *path, struct bora_value *value)
{
    *value = (struct bora_value){.integer = type->default_literal};
    char *expected = json ? cli_read_value(type, json, value) : NULL;
    if (!expected)
        bora_write_constant(&encoder->writer, member, type, value);
    free((void *)value->text);
    free((void *)value->wide_text);
    return !expected || refuse_value(encoder, path, expected, json);
}

static bool put_long_double(struct encoder *encoder, const struct bora_member *member,
                            const struct bora_model_type *type, const json_t *json,
                            const struct path *path)
{
    struct bora_walked_value value = {0};
    char *expected = json ? cli_read_long_double(type, json, &value.long_real) : NULL;
    if (!expected)
        bora_write_value(&encoder->writer, member, type, &value);
    return !expected || refuse_value(encoder, path, expected, json);
}

/* How many elements an array gives, or a string of hexadecimal digits. */
static size_t length_of(const json_t *json)
{
    return json_is_string(json) ? (json_string_length(json) + 1) / 2 : json_array_size(json);
}

static bool check_length(struct encoder *encoder, const struct bora_model_type *type,
                         size_t dimension, size_t length, const struct path *path)
{
    bool is_array = type->kind == BORA_KIND_ARRAY;
    uint32_t limit = is_array ? type->dimensions[dimension] : bora_cdr_bound(type);
    return (is_array ? length == limit : length <= limit) ||
           refuse(encoder, path,
                  cli_format("must have %s%" PRIu32 " element%s, not %zu",
                             is_array ? "" : "at most ", limit, cli_plural(limit), length));
}

static bool put_hex(struct encoder *encoder, const json_t *json, const struct path *path)
{
    size_t size = json_string_length(json) / 2;
    uint8_t *bytes = cli_need(malloc(size + 1));
    char *expected = cli_read_hex(json, bytes);
    if (!expected)
        bora_cdr_put_elements(&encoder->writer.out, 1, bytes, size);
    free(bytes);
    return !expected || refuse_value(encoder, path, expected, json);
}

/* A sequence, or an array from one of its dimensions on. Arrays of arrays are one run on the wire.
 */
static bool put_elements(struct encoder *encoder, const struct bora_model_type *type,
                         size_t dimension, const json_t *json, const struct path *path)
{
    const struct bora_model_type *element = bora_resolve(type->element);
    bool is_array = type->kind == BORA_KIND_ARRAY, is_last = dimension + 1 >= type->dimension_count;
    bool is_hex = is_last && bora_is_byte(element) && json_is_string(json);
    if (json && !is_hex && !json_is_array(json))
        return refuse_value(encoder, path, cli_format("an array"), json);
    size_t length = is_array && !json ? type->dimensions[dimension] : length_of(json);
    BORA_TRY(check_length(encoder, type, dimension, length, path));
    if (is_hex)
        return put_hex(encoder, json, path);
    for (size_t i = 0; i < length; i++) {
        const struct path inner = {path, NULL, i};
        const json_t *item = json_array_get(json, i);
        if (!is_last)
            BORA_TRY(put_elements(encoder, type, dimension + 1, item, &inner));
        else if (is_array && element->kind == BORA_KIND_ARRAY)
            BORA_TRY(put_elements(encoder, element, 0, item, &inner));
        else
            BORA_TRY(put_value(encoder, NULL, element, item, &inner));
    }
    return true;
}

/* A member that was forgotten must not go out as zero, so only --defaults allows a default that the
 * type does not declare. */
static bool put_member(struct encoder *encoder, const struct bora_member *member,
                       const json_t *owner, const struct path *owner_path)
{
    const struct path path = {owner_path, member->name};
    const json_t *json = json_object_get(owner, member->name);
    if (!json && member->defaults) {
        bora_write_default(&encoder->writer, member, bora_resolve(member->type));
        return true;
    }
    if (!json && !encoder->defaults &&
        !bora_takes_no_bytes(member->type, encoder->writer.out.xcdr2) &&
        strcmp(member->name, ROS_PLACEHOLDER) != 0)
        return refuse(encoder, &path, cli_format("is missing: give it, or use --defaults"));
    return put_value(encoder, member, member->type, json, &path);
}

static const struct bora_member *member_named(const struct bora_model_type *type, const char *name,
                                              size_t likely)
{
    for (size_t i = 0; i < type->member_count; i++) {
        const struct bora_member *member = &type->members[(likely + i) % type->member_count];
        if (strcmp(member->name, name) == 0)
            return member;
    }
    return NULL;
}

static bool check_names(struct encoder *encoder, const struct bora_model_type *type,
                        const json_t *json, const struct path *path)
{
    const char *name;
    const json_t *value;
    size_t index = 0;
    json_object_foreach((json_t *)json, name, value) {
        if (member_named(type, name, index++) ||
            (type->kind == BORA_KIND_UNION && strcmp(name, CLI_DISCRIMINATOR) == 0))
            continue;
        CLI_AUTO char *names = NULL;
        for (size_t i = 0; i < type->member_count; i++)
            cli_append_choice(&names, i, type->members[i].name);
        return refuse(
            encoder, &(struct path){path, name},
            cli_format("is no member of %s, which has %s", type->name, names ? names : "none"));
    }
    return true;
}

static bool put_struct(struct encoder *encoder, const struct bora_model_type *type,
                       const json_t *json, const struct path *path)
{
    for (size_t i = 0; i < type->member_count; i++) {
        const struct bora_member *member = &type->members[i];
        const json_t *given = json_object_get(json, member->name);
        if (!member->optional || (given && !json_is_null(given)))
            BORA_TRY(put_member(encoder, member, json, path));
    }
    return true;
}

/* If the discriminator is not given, it is the first label of the member that is. */
static bool put_union(struct encoder *encoder, const struct bora_model_type *type,
                      const json_t *json, const struct path *path)
{
    const struct path label_path = {path, CLI_DISCRIMINATOR};
    const json_t *label = json_object_get(json, CLI_DISCRIMINATOR);
    const struct bora_member *given = NULL;
    for (size_t i = 0; i < type->member_count; i++)
        given = json_object_get(json, type->members[i].name) ? &type->members[i] : given;
    if (json_object_size(json) > 1u + (label != NULL))
        return refuse(encoder, path, cli_format("is a union, so it takes only one member"));
    struct bora_value discriminator;
    if (!label && given && given->label_count) {
        discriminator = given->labels[0];
        bora_write_constant(&encoder->writer, NULL, bora_resolve(type->element), &discriminator);
    } else if (!label && (given || !encoder->defaults)) {
        return refuse(encoder, &label_path, cli_format("is missing: it selects the member"));
    } else {
        BORA_TRY(put_leaf(encoder, NULL, bora_resolve(type->element), label, &label_path,
                          &discriminator));
    }
    const struct bora_member *selected = bora_select(type, discriminator.integer);
    if (given && given != selected)
        return refuse(encoder, &label_path,
                      cli_format("selects %s, and not %s", selected ? selected->name : "no member",
                                 given->name));
    return !selected || put_member(encoder, selected, json, path);
}

static bool put_aggregate(struct encoder *encoder, const struct bora_model_type *type,
                          const json_t *json, const struct path *path)
{
    if (json && !json_is_object(json))
        return refuse_value(encoder, path, cli_format("an object"), json);
    return check_names(encoder, type, json, path) &&
           (type->kind == BORA_KIND_UNION ? put_union : put_struct)(encoder, type, json, path);
}

/* Values and depth have been checked, so the writer can fail only for the payload's size. */
static bool fits(struct encoder *encoder)
{
    return !encoder->writer.failed || refuse(encoder, NULL, cli_format("is over 64 MiB"));
}

static bool put_composite(struct encoder *encoder, const struct bora_member *member,
                          const struct bora_model_type *type, const json_t *json,
                          const struct path *path)
{
    if (encoder->writer.depth == BORA_WALK_MAX_LEVELS)
        return refuse(encoder, NULL, cli_format("is nested too deeply"));
    bora_write_begin(&encoder->writer, member, type, length_of(json));
    BORA_TRY(fits(encoder));
    bool is_empty =
        !json || (type->kind == BORA_KIND_ARRAY && json_is_array(json) && !json_array_size(json));
    if (!is_empty || !bora_takes_no_bytes(type, encoder->writer.out.xcdr2))
        BORA_TRY(bora_is_collection(type) ? put_elements(encoder, type, 0, json, path)
                                          : put_aggregate(encoder, type, json, path));
    bora_write_end(&encoder->writer);
    return true;
}

static bool put_value(struct encoder *encoder, const struct bora_member *member,
                      const struct bora_model_type *type, const json_t *json,
                      const struct path *path)
{
    type = bora_resolve(type);
    if (bora_is_aggregate(type) || bora_is_collection(type))
        BORA_TRY(put_composite(encoder, member, type, json, path));
    else if (type->kind == BORA_KIND_FLOAT128)
        BORA_TRY(put_long_double(encoder, member, type, json, path));
    else
        BORA_TRY(put_leaf(encoder, member, type, json, path, &(struct bora_value){0}));
    return fits(encoder);
}

/* Makes one pass of the writer. Returns the payload's size, or 0 with a refusal. */
static size_t put_sample(struct encoder *encoder, const struct cli_encoding *encoding,
                         const json_t *sample, uint8_t *bytes, size_t size)
{
    bora_write_start(&encoder->writer, encoding->xcdr2 ? BORA_ENCODING_XCDR2 : BORA_ENCODING_XCDR1,
                     false, bytes, size);
    return put_value(encoder, NULL, encoding->type, sample, NULL)
               ? bora_write_finish(&encoder->writer, encoding->type)
               : 0;
}

static struct cli_payload from_hex(const json_t *sample)
{
    size_t size = json_string_length(sample) / 2;
    struct cli_payload payload = {cli_need(malloc(size + 1)), size};
    char *expected = cli_read_hex(sample, payload.bytes);
    if (!expected && size >= BORA_CDR_HEADER_SIZE)
        return payload;
    struct encoder encoder = {0};
    refuse_value(&encoder, NULL, cli_format("an object, or a whole payload in hexadecimal"),
                 sample);
    free(expected);
    free(payload.bytes);
    return (struct cli_payload){.refusal = encoder.refusal};
}

struct cli_payload cli_encode_sample(const struct cli_encoding *encoding, const json_t *sample)
{
    if (json_is_string(sample))
        return from_hex(sample);
    if (!encoding->type)
        return (struct cli_payload){.refusal = cli_format("the type is not known: give --idl")};
    struct encoder encoder = {.defaults = encoding->defaults};
    size_t size = put_sample(&encoder, encoding, sample, NULL, 0);
    if (size == 0)
        return (struct cli_payload){.refusal = encoder.refusal};
    uint8_t *bytes = cli_need(malloc(size));
    return (struct cli_payload){bytes, put_sample(&encoder, encoding, sample, bytes, size)};
}
