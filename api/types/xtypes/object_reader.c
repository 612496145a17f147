#include "api/types/xtypes/object_reader.h"

#include <inttypes.h>

static void need(struct bora_object_reader *r, bool condition)
{
    if (!condition)
        bora_model_fail(r->model, r->where, "a type object is malformed");
}

static uint32_t get(struct bora_object_reader *r, size_t width)
{
    uint32_t value = 0;
    need(r, bora_cdr_get_uint(&r->in, width, &value));
    return value;
}

static bora_cdr_scope enter(struct bora_object_reader *r)
{
    bora_cdr_scope scope;
    need(r, bora_cdr_open(&r->in, &scope));
    return scope;
}

static void leave(struct bora_object_reader *r, bora_cdr_scope scope)
{
    bora_cdr_close(&r->in, &scope);
}

/* Some stacks say "unbounded" with the largest number that they can. */
static uint32_t get_bound(struct bora_object_reader *r, size_t width)
{
    uint32_t bound = get(r, width);
    return bound < INT32_MAX ? bound : 0;
}

static uint32_t get_count(struct bora_object_reader *r, uint32_t most, const char *what)
{
    uint32_t count = get(r, 4);
    if (count > most)
        bora_model_fail(r->model, r->where, "a type has more than %" PRIu32 " %s", most, what);
    need(r, count <= r->in.end - r->in.at);
    return count;
}

static const char *get_text(struct bora_object_reader *r)
{
    size_t size = bora_cdr_skip_string(&r->in, BORA_MODEL_MAX_NAME + 1);
    need(r, size > 0);
    return (const char *)bora_cdr_skipped(&r->in, size);
}

static bool is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

/* Replaces each character that an IDL identifier cannot hold with an x. */
static char *as_identifier(struct bora_object_reader *r, const char *text, bool scoped)
{
    if (scoped && strncmp(text, "::", 2) == 0)
        text += 2;
    text = *text ? text : "x";
    char *name = bora_model_copy(r->model, text, strlen(text));
    for (char *at = name, *start = name; *at; at++) {
        if (scoped && at != start && at[0] == ':' && at[1] == ':' && at[2])
            start = ++at + 1;
        else if (!is_letter(*at) && (at == start || (*at != '_' && (*at < '0' || *at > '9'))))
            *at = 'x';
    }
    return name;
}

static void stand_in(struct bora_object_reader *r, struct bora_model_type *type, const char *what)
{
    *type = (struct bora_model_type){.kind = BORA_KIND_STRUCT,
                                     .extensibility = BORA_APPENDABLE,
                                     .name = what,
                                     .wire_name = what,
                                     .where = r->where,
                                     .unsupported = what};
    r->unsupported = r->unsupported ? r->unsupported : what;
}

static void get_dimensions(struct bora_object_reader *r, struct bora_model_type *array,
                           size_t width)
{
    array->dimension_count = get_count(r, BORA_MODEL_MAX_DEPTH, "dimensions");
    need(r, array->dimension_count > 0);
    uint32_t *dimensions = bora_model_allocate(r->model, array->dimension_count * sizeof(uint32_t));
    for (size_t i = 0; i < array->dimension_count; i++) {
        dimensions[i] = get(r, width);
        need(r, dimensions[i] > 0);
    }
    array->dimensions = dimensions;
}

static struct bora_model_type *get_type(struct bora_object_reader *r, unsigned depth);

/* Turns a sequence of the map's values into a sequence of its entries. */
static void make_map(struct bora_object_reader *r, struct bora_model_type *type,
                     struct bora_model_type *key)
{
    type->element = bora_model_map_entry(r->model, "entry", key, type->element, r->where);
}

static struct bora_model_type *get_plain_collection(struct bora_object_reader *r, uint32_t form,
                                                    size_t width, unsigned depth)
{
    struct bora_model_type *type = bora_model_new(
        r->model, form == BORA_TI_ARRAY ? BORA_KIND_ARRAY : BORA_KIND_SEQUENCE, NULL, r->where);
    get(r, 1); /* the element's equivalence and flags */
    get(r, 2);
    if (form == BORA_TI_ARRAY)
        get_dimensions(r, type, width);
    else
        type->bound = get_bound(r, width);
    type->element = get_type(r, depth + 1);
    if (form == BORA_TI_MAP) {
        get(r, 2);
        make_map(r, type, get_type(r, depth + 1));
    }
    return type;
}

/* Reads a TypeIdentifier. */
static struct bora_model_type *get_type(struct bora_object_reader *r, unsigned depth)
{
    bora_model_check_depth(r->model, r->where, depth, "types");
    size_t start = r->in.at;
    uint32_t code = get(r, 1), form = code & ~1u;
    size_t width = code & 1 ? 4 : 1;
    enum bora_kind kind;
    if (bora_kind_of(code, &kind) && (kind <= BORA_KIND_FLOAT64 || kind == BORA_KIND_FLOAT128))
        return bora_model_primitive(r->model, kind, kind == BORA_KIND_WCHAR && r->wchar_size == 4);
    if (form == BORA_TI_STRING || form == BORA_TI_WSTRING)
        return bora_model_string(r->model,
                                 form == BORA_TI_STRING ? BORA_KIND_STRING : BORA_KIND_WSTRING,
                                 get_bound(r, width), r->wchar_size == 4, r->where);
    if (form == BORA_TI_SEQUENCE || form == BORA_TI_ARRAY || form == BORA_TI_MAP)
        return get_plain_collection(r, form, width, depth);
    bora_type_id id;
    r->in.at = start;
    need(r, bora_type_id_get(&r->in, &id));
    return r->refer(r, &id);
}

/* A type object cannot say that wide characters take 4 bytes. ROS 2's do, so that is assumed if the
 * first object, which is the topic's type, has a ROS 2 name. */
static void get_type_detail(struct bora_object_reader *r, struct bora_model_type *type)
{
    for (int annotations = 0; r->complete && annotations < 2; annotations++) {
        if (get(r, 1))
            leave(r, enter(r));
    }
    type->name = type->wire_name = r->complete ? as_identifier(r, get_text(r), true)
                                               : bora_model_format(r->model, "Type%u", r->objects);
    if (!r->wchar_size && r->objects == 1 && strstr(type->name, "::dds_::"))
        r->wchar_size = 4;
}

/* The annotations that follow a name are left for leave() to skip. */
static const char *get_member_detail(struct bora_object_reader *r, uint32_t *hash)
{
    if (r->complete) {
        const char *text = get_text(r);
        *hash = bora_name_hash(text);
        return as_identifier(r, text, false);
    }
    need(r, bora_cdr_get(&r->in, 1, hash, sizeof *hash, 1));
    return bora_model_format(r->model, "name%u_%08" PRIx32, r->objects, *hash);
}

static void get_type_flags(struct bora_object_reader *r, struct bora_model_type *type)
{
    uint32_t flags = get(r, 2);
    type->extensibility = flags & BORA_TYPE_MUTABLE      ? BORA_MUTABLE
                          : flags & BORA_TYPE_APPENDABLE ? BORA_APPENDABLE
                                                         : BORA_FINAL;
    type->nested = flags & BORA_TYPE_NESTED;
    type->hashes_ids = flags & BORA_TYPE_HASHES_IDS;
}

/* An element, an alias's body or a discriminator. Returns its flags. */
static uint32_t get_inner_type(struct bora_object_reader *r, struct bora_model_type *type)
{
    bora_cdr_scope scope = enter(r);
    uint32_t flags = get(r, 2);
    type->element = get_type(r, 0);
    leave(r, scope);
    return flags;
}

static void get_labels(struct bora_object_reader *r, struct bora_member *member)
{
    member->label_count = get_count(r, BORA_MODEL_MAX_MEMBERS, "labels on a member");
    need(r, member->label_count || member->is_default);
    struct bora_value *labels = bora_model_allocate(r->model, member->label_count * sizeof *labels);
    for (size_t i = 0; i < member->label_count; i++)
        labels[i].integer = (int32_t)get(r, 4);
    member->labels = labels;
}

static void get_member(struct bora_object_reader *r, struct bora_model_type *owner)
{
    struct bora_member *member = bora_model_add_member(r->model, owner, r->where);
    bora_cdr_scope scope = enter(r);
    member->id = get(r, 4);
    need(r, member->id <= BORA_CDR_MEMBER_ID);
    uint32_t flags = get(r, 2);
    member->external = flags & BORA_MEMBER_EXTERNAL;
    member->type = get_type(r, 0);
    if (owner->kind == BORA_KIND_UNION) {
        member->is_default = flags & BORA_MEMBER_DEFAULT;
        get_labels(r, member);
    } else {
        member->key = flags & BORA_MEMBER_KEY;
        member->optional = flags & BORA_MEMBER_OPTIONAL;
        member->must_understand = flags & BORA_MEMBER_MUST_UNDERSTAND && !member->key;
    }
    member->name = get_member_detail(r, &member->name_hash);
    leave(r, scope);
}

static void get_aggregate(struct bora_object_reader *r, struct bora_model_type *type)
{
    get_type_flags(r, type);
    bora_cdr_scope scope = enter(r);
    if (type->kind == BORA_KIND_STRUCT && get(r, 1) != BORA_TK_NONE) {
        r->in.at--;
        type->base = get_type(r, 0);
    }
    get_type_detail(r, type);
    leave(r, scope);
    if (type->kind == BORA_KIND_UNION && get_inner_type(r, type) & BORA_MEMBER_KEY) {
        stand_in(r, type, "keyed union");
        return;
    }
    scope = enter(r);
    for (uint32_t left = get_count(r, BORA_MODEL_MAX_MEMBERS, "members"); left; left--)
        get_member(r, type);
    leave(r, scope);
}

/* Returns whether the literal is marked as the default. */
static bool get_literal(struct bora_object_reader *r, const struct bora_model_type *type,
                        struct bora_literal *literal)
{
    bora_cdr_scope scope = enter(r);
    uint32_t flags;
    if (type->kind == BORA_KIND_ENUM) {
        bora_cdr_scope common = enter(r);
        literal->value = (int32_t)get(r, 4);
        flags = get(r, 2);
        leave(r, common);
    } else {
        literal->value = (int32_t)get(r, 2);
        flags = get(r, 2);
        need(r, (uint32_t)literal->value < type->bound);
    }
    literal->name = get_member_detail(r, &literal->name_hash);
    literal->scoped_name =
        bora_model_format(r->model, "%.*s%s", (int)(bora_unscoped(type->name) - type->name),
                          type->name, literal->name);
    leave(r, scope);
    return flags & BORA_MEMBER_DEFAULT;
}

static void get_enumeration(struct bora_object_reader *r, struct bora_model_type *type)
{
    bool is_enum = type->kind == BORA_KIND_ENUM;
    get_type_flags(r, type);
    bora_cdr_scope scope = enter(r);
    type->bound = get(r, 2);
    need(r, type->bound > 0 && type->bound <= (is_enum ? 32 : 64));
    get_type_detail(r, type);
    leave(r, scope);

    scope = enter(r);
    size_t count = get_count(r, BORA_MODEL_MAX_MEMBERS, "enumerators");
    need(r, count > 0);
    struct bora_literal *literals = bora_model_allocate(r->model, count * sizeof *literals);
    for (size_t i = 0; i < count; i++) {
        if ((get_literal(r, type, &literals[i]) || i == 0) && is_enum)
            type->default_literal = literals[i].value;
    }
    type->literals = literals;
    type->literal_count = count;
    leave(r, scope);
}

/* An alias, or a collection that its identifier could not spell out. */
static void get_wrapper(struct bora_object_reader *r, struct bora_model_type *type)
{
    get(r, 2);
    bora_cdr_scope scope = enter(r);
    if (type->kind == BORA_KIND_SEQUENCE)
        type->bound = get_bound(r, 4);
    else if (type->kind == BORA_KIND_ARRAY)
        get_dimensions(r, type, 4);
    else
        get_type_detail(r, type);
    leave(r, scope);
    get_inner_type(r, type);
}

/* The key comes where a sequence has its element, and the value after it. */
static void get_map(struct bora_object_reader *r, struct bora_model_type *type)
{
    type->kind = BORA_KIND_SEQUENCE;
    get_wrapper(r, type);
    struct bora_model_type *key = type->element;
    get_inner_type(r, type);
    make_map(r, type, key);
}

/* A field with an empty name only takes up room. */
static void get_bitfield(struct bora_object_reader *r, struct bora_model_type *type)
{
    bora_cdr_scope scope = enter(r);
    uint32_t position = get(r, 2);
    get(r, 2);
    uint32_t bits = get(r, 1);
    struct bora_bitfield field = {.position = (uint8_t)position, .bits = (uint8_t)bits};
    need(r, position >= type->bound && bits > 0 && position + bits <= 64);
    need(r, bora_kind_of(get(r, 1), &field.holder) && bora_can_hold_bitfield(field.holder));
    field.name = get_member_detail(r, &field.name_hash);
    if (field.name_hash != bora_name_hash(""))
        bora_model_add_bitfield(r->model, type, field);
    type->bound = position + bits;
    leave(r, scope);
}

static void get_bitset(struct bora_object_reader *r, struct bora_model_type *type)
{
    get(r, 2);
    bora_cdr_scope scope = enter(r);
    get_type_detail(r, type);
    leave(r, scope);
    scope = enter(r);
    for (uint32_t left = get_count(r, 64, "bitfields"); left; left--)
        get_bitfield(r, type);
    need(r, type->bitfield_count > 0);
    leave(r, scope);
}

void bora_type_object_get(struct bora_object_reader *r, const bora_type_library *library,
                          const bora_type_object *object, struct bora_model_type *type)
{
    r->in =
        bora_cdr_reading(library->bytes + object->offset, object->size, true, object->big_endian);
    r->complete = object->id.equivalence == BORA_EK_COMPLETE;
    r->objects++;
    enter(r);
    need(r, get(r, 1) == object->id.equivalence);
    uint32_t code = get(r, 1);
    if (code == BORA_TK_MAP) {
        get_map(r, type);
        return;
    }
    need(r, bora_kind_of(code, &type->kind) && !bora_is_primitive(type));
    if (bora_object_is_delimited(type->kind, r->complete))
        enter(r);
    if (bora_is_aggregate(type))
        get_aggregate(r, type);
    else if (type->kind == BORA_KIND_ENUM || type->kind == BORA_KIND_BITMASK)
        get_enumeration(r, type);
    else if (type->kind == BORA_KIND_BITSET)
        get_bitset(r, type);
    else
        get_wrapper(r, type);
}
