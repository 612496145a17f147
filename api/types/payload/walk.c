#include "api/types/payload/walk.h"

struct walk {
    bora_cdr_reader *in;
    struct bora_visitor *visitor;
    unsigned encoding;
    unsigned levels;
};

static bool walk_value(struct walk *walk, const struct bora_member *member,
                       const struct bora_model_type *type, uint32_t *at);

static bool read_scalar(bora_cdr_reader *in, const struct bora_model_type *type,
                        struct bora_walked_value *value)
{
    if (type->kind == BORA_KIND_FLOAT128)
        return bora_cdr_get_long_double(in, &value->long_real);
    uint64_t bits = 0;
    BORA_TRY(bora_read_bits(in, value->width, &bits));
    value->integer = bora_as_integer(type, bits);
    if (bora_is_real(type))
        value->real = bora_as_real(type, bits);
    if (type->kind == BORA_KIND_ENUM)
        return bora_find_literal(type, (int32_t)bits);
    return type->kind != BORA_KIND_BOOL || bits <= 1;
}

static bool read_string(bora_cdr_reader *in, const struct bora_model_type *type,
                        struct bora_walked_value *value)
{
    size_t size = 0;
    BORA_TRY(bora_read_text(in, type, &size));
    value->text = bora_cdr_skipped(in, size);
    value->length = size / type->width - (type->kind == BORA_KIND_STRING);
    value->swap = in->swap;
    return true;
}

/* One in a form that is not the type's own. */
static bool read_foreign_wstring(struct walk *walk, struct bora_walked_value *value)
{
    uint32_t length = 0;
    BORA_TRY(bora_cdr_get_uint(walk->in, 4, &length));
    size_t size = walk->encoding & BORA_WIDE_STANDARD ? length : length * value->width;
    BORA_TRY(size % value->width == 0 && bora_cdr_skip(walk->in, 1, size));
    value->text = bora_cdr_skipped(walk->in, size);
    value->length = size / value->width;
    value->swap = walk->in->swap;
    return true;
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

static bool has_member_ids(const struct walk *walk, const struct bora_model_type *type)
{
    return type->extensibility == BORA_MUTABLE && !(walk->encoding & BORA_ENCODING_CLASSIC);
}

static bool walk_leaf(struct walk *walk, const struct bora_member *member,
                      const struct bora_model_type *type, struct bora_walked_value *value)
{
    value->width = bora_width_in(walk->encoding, type);
    if (type->kind == BORA_KIND_WSTRING && walk->encoding & BORA_WIDE_FORMS)
        BORA_TRY(read_foreign_wstring(walk, value));
    else if (type->kind == BORA_KIND_BITSET && walk->encoding & BORA_ENCODING_CLASSIC)
        BORA_TRY(read_classic_bitset(walk->in, type, value));
    else
        BORA_TRY((bora_is_string(type) ? read_string : read_scalar)(walk->in, type, value));
    if (walk->visitor)
        walk->visitor->value(walk->visitor, member, type, value);
    return true;
}

/* Each element takes at least a byte, so the payload bounds the loop whatever `count` is. */
static bool walk_elements(struct walk *walk, const struct bora_model_type *type, uint64_t count)
{
    /* A bitset, which is plain, has another size in classic CDR. */
    bool plain = type->layout.plain &&
                 (bora_is_primitive(type) || !(walk->encoding & BORA_ENCODING_CLASSIC));
    if (plain && !walk->visitor)
        return bora_cdr_skip_elements(walk->in, type->layout.alignment, count * type->layout.size);
    if (walk->visitor && walk->visitor->bytes && bora_is_byte(type) &&
        count <= walk->in->end - walk->in->at &&
        walk->visitor->bytes(walk->visitor, walk->in->body + walk->in->at, count))
        return bora_cdr_skip(walk->in, 1, count);
    if (walk->visitor && walk->visitor->numbers && plain && type->layout.grain &&
        walk->visitor->numbers(walk->visitor, type, walk->in, count))
        return true;
    for (; count && type->layout.wire[walk->in->xcdr2].from[0]; count--)
        BORA_TRY(walk_value(walk, NULL, type, NULL));
    return true;
}

static bool walk_member(struct walk *walk, const struct bora_model_type *owner,
                        const struct bora_member *member, uint32_t *at)
{
    for (size_t i = 0; at && i < owner->key_count; i++) {
        if (&owner->members[owner->key_order[i]] == member)
            at[i] = bora_cdr_position(walk->in);
    }
    return walk_value(walk, member, member->type, NULL);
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
        if (!bora_was_written(walk->in, scope, member))
            continue;
        bool present = true,
             optional = member->optional && !(walk->encoding & BORA_ENCODING_CLASSIC);
        bora_cdr_member header = {0};
        BORA_TRY(!optional || bora_cdr_open_optional(walk->in, &header, &present));
        BORA_TRY(!present || walk_member(walk, type, member, at));
        BORA_TRY(!optional || bora_cdr_close_optional(walk->in, &header));
    }
    return true;
}

static bool walk_by_id(struct walk *walk, const struct bora_model_type *type, uint32_t *at)
{
    uint8_t seen[BORA_MODEL_MAX_MEMBERS / 8];
    memset(seen, 0, (type->member_count + 7) / 8);
    for (size_t next = 0; bora_cdr_more_members(walk->in);) {
        bora_cdr_member header;
        BORA_TRY(bora_cdr_next_member(walk->in, &header));
        if (bora_member_with_id(type, header.id, &next)) {
            BORA_TRY(!(seen[next / 8] >> next % 8 & 1));
            seen[next / 8] |= 1 << next % 8;
            BORA_TRY(walk_member(walk, type, &type->members[next], at));
        } else {
            BORA_TRY(bora_cdr_ignore_member(walk->in, &header));
        }
        BORA_TRY(bora_cdr_close_member(walk->in, &header));
    }
    return true;
}

static bool walk_union(struct walk *walk, const struct bora_model_type *type)
{
    struct bora_walked_value discriminator = {0};
    bool is_mutable = has_member_ids(walk, type);
    bora_cdr_member header = {0};
    BORA_TRY(!is_mutable || bora_cdr_next_member(walk->in, &header));
    BORA_TRY(walk_leaf(walk, NULL, bora_resolve(type->element), &discriminator));
    BORA_TRY(!is_mutable || bora_cdr_close_member(walk->in, &header));
    const struct bora_member *member = bora_select(type, discriminator.integer);
    if (member) {
        BORA_TRY(!is_mutable || bora_cdr_next_member(walk->in, &header));
        BORA_TRY(walk_value(walk, member, member->type, NULL));
        BORA_TRY(!is_mutable || bora_cdr_close_member(walk->in, &header));
    }
    return !is_mutable || bora_cdr_ignore_members(walk->in);
}

static bool walk_aggregate(struct walk *walk, const struct bora_model_type *type,
                           const bora_cdr_scope *scope, uint32_t *at)
{
    walk->in->depth += type->layout.refers_forward;
    BORA_TRY(walk->in->depth <= BORA_CDR_MAX_DEPTH);
    if (type->kind == BORA_KIND_UNION)
        BORA_TRY(walk_union(walk, type));
    else if (has_member_ids(walk, type))
        BORA_TRY(walk_by_id(walk, type, at));
    else if (type->layout.wire[walk->in->xcdr2].from[0])
        BORA_TRY(walk_in_order(walk, type, scope, at));
    walk->in->depth -= type->layout.refers_forward;
    return true;
}

static bool walk_value(struct walk *walk, const struct bora_member *member,
                       const struct bora_model_type *type, uint32_t *at)
{
    type = bora_resolve(type);
    if (!bora_is_aggregate(type) && !bora_is_collection(type))
        return walk_leaf(walk, member, type, &(struct bora_walked_value){0});

    bora_cdr_scope scope = {0};
    size_t start = walk->in->at;
    bool delimited = bora_has_size_header_in(walk->encoding, type);
    BORA_TRY(!type->unsupported && ++walk->levels <= BORA_WALK_MAX_LEVELS);
    BORA_TRY(!delimited || bora_cdr_open(walk->in, &scope));
    uint64_t count = 0;
    const struct bora_model_type *element = NULL;
    if (type->kind == BORA_KIND_SEQUENCE) {
        uint32_t length = 0;
        BORA_TRY(bora_cdr_get_length(walk->in, bora_cdr_bound(type), &length));
        count = length;
        element = bora_resolve(type->element);
    } else if (type->kind == BORA_KIND_ARRAY) {
        element = bora_flatten(type, &count);
    }
    if (walk->visitor)
        walk->visitor->begin(walk->visitor, member, type, count);
    BORA_TRY(element ? walk_elements(walk, element, count)
                     : walk_aggregate(walk, type, &scope, at));
    if (walk->visitor)
        walk->visitor->end(walk->visitor, type);
    if (delimited)
        bora_cdr_close(walk->in, &scope);
    /* A peer's type can promise bytes and take none, and repeat that without end. */
    return --walk->levels == 0 || walk->in->at > start ||
           !type->layout.wire[walk->in->xcdr2].from[0];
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

bool bora_walk_encoded(const struct bora_model_type *type, const struct bora_conversion *conversion,
                       struct bora_visitor *visitor)
{
    bora_cdr_reader in;
    struct walk walk = {&in, visitor, conversion->from};
    /* Whatever else a peer sends is the standard's, even if its generated code is older. */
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
