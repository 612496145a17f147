#include "api/types/payload/writer.h"

#include <bora/cdr/key.h>
#include <bora/cdr/long_double.h>
#include <bora/writer.h>

static bool is_classic(const struct bora_payload_writer *w)
{
    return w->encoding & BORA_ENCODING_CLASSIC;
}

/* Whether this is a struct whose members have no ids, so that each must be in its place. */
static bool is_positional(const struct bora_payload_writer *w, const struct bora_model_type *type)
{
    return type->kind == BORA_KIND_STRUCT && !bora_has_member_ids_in(w->encoding, type);
}

/* The struct or union whose members are being written, or NULL. */
static struct bora_write_level *current_owner(struct bora_payload_writer *w)
{
    return w->depth && bora_is_aggregate(w->levels[w->depth - 1].type) ? &w->levels[w->depth - 1]
                                                                       : NULL;
}

/* Writes what goes before a member, if anything does (XTypes 7.4.3.5). */
static void open_header(bora_cdr_writer *out, struct bora_write_level *owner,
                        const struct bora_member *member, bool present)
{
    bool is_mutable = owner->type->extensibility == BORA_MUTABLE;
    uint32_t id = member->id | (bora_must_understand(member) ? BORA_CDR_MUST_UNDERSTAND : 0);
    owner->header = (bora_cdr_open_header){0};
    if (!out->xcdr2 && (is_mutable || member->optional))
        owner->header = bora_cdr_put_parameter(out, id, 0);
    else if (is_mutable)
        owner->header.start = bora_cdr_put_member(out, id);
    else if (member->optional)
        bora_cdr_put_uint(out, 1, present);
}

static void close_header(bora_cdr_writer *out, const struct bora_write_level *owner, bool present)
{
    if (owner->header.reserved)
        bora_cdr_end_optional(out, owner->header,
                              present && owner->type->extensibility != BORA_MUTABLE);
    else if (owner->header.start)
        bora_cdr_put_close(out, owner->header.start);
}

/* Writes the members before index `end` that the caller left out of a positional struct. */
static void put_absent(struct bora_payload_writer *w, struct bora_write_level *level, size_t end)
{
    while (level->next < end && !w->failed) {
        const struct bora_member *member = &level->type->members[level->next];
        if (w->key_only && !bora_is_in_key(level->type, member)) {
            level->next++;
        } else if (member->optional && !is_classic(w)) {
            open_header(&w->out, level, member, false);
            close_header(&w->out, level, false);
            level->next++;
        } else {
            bora_write_default(w, member, bora_resolve(member->type));
        }
    }
}

static void begin_member(struct bora_payload_writer *w, const struct bora_member *member)
{
    static const struct bora_member discriminator = {.id = 0};
    struct bora_write_level *owner = current_owner(w);
    if (owner && is_positional(w, owner->type)) {
        size_t index = (size_t)(member - owner->type->members);
        w->failed |= index < owner->next;
        put_absent(w, owner, index);
        owner->next = index + 1;
    }
    if (owner && !is_classic(w))
        open_header(&w->out, owner, member ? member : &discriminator, true);
}

static void end_member(struct bora_payload_writer *w)
{
    const struct bora_write_level *owner = current_owner(w);
    if (owner)
        close_header(&w->out, owner, true);
    w->failed |= w->out.at > BORA_MAX_PAYLOAD_SIZE;
}

static void put_wstring(struct bora_payload_writer *w, const struct bora_model_type *type,
                        struct bora_text text)
{
    size_t width = bora_width_in(w->encoding, type), start = bora_cdr_reserve(&w->out, 4, 4);
    unsigned form = bora_wide_form_in(w->encoding, type);
    uint32_t length = 0;
    while (text.size) {
        uint32_t units[2] = {bora_utf16_next(&text)};
        w->failed |= units[0] > BORA_LAST_CODE_POINT;
        size_t count = form == BORA_WIDE_FAST_CDR_1 ? 1 : bora_utf16_split(units[0], units);
        for (size_t j = 0; j < count; j++)
            bora_cdr_put_uint(&w->out, width, units[j]);
        length += (uint32_t)(form == BORA_WIDE_STANDARD ? 2 * count : count);
    }
    if (!w->out.measuring)
        memcpy(w->out.body + start, &length, sizeof length);
}

static void put_classic_bitset(struct bora_payload_writer *w, const struct bora_model_type *type,
                               uint64_t bits)
{
    for (size_t i = 0; i < type->bitfield_count; i++) {
        const struct bora_bitfield *field = &type->bitfields[i];
        uint64_t value = (bits & bora_bitfield_mask(field)) >> field->position;
        size_t width = bora_primitive_width(field->holder);
        bora_cdr_put(&w->out, width, &value, width);
    }
}

void bora_write_value(struct bora_payload_writer *w, const struct bora_member *member,
                      const struct bora_model_type *type, const struct bora_walked_value *value)
{
    if (w->failed)
        return;
    begin_member(w, member);
    if (type->kind == BORA_KIND_STRING) {
        bora_cdr_put_uint(&w->out, 4, value->text.size + 1);
        bora_cdr_put(&w->out, 1, value->text.bytes, value->text.size + 1);
    } else if (type->kind == BORA_KIND_WSTRING) {
        put_wstring(w, type, value->text);
    } else if (type->kind == BORA_KIND_FLOAT128) {
        bora_cdr_put_long_double(&w->out, &value->long_real);
    } else if (type->kind == BORA_KIND_BITSET && is_classic(w)) {
        put_classic_bitset(w, type, (uint64_t)value->integer);
    } else {
        size_t width = bora_width_in(w->encoding, type);
        w->failed |= type->kind == BORA_KIND_WCHAR && value->integer >> 8 * width;
        bora_cdr_put(&w->out, width, &value->integer, width);
    }
    end_member(w);
}

void bora_write_begin(struct bora_payload_writer *w, const struct bora_member *member,
                      const struct bora_model_type *type, uint64_t count)
{
    w->failed |= w->depth == BORA_WALK_MAX_LEVELS;
    if (!w->failed)
        begin_member(w, member);
    if (w->failed)
        return;
    bool delimited = w->out.xcdr2 && !is_classic(w) && bora_has_size_header_in(w->encoding, type);
    w->levels[w->depth++] =
        (struct bora_write_level){type, delimited ? bora_cdr_put_open(&w->out) : 0};
    if (type->kind == BORA_KIND_SEQUENCE)
        bora_cdr_put_uint(&w->out, 4, (uint32_t)count);
}

/* An appendable struct may end early where its size is known, and its reader supplies the rest.
 * Optional members that come next are still marked absent, as generated code would mark them. */
static size_t members_to_write(const struct bora_payload_writer *w,
                               const struct bora_write_level *level)
{
    const struct bora_model_type *type = level->type;
    size_t end = level->next;
    if (is_classic(w) || type->extensibility != BORA_APPENDABLE || w->key_only ||
        (!w->out.xcdr2 && w->depth > 1))
        return type->member_count;
    while (end < type->member_count && type->members[end].optional)
        end++;
    return end;
}

void bora_write_end(struct bora_payload_writer *w)
{
    if (w->failed)
        return;
    struct bora_write_level *level = &w->levels[w->depth - 1];
    const struct bora_model_type *type = level->type;
    if (is_positional(w, type) && !bora_takes_no_bytes(type, w->out.xcdr2))
        put_absent(w, level, members_to_write(w, level));
    if (w->failed)
        return;
    if (level->start)
        bora_cdr_put_close(&w->out, level->start);
    if (!w->out.xcdr2 && bora_has_member_ids_in(w->encoding, type))
        bora_cdr_put_sentinel(&w->out);
    w->depth--;
    end_member(w);
}

void bora_write_constant(struct bora_payload_writer *w, const struct bora_member *member,
                         const struct bora_model_type *type, const struct bora_value *constant)
{
    struct bora_walked_value value = {.integer = constant->integer, .long_real = constant->real};
    if (bora_is_string(type))
        value.text = bora_constant_text(type, constant);
    else if (type->kind == BORA_KIND_FLOAT32)
        value.integer = bora_cdr_load(&(float){(float)constant->real}, 4, false);
    else if (type->kind == BORA_KIND_FLOAT64)
        value.integer = bora_cdr_load(&constant->real, 8, false);
    bora_write_value(w, member, type, &value);
}

static void put_default_elements(struct bora_payload_writer *w, const struct bora_member *member,
                                 const struct bora_model_type *type)
{
    size_t declared = member ? member->default_count : 0;
    uint64_t count = declared;
    const struct bora_model_type *element =
        type->kind == BORA_KIND_ARRAY ? bora_flatten(type, &count) : bora_resolve(type->element);
    bora_write_begin(w, member, type, count);
    for (uint64_t i = 0; i < count && !w->failed && !bora_takes_no_bytes(element, w->out.xcdr2);
         i++) {
        if (i < declared)
            bora_write_constant(w, NULL, element, &member->defaults[i]);
        else
            bora_write_default(w, NULL, element);
    }
}

void bora_write_default(struct bora_payload_writer *w, const struct bora_member *member,
                        const struct bora_model_type *type)
{
    if (bora_is_collection(type)) {
        put_default_elements(w, member, type);
    } else if (bora_is_aggregate(type)) {
        bora_write_begin(w, member, type, 0);
    } else {
        struct bora_value zero = {.integer = type->default_literal};
        bora_write_constant(w, member, type, member && member->defaults ? member->defaults : &zero);
        return;
    }
    if (type->kind == BORA_KIND_UNION && !w->failed) {
        const struct bora_model_type *discriminator = bora_resolve(type->element);
        const struct bora_member *selected = bora_select(type, discriminator->default_literal);
        bora_write_default(w, NULL, discriminator);
        if (selected)
            bora_write_default(w, selected, bora_resolve(selected->type));
    }
    bora_write_end(w);
}

static void visit_begin(struct bora_visitor *visitor, const struct bora_member *member,
                        const struct bora_model_type *type, uint64_t count)
{
    bora_write_begin((struct bora_payload_writer *)visitor, member, type, count);
}

static void visit_end(struct bora_visitor *visitor)
{
    bora_write_end((struct bora_payload_writer *)visitor);
}

static void visit_value(struct bora_visitor *visitor, const struct bora_member *member,
                        const struct bora_model_type *type, const struct bora_walked_value *value)
{
    bora_write_value((struct bora_payload_writer *)visitor, member, type, value);
}

static bool visit_numbers(struct bora_visitor *visitor, const struct bora_model_type *type,
                          bora_cdr_reader *in, uint64_t count)
{
    struct bora_payload_writer *w = (struct bora_payload_writer *)visitor;
    if (is_classic(w) && !bora_is_primitive(type))
        return false; /* it may hold a bitset, which has another size there */
    size_t width = type->layout.number_width;
    w->failed |= !bora_cdr_copy_numbers(&w->out, in, width, count * type->layout.size / width);
    return true;
}

/* Field by field, since an initialiser would zero all the levels. */
void bora_write_start(struct bora_payload_writer *w, unsigned encoding, bool key_only,
                      void *payload, size_t size)
{
    bool xcdr2 = encoding & BORA_ENCODING_XCDR2;
    w->visitor =
        (struct bora_visitor){visit_begin, visit_end, visit_value, .numbers = visit_numbers};
    w->out = payload ? bora_cdr_writing(xcdr2, payload, size) : bora_cdr_measuring(xcdr2, false);
    w->encoding = encoding;
    w->key_only = key_only;
    w->failed = false;
    w->depth = 0;
}

size_t bora_write_finish(struct bora_payload_writer *w, const struct bora_model_type *type)
{
    if (!w->out.measuring)
        bora_cdr_written(&w->out, is_classic(w) ? BORA_CDR_FINAL : bora_encapsulation_of(type));
    return w->failed ? 0 : bora_cdr_measured(&w->out);
}
