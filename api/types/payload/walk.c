#include "api/types/payload/walk.h"

#include <bora/cdr/long_double.h>

struct walk {
    bora_cdr_reader *in;
    struct bora_visitor *visitor;
    unsigned encoding;
    unsigned levels;
    bool skipping; /* nothing need be validated */
};

static bool walk_composite(struct walk *walk, const struct bora_member *member,
                           const struct bora_model_type *type, uint32_t *at);

static bool read_scalar(bora_cdr_reader *in, const struct bora_model_type *type, size_t width,
                        struct bora_walked_value *value)
{
    if (type->kind == BORA_KIND_FLOAT128)
        return bora_cdr_get_long_double(in, &value->long_real);
    uint64_t bits = 0;
    BORA_TRY(bora_read_bits(in, width, &bits));
    value->integer = bora_as_integer(type, bits);
    if (bora_is_real(type))
        value->real = bora_as_real(type, bits);
    if (type->kind == BORA_KIND_ENUM)
        return bora_find_literal(type, (int32_t)bits);
    return type->kind != BORA_KIND_BOOL || bits <= 1;
}

static bool read_classic_bitset(bora_cdr_reader *in, const struct bora_model_type *type,
                                struct bora_walked_value *value)
{
    for (size_t i = 0; i < type->bitfield_count; i++) {
        const struct bora_bitfield *field = &type->bitfields[i];
        uint64_t bits = 0;
        BORA_TRY(bora_read_bits(in, bora_primitive_width(field->holder), &bits));
        value->integer |= bits << field->position & bora_bitfield_mask(field);
    }
    return true;
}

static bool walk_leaf(struct walk *walk, const struct bora_member *member,
                      const struct bora_model_type *type, struct bora_walked_value *value)
{
    size_t width = bora_width_in(walk->encoding, type);
    if (type->kind == BORA_KIND_WSTRING && walk->encoding & BORA_WIDE_FORMS)
        BORA_TRY(
            bora_utf16_get(walk->in, width, walk->encoding & BORA_WIDE_STANDARD, &value->text));
    else if (bora_is_string(type))
        BORA_TRY(bora_read_text(walk->in, type, &value->text));
    else if (type->kind == BORA_KIND_BITSET && walk->encoding & BORA_ENCODING_CLASSIC)
        BORA_TRY(read_classic_bitset(walk->in, type, value));
    else
        BORA_TRY(read_scalar(walk->in, type, width, value));
    if (walk->visitor)
        walk->visitor->value(walk->visitor, member, type, value);
    return true;
}

static bool skip_value(bora_cdr_reader *in, const struct bora_model_type *type)
{
    if (type->layout.fixed_size[in->xcdr2])
        return bora_cdr_skip(in, 1, type->layout.wire[in->xcdr2].from[(in->at + in->origin) % 8]);
    if (type->kind == BORA_KIND_STRING)
        return bora_cdr_skip_string(in, BORA_CDR_UNBOUNDED);
    if (type->kind == BORA_KIND_WSTRING)
        return bora_utf16_get(in, type->width, type->width == 2, &(struct bora_text){0});
    uint32_t size = 0;
    if (in->xcdr2 && bora_has_size_header(type))
        return bora_cdr_get_uint(in, 4, &size) && bora_cdr_skip(in, 1, size);
    /* XCDR1's member headers give sizes too. But a header inside a member moves the origin of
     * alignment for all that follows, so even those members must be entered. */
    return walk_composite(&(struct walk){in, .skipping = true}, NULL, type, NULL);
}

static inline bool walk_value(struct walk *walk, const struct bora_member *member,
                              const struct bora_model_type *type, uint32_t *at)
{
    type = bora_resolve(type);
    if (walk->skipping)
        return skip_value(walk->in, type);
    if (bora_is_aggregate(type) || bora_is_collection(type))
        return walk_composite(walk, member, type, at);
    return walk_leaf(walk, member, type, &(struct bora_walked_value){0});
}

/* Each element takes at least a byte, so the payload bounds the loop whatever `count` is. */
static bool walk_elements(struct walk *walk, const struct bora_model_type *type, uint64_t count)
{
    bora_cdr_reader *in = walk->in;
    struct bora_visitor *visitor = walk->visitor;
    if (walk->skipping && bora_is_scalar(type))
        return bora_cdr_skip_elements(in, type->layout.first_alignment[0], count * type->width);
    /* A bitset, which is plain, has another size in classic CDR. */
    bool plain = type->layout.plain &&
                 (bora_is_primitive(type) || !(walk->encoding & BORA_ENCODING_CLASSIC));
    if (plain && !visitor)
        return bora_cdr_skip_elements(in, type->layout.alignment, count * type->layout.size);
    if (visitor && visitor->bytes && bora_is_byte(type) && count <= in->end - in->at &&
        visitor->bytes(visitor, in->body + in->at, count))
        return bora_cdr_skip(in, 1, count);
    if (visitor && visitor->numbers && plain && type->layout.number_width &&
        visitor->numbers(visitor, type, in, count))
        return true;
    for (; count && !bora_takes_no_bytes(type, in->xcdr2); count--)
        BORA_TRY(walk_value(walk, NULL, type, NULL));
    return true;
}

static void note_key_position(const struct walk *walk, const struct bora_model_type *owner,
                              size_t index, uint32_t *at)
{
    for (size_t i = 0; at && i < owner->key_count; i++) {
        if (owner->key_order[i] == index)
            at[i] = bora_cdr_position(walk->in);
    }
}

/* A member of a struct whose members have no ids. */
static inline bool walk_member(struct walk *walk, const struct bora_member *member)
{
    if (!member->optional || walk->encoding & BORA_ENCODING_CLASSIC)
        return walk_value(walk, member, member->type, NULL);
    bool present = false;
    bora_cdr_member header = {0};
    return bora_cdr_open_optional(walk->in, &header, &present) &&
           (!present || walk_value(walk, member, member->type, NULL)) &&
           bora_cdr_close_optional(walk->in, &header);
}

static bool walk_in_order(struct walk *walk, const struct bora_model_type *type,
                          const bora_cdr_scope *scope, uint32_t *at)
{
    for (size_t i = 0; i < type->member_count; i++) {
        const struct bora_member *member = &type->members[i];
        if (walk->in->keys_only && !bora_is_in_key(type, member))
            continue;
        if (scope->may_end_early && walk->in->at == walk->in->end)
            break;
        if (bora_was_written(walk->in, scope, member)) {
            note_key_position(walk, type, i, at);
            BORA_TRY(walk_member(walk, member));
        }
    }
    return true;
}

/* Members usually come in order, so the search starts at the `index` of the last one found. */
static bool find_id(const struct bora_model_type *type, uint32_t id, size_t *index)
{
    size_t left = type->member_count;
    for (; left && type->members[*index].id != id; left--)
        *index = (*index + 1) % type->member_count;
    return left != 0;
}

static bool walk_by_id(struct walk *walk, const struct bora_model_type *type, uint32_t *at)
{
    uint8_t seen[BORA_MODEL_MAX_MEMBERS / 8];
    memset(seen, 0, (type->member_count + 7) / 8);
    for (size_t i = 0; bora_cdr_more_members(walk->in);) {
        bora_cdr_member header;
        BORA_TRY(bora_cdr_next_member(walk->in, &header));
        if (find_id(type, header.id, &i)) {
            BORA_TRY(!(seen[i / 8] >> i % 8 & 1));
            seen[i / 8] |= 1 << i % 8;
            note_key_position(walk, type, i, at);
            BORA_TRY(walk_value(walk, &type->members[i], type->members[i].type, NULL));
        } else {
            BORA_TRY(bora_cdr_ignore_member(walk->in, &header));
        }
        BORA_TRY(bora_cdr_close_member(walk->in, &header));
    }
    return true;
}

static bool walk_discriminator(struct walk *walk, const struct bora_model_type *type,
                               const struct bora_member **selected)
{
    struct bora_walked_value value = {0};
    bool has_ids = bora_has_member_ids_in(walk->encoding, type);
    bora_cdr_member header = {0};
    BORA_TRY(!has_ids || bora_cdr_next_member(walk->in, &header));
    BORA_TRY(walk_leaf(walk, NULL, bora_resolve(type->element), &value));
    *selected = bora_select(type, value.integer);
    return !has_ids || bora_cdr_close_member(walk->in, &header);
}

static bool walk_union(struct walk *walk, const struct bora_model_type *type)
{
    const struct bora_member *member = NULL;
    bool has_ids = bora_has_member_ids_in(walk->encoding, type);
    BORA_TRY(walk_discriminator(walk, type, &member));
    if (member) {
        bora_cdr_member header = {0};
        BORA_TRY(!has_ids || bora_cdr_next_member(walk->in, &header));
        BORA_TRY(walk_value(walk, member, member->type, NULL));
        BORA_TRY(!has_ids || bora_cdr_close_member(walk->in, &header));
    }
    return !has_ids || bora_cdr_ignore_members(walk->in);
}

static bool walk_aggregate(struct walk *walk, const struct bora_model_type *type,
                           const bora_cdr_scope *scope, uint32_t *at)
{
    walk->in->depth += type->layout.refers_forward;
    BORA_TRY(walk->in->depth <= BORA_CDR_MAX_DEPTH);
    if (type->kind == BORA_KIND_UNION)
        BORA_TRY(walk_union(walk, type));
    else if (bora_has_member_ids_in(walk->encoding, type))
        BORA_TRY(walk_by_id(walk, type, at));
    else if (!bora_takes_no_bytes(type, walk->in->xcdr2))
        BORA_TRY(walk_in_order(walk, type, scope, at));
    walk->in->depth -= type->layout.refers_forward;
    return true;
}

/* A struct, union, array or sequence. */
static bool walk_composite(struct walk *walk, const struct bora_member *member,
                           const struct bora_model_type *type, uint32_t *at)
{
    bora_cdr_scope scope = {0};
    size_t start = walk->in->at;
    bool delimited = !walk->skipping && bora_has_size_header_in(walk->encoding, type);
    BORA_TRY(!type->unsupported && ++walk->levels <= BORA_WALK_MAX_LEVELS);
    BORA_TRY(!delimited || bora_cdr_open(walk->in, &scope));
    uint64_t count = 0;
    const struct bora_model_type *element = NULL;
    BORA_TRY(!bora_is_collection(type) || bora_read_count(walk->in, type, &element, &count));
    if (walk->visitor)
        walk->visitor->begin(walk->visitor, member, type, count);
    BORA_TRY(element ? walk_elements(walk, element, count)
                     : walk_aggregate(walk, type, &scope, at));
    if (walk->visitor)
        walk->visitor->end(walk->visitor);
    if (delimited)
        bora_cdr_close(walk->in, &scope);
    /* Without this rule, a peer's type could make the walk loop without consuming any bytes. */
    return --walk->levels == 0 || walk->in->at > start ||
           bora_takes_no_bytes(type, walk->in->xcdr2);
}

bool bora_scan_begin(bora_cdr_reader *in, const struct bora_model_type *type, const void *payload,
                     size_t size)
{
    return bora_cdr_begin(in, payload, size, bora_encapsulation_of(type),
                          type->traits & BORA_NEEDS_XCDR2);
}

bool bora_scan(bora_cdr_reader *in, const struct bora_model_type *type,
               uint32_t at[BORA_WALK_MAX_KEYS])
{
    bora_cdr_note_none(at, type->key_count);
    return walk_value(&(struct walk){in}, NULL, type, at);
}

bool bora_walk_member(bora_cdr_reader *in, const struct bora_member *member,
                      struct bora_visitor *visitor)
{
    return walk_value(&(struct walk){in, visitor}, member, member->type, NULL);
}

bool bora_skip_member(bora_cdr_reader *in, const struct bora_member *member)
{
    return walk_member(&(struct walk){in, .skipping = true}, member);
}

bool bora_skip_elements(bora_cdr_reader *in, const struct bora_model_type *element, uint64_t count)
{
    return walk_elements(&(struct walk){in, .skipping = true}, element, count);
}

bool bora_read_selection(bora_cdr_reader *in, const struct bora_model_type *type,
                         const struct bora_member **selected)
{
    return walk_discriminator(&(struct walk){in}, type, selected);
}

bool bora_walk_encoded(const struct bora_model_type *type, const struct bora_conversion *conversion,
                       struct bora_visitor *visitor)
{
    bora_cdr_reader in;
    struct walk walk = {&in, visitor, conversion->from};
    /* A peer whose generated code writes classic CDR may still send XCDR2 or a parameter list,
     * and those follow the standard. */
    if (!(walk.encoding & BORA_ENCODING_CLASSIC) ||
        !bora_cdr_begin(&in, conversion->payload, conversion->size, BORA_CDR_APPENDABLE, false) ||
        in.xcdr2) {
        walk.encoding &= ~(unsigned)BORA_ENCODING_CLASSIC;
        BORA_TRY(bora_scan_begin(&in, type, conversion->payload, conversion->size));
    }
    in.open_ended = type->extensibility == BORA_APPENDABLE;
    in.keys_only = conversion->key_only;
    return walk_value(&walk, NULL, type, NULL);
}

bool bora_walk(const struct bora_model_type *type, const void *payload, size_t size, bool key_only,
               struct bora_visitor *visitor)
{
    return bora_walk_encoded(type, &(struct bora_conversion){payload, size, key_only}, visitor);
}
