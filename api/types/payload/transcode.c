/* A visitor of the walk, which writes each value as it is met. As in generated code, a first pass
 * measures and a second writes. */
#include "api/types/payload/transcode.h"

#include <bora/cdr/key.h>
#include <bora/writer.h>

#include <wchar.h>

#include "api/types/cdr/utf16.h"
#include "api/types/payload/walk.h"

/* A struct, union or collection that is being written. */
struct level {
    const struct bora_model_type *type;
    size_t start;
    size_t next;                 /* in a struct, the first member that has not been written */
    bora_cdr_open_header header; /* of the member that is being written */
};

struct transcoder {
    struct bora_visitor visitor;
    bora_cdr_writer out;
    unsigned to;
    bool key_only;
    bool changes_wide;
    bool failed;
    unsigned depth;
    struct level levels[BORA_WALK_MAX_LEVELS];
};

static void put_default(struct transcoder *t, const struct bora_member *member,
                        const struct bora_model_type *type);

static bool is_classic(const struct transcoder *t)
{
    return t->to & BORA_ENCODING_CLASSIC;
}

static struct level *innermost(struct transcoder *t)
{
    return t->depth ? &t->levels[t->depth - 1] : NULL;
}

/* Whether members go without ids, so that each must be in its place. */
static bool is_positional(const struct transcoder *t, const struct bora_model_type *type)
{
    return type->kind == BORA_KIND_STRUCT && (type->extensibility != BORA_MUTABLE || is_classic(t));
}

/* Accounts for a positional struct's members before `end` that the payload lacks. */
static void put_absent(struct transcoder *t, struct level *level, size_t end)
{
    while (level->next < end && !t->failed) {
        const struct bora_member *member = &level->type->members[level->next];
        if (t->key_only && !bora_is_in_key(level->type, member)) {
            level->next++;
        } else if (member->optional && !is_classic(t)) {
            bora_end_member(&t->out, level->type,
                            bora_begin_member(&t->out, level->type, member, false), false);
            level->next++;
        } else {
            put_default(t, member, bora_resolve(member->type));
        }
    }
}

static void begin_member(struct transcoder *t, const struct bora_member *member)
{
    struct level *owner = innermost(t);
    if (!owner || !bora_is_aggregate(owner->type))
        return;
    if (is_positional(t, owner->type)) {
        size_t index = (size_t)(member - owner->type->members);
        t->failed |= index < owner->next;
        put_absent(t, owner, index);
        owner->next = index + 1;
    }
    if (is_classic(t))
        return;
    struct bora_member discriminator;
    if (!member)
        member = (discriminator = bora_discriminator_of(owner->type), &discriminator);
    owner->header = bora_begin_member(&t->out, owner->type, member, true);
}

static void end_member(struct transcoder *t)
{
    struct level *owner = innermost(t);
    if (owner && bora_is_aggregate(owner->type) && !is_classic(t))
        bora_end_member(&t->out, owner->type, owner->header, true);
    t->failed |= t->out.at > BORA_MAX_PAYLOAD_SIZE;
}

/* The character at `*index`, which it passes. */
static uint32_t next_point(const struct bora_walked_value *text, size_t *index)
{
    uint32_t point =
        bora_utf16_load(text->text + (*index)++ * text->width, text->width, text->swap);
    if (!bora_utf16_is_high(point) || *index == text->length)
        return point;
    uint32_t low = bora_utf16_load(text->text + *index * text->width, text->width, text->swap);
    *index += bora_utf16_is_low(low);
    return bora_utf16_is_low(low) ? bora_utf16_join(point, low) : point;
}

static void put_wstring(struct transcoder *t, const struct bora_model_type *type,
                        const struct bora_walked_value *text)
{
    size_t width = bora_width_in(t->to, type), start = bora_cdr_reserve(&t->out, 4, 4);
    unsigned form = bora_wide_form_in(t->to, type);
    uint32_t length = 0;
    for (size_t i = 0; i < text->length;) {
        uint32_t units[2] = {next_point(text, &i)};
        t->failed |= units[0] > BORA_LAST_CODE_POINT;
        size_t count = form == BORA_WIDE_FAST_CDR_1 ? 1 : bora_utf16_split(units[0], units);
        for (size_t j = 0; j < count; j++)
            bora_cdr_put_uint(&t->out, width, units[j]);
        length += (uint32_t)(form == BORA_WIDE_STANDARD ? 2 * count : count);
    }
    if (!t->out.measuring)
        memcpy(t->out.body + start, &length, sizeof length);
}

static void put_classic_bitset(struct transcoder *t, const struct bora_model_type *type,
                               uint64_t bits)
{
    for (size_t i = 0; i < type->bitfield_count; i++) {
        const struct bora_bitfield *field = &type->bitfields[i];
        uint64_t value = (bits & bora_bitfield_mask(field)) >> field->position;
        size_t width = bora_primitive_width(field->holder);
        bora_cdr_put(&t->out, width, &value, width);
    }
}

static void on_value(struct bora_visitor *visitor, const struct bora_member *member,
                     const struct bora_model_type *type, const struct bora_walked_value *value)
{
    struct transcoder *t = (struct transcoder *)visitor;
    if (t->failed)
        return;
    begin_member(t, member);
    if (type->kind == BORA_KIND_STRING) {
        bora_cdr_put_uint(&t->out, 4, (uint32_t)value->length + 1);
        bora_cdr_put(&t->out, 1, value->text, value->length + 1);
    } else if (type->kind == BORA_KIND_WSTRING) {
        put_wstring(t, type, value);
    } else if (type->kind == BORA_KIND_FLOAT128) {
        bora_cdr_put_long_double(&t->out, &value->long_real);
    } else if (type->kind == BORA_KIND_BITSET && is_classic(t)) {
        put_classic_bitset(t, type, (uint64_t)value->integer);
    } else {
        size_t width = bora_width_in(t->to, type);
        t->failed |= type->kind == BORA_KIND_WCHAR && value->integer >> 8 * width;
        bora_cdr_put(&t->out, width, &value->integer, width);
    }
    end_member(t);
}

static bool has_frame(const struct transcoder *t, const struct bora_model_type *type)
{
    return !is_classic(t) && bora_has_size_header_in(t->to, type);
}

static void on_begin(struct bora_visitor *visitor, const struct bora_member *member,
                     const struct bora_model_type *type, uint64_t count)
{
    struct transcoder *t = (struct transcoder *)visitor;
    if ((t->failed |= t->depth == BORA_WALK_MAX_LEVELS))
        return;
    begin_member(t, member);
    if (t->failed)
        return;
    t->levels[t->depth++] = (struct level){
        .type = type, .start = has_frame(t, type) ? bora_begin_value(&t->out, type) : 0};
    if (type->kind == BORA_KIND_SEQUENCE)
        bora_cdr_put_uint(&t->out, 4, (uint32_t)count);
}

/* An appendable struct may stop short where its size is known, and its reader then supplies the
 * rest. But optional members are never passed over, so that the result is the usual one. */
static size_t members_to_write(const struct transcoder *t, const struct level *level)
{
    const struct bora_model_type *type = level->type;
    size_t end = level->next;
    if (is_classic(t) || type->extensibility != BORA_APPENDABLE || t->key_only ||
        (!t->out.xcdr2 && t->depth > 1))
        return type->member_count;
    while (end < type->member_count && type->members[end].optional)
        end++;
    return end;
}

static void on_end(struct bora_visitor *visitor, const struct bora_model_type *type)
{
    struct transcoder *t = (struct transcoder *)visitor;
    if (t->failed)
        return;
    struct level *level = innermost(t);
    if (is_positional(t, type))
        put_absent(t, level, members_to_write(t, level));
    if (t->failed)
        return;
    if (has_frame(t, type))
        bora_end_value(&t->out, type, level->start);
    t->depth--;
    end_member(t);
}

static bool on_numbers(struct bora_visitor *visitor, const struct bora_model_type *type,
                       bora_cdr_reader *in, uint64_t count)
{
    struct transcoder *t = (struct transcoder *)visitor;
    if (t->changes_wide && (type->kind == BORA_KIND_WCHAR || !bora_is_primitive(type)))
        return false;
    if (is_classic(t) && !bora_is_primitive(type))
        return false; /* it may have a bitset */
    size_t grain = type->layout.grain;
    t->failed |= !bora_cdr_copy_numbers(&t->out, in, grain, count * type->layout.size / grain);
    return true;
}

static void put_constant(struct transcoder *t, const struct bora_member *member,
                         const struct bora_model_type *type, const struct bora_value *constant)
{
    struct bora_walked_value value = {
        .integer = constant->integer, .long_real = constant->real, .width = sizeof(wchar_t)};
    if (type->kind == BORA_KIND_STRING) {
        value.text = (const uint8_t *)(constant->text ? constant->text : "");
        value.length = strlen((const char *)value.text);
    } else if (type->kind == BORA_KIND_WSTRING) {
        value.text = (const uint8_t *)constant->wide_text;
        value.length = constant->wide_text ? wcslen(constant->wide_text) : 0;
    } else if (type->kind == BORA_KIND_FLOAT32) {
        value.integer = bora_cdr_load(&(float){(float)constant->real}, 4, false);
    } else if (type->kind == BORA_KIND_FLOAT64) {
        value.integer = bora_cdr_load(&constant->real, 8, false);
    }
    on_value(&t->visitor, member, type, &value);
}

static void put_default_elements(struct transcoder *t, const struct bora_member *member,
                                 const struct bora_model_type *type)
{
    size_t declared = member ? member->default_count : 0;
    uint64_t count = declared;
    const struct bora_model_type *element =
        type->kind == BORA_KIND_ARRAY ? bora_flatten(type, &count) : bora_resolve(type->element);
    on_begin(&t->visitor, member, type, count);
    for (uint64_t i = 0; i < count && !t->failed; i++) {
        if (i < declared)
            put_constant(t, NULL, element, &member->defaults[i]);
        else
            put_default(t, NULL, element);
    }
}

/* Goes through the visitor's calls as a walk of the default value would. */
static void put_default(struct transcoder *t, const struct bora_member *member,
                        const struct bora_model_type *type)
{
    if (bora_is_collection(type)) {
        put_default_elements(t, member, type);
    } else if (bora_is_aggregate(type)) {
        on_begin(&t->visitor, member, type, 0);
    } else {
        struct bora_value zero = {.integer = type->default_literal};
        put_constant(t, member, type, member && member->defaults ? member->defaults : &zero);
        return;
    }
    if (type->kind == BORA_KIND_UNION && !t->failed) {
        const struct bora_model_type *discriminator = bora_resolve(type->element);
        const struct bora_member *selected = bora_select(type, discriminator->default_literal);
        put_default(t, NULL, discriminator);
        if (selected)
            put_default(t, selected, bora_resolve(selected->type));
    }
    on_end(&t->visitor, type);
}

/* False on failure. `out` is left at the end of what it wrote. */
static bool transcode(const struct bora_model_type *type, const struct bora_conversion *conversion,
                      bora_cdr_writer *out)
{
    struct transcoder t; /* an initialiser would zero all the levels */
    t.visitor = (struct bora_visitor){
        .begin = on_begin, .end = on_end, .value = on_value, .numbers = on_numbers};
    t.out = *out;
    t.to = conversion->to;
    t.key_only = conversion->key_only;
    t.changes_wide = (conversion->from | conversion->to) & BORA_WIDE_FORMS;
    t.failed = false;
    t.depth = 0;
    BORA_TRY(bora_walk_encoded(type, conversion, &t.visitor));
    *out = t.out;
    return !t.failed;
}

size_t bora_transcoded_size(const struct bora_model_type *type,
                            const struct bora_conversion *conversion)
{
    bora_cdr_writer out = bora_cdr_measuring(conversion->to & BORA_ENCODING_XCDR2, false);
    return transcode(type, conversion, &out) ? bora_cdr_measured(&out) : 0;
}

void bora_transcode(const struct bora_model_type *type, const struct bora_conversion *conversion,
                    void *result, size_t size)
{
    bora_cdr_writer out = bora_cdr_writing(conversion->to & BORA_ENCODING_XCDR2, result, size);
    transcode(type, conversion, &out);
    bora_cdr_written(&out, conversion->to & BORA_ENCODING_CLASSIC ? BORA_CDR_FINAL
                                                                  : bora_encapsulation_of(type));
}
