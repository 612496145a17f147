/* A BORA_PEER_HAS_OLD_TYPE_OBJECTS departs from the standard in the four ways that `old_objects`
 * marks. It refuses an equal type that is described otherwise, so Bora has those forms too. */
#include "api/types/xtypes/object_writer.h"

#include <stdlib.h>
#include <sys/param.h>

struct writer {
    bora_cdr_writer *out;
    unsigned form;
    bool complete;
    bool old_objects;
};

/* A key list may mark a member of the base, which that base's own object does not say. */
static const struct bora_model_type *described_base(const struct bora_model_type *type)
{
    for (size_t i = 0; type->base && i < type->base->member_count; i++) {
        if (type->members[i].key != type->base->members[i].key)
            return NULL;
    }
    return type->base;
}

const struct bora_model_type *bora_described_part(const struct bora_described *described,
                                                  size_t index)
{
    const struct bora_model_type *type = described->type;
    if (bora_is_map(type))
        return index ? bora_map_key(type) : bora_map_value(type);
    if (index == 0)
        return type->kind == BORA_KIND_STRUCT ? described_base(type) : type->element;
    const struct bora_member *member = &type->members[index - 1];
    return member->inherited && described->parts[0] ? NULL : member->type;
}

static void put(const struct writer *w, size_t width, uint32_t value)
{
    bora_cdr_put_uint(w->out, width, value);
}

static void put_dimensions(const struct writer *w, const struct bora_model_type *array,
                           size_t width)
{
    put(w, 4, (uint32_t)array->dimension_count);
    for (size_t i = 0; i < array->dimension_count; i++)
        put(w, width, array->dimensions[i]);
}

static bool is_large(const struct writer *w, const struct bora_model_type *type)
{
    uint64_t extent = MAX(type->bound, 1);
    for (size_t i = 0; i < type->dimension_count && extent <= UINT8_MAX; i++)
        extent = w->old_objects ? extent * type->dimensions[i] : type->dimensions[i];
    return extent > UINT8_MAX;
}

/* The equivalence kind of the first hash in an identifier, or 0 if it holds no hash. */
static uint8_t equivalence_in(const struct writer *w, const struct bora_described *described)
{
    uint8_t found = described->ids[w->form].equivalence;
    if (!found && bora_is_collection(described->type))
        found = equivalence_in(w, described->parts[0]);
    if (!found && bora_is_map(described->type))
        found = equivalence_in(w, described->parts[1]);
    return found;
}

static void put_identifier(const struct writer *w, const struct bora_described *described)
{
    const struct bora_model_type *type = described->type;
    bool large = is_large(w, type);
    if (described->ids[w->form].equivalence) {
        bora_type_id_put(w->out, &described->ids[w->form]);
    } else if (bora_is_primitive(type)) {
        put(w, 1, bora_type_kind(w->old_objects ? bora_without_int8(type->kind) : type->kind));
    } else if (bora_is_string(type)) {
        put(w, 1, (type->kind == BORA_KIND_STRING ? BORA_TI_STRING : BORA_TI_WSTRING) + large);
        put(w, large ? 4 : 1, type->bound);
    } else {
        uint8_t equivalence = equivalence_in(w, described);
        put(w, 1,
            (type->kind == BORA_KIND_ARRAY ? BORA_TI_ARRAY
             : bora_is_map(type)           ? BORA_TI_MAP
                                           : BORA_TI_SEQUENCE) +
                large);
        put(w, 1, equivalence ? equivalence : BORA_EK_BOTH);
        put(w, 2, BORA_MEMBER_DISCARDS);
        if (type->kind == BORA_KIND_ARRAY)
            put_dimensions(w, type, large ? 4 : 1);
        else
            put(w, large ? 4 : 1, type->bound);
        put_identifier(w, described->parts[0]);
        if (bora_is_map(type)) {
            put(w, 2, BORA_MEMBER_DISCARDS);
            put_identifier(w, described->parts[1]);
        }
    }
}

/* The flags of two optional members, for built-in and for custom annotations. */
static void put_no_annotations(const struct writer *w)
{
    if (w->complete)
        bora_cdr_put(w->out, 1, (const uint8_t[2]){0}, 2);
}

static void put_type_detail(const struct writer *w, const struct bora_model_type *type)
{
    put_no_annotations(w);
    if (w->complete)
        bora_cdr_put_string(w->out, type->wire_name, BORA_CDR_UNBOUNDED);
}

static void put_member_detail(const struct writer *w, const char *name, uint32_t name_hash,
                              const char *hashid)
{
    if (!w->complete) {
        bora_cdr_put(w->out, 1, &name_hash, sizeof name_hash);
        return;
    }
    bora_cdr_put_string(w->out, name, BORA_CDR_UNBOUNDED);
    put(w, 1, hashid != NULL);
    if (hashid) {
        size_t start = bora_cdr_put_open(w->out);
        bora_cdr_put(w->out, 1, (const uint8_t[]){0, 0, 0, 1}, 4); /* no unit, min or max */
        bora_cdr_put_string(w->out, hashid, BORA_CDR_UNBOUNDED);
        bora_cdr_put_close(w->out, start);
    }
    put(w, 1, false);
}

static void put_type_flags(const struct writer *w, const struct bora_model_type *type)
{
    put(w, 2,
        BORA_TYPE_FINAL << type->extensibility | type->nested * BORA_TYPE_NESTED |
            type->hashes_ids * BORA_TYPE_HASHES_IDS);
}

/* An element, an alias's body or a discriminator. */
static void put_inner_type(const struct writer *w, const struct bora_described *inner,
                           uint32_t flags)
{
    size_t start = bora_cdr_put_open(w->out);
    put(w, 2, flags);
    put_identifier(w, inner);
    put_no_annotations(w);
    bora_cdr_put_close(w->out, start);
}

static int by_label(const void *one, const void *other)
{
    int32_t first, second;
    memcpy(&first, one, sizeof first);
    memcpy(&second, other, sizeof second);
    return (first > second) - (first < second);
}

static void put_labels(const struct writer *w, const struct bora_member *member)
{
    put(w, 4, (uint32_t)member->label_count);
    size_t start = w->out->at;
    for (size_t i = 0; i < member->label_count; i++)
        put(w, 4, (uint32_t)member->labels[i].integer);
    if (!w->out->measuring && !w->old_objects)
        qsort(w->out->body + start, member->label_count, sizeof(int32_t), by_label);
}

static void put_member(const struct writer *w, const struct bora_described *owner, size_t index)
{
    const struct bora_member *member = &owner->type->members[index];
    size_t start = bora_cdr_put_open(w->out);
    put(w, 4, member->id);
    put(w, 2,
        BORA_MEMBER_DISCARDS | member->external * BORA_MEMBER_EXTERNAL |
            member->optional * BORA_MEMBER_OPTIONAL | member->key * BORA_MEMBER_KEY |
            (member->key || member->must_understand) * BORA_MEMBER_MUST_UNDERSTAND |
            member->is_default * BORA_MEMBER_DEFAULT);
    put_identifier(w, owner->parts[index + 1]);
    if (owner->type->kind == BORA_KIND_UNION)
        put_labels(w, member);
    const char *hashid = member->hashed_name == member->name ? "" : member->hashed_name;
    put_member_detail(w, member->name, member->name_hash, member->has_hashid ? hashid : NULL);
    bora_cdr_put_close(w->out, start);
}

static void put_aggregate(const struct writer *w, const struct bora_described *described)
{
    const struct bora_model_type *type = described->type;
    const struct bora_described *base = type->kind == BORA_KIND_STRUCT ? described->parts[0] : NULL;
    put_type_flags(w, type);
    size_t start = bora_cdr_put_open(w->out);
    if (base)
        put_identifier(w, base);
    else if (type->kind == BORA_KIND_STRUCT)
        put(w, 1, BORA_TK_NONE);
    put_type_detail(w, type);
    bora_cdr_put_close(w->out, start);
    if (type->kind == BORA_KIND_UNION)
        put_inner_type(w, described->parts[0], BORA_MEMBER_DISCARDS | BORA_MEMBER_MUST_UNDERSTAND);

    size_t first = base ? base->type->member_count : 0;
    start = bora_cdr_put_open(w->out);
    put(w, 4, (uint32_t)(type->member_count - first));
    for (size_t i = first; i < type->member_count; i++)
        put_member(w, described, i);
    bora_cdr_put_close(w->out, start);
}

static int by_value(const void *one, const void *other, void *literals)
{
    return by_label(&((const struct bora_literal *)literals)[*(const uint16_t *)one].value,
                    &((const struct bora_literal *)literals)[*(const uint16_t *)other].value);
}

static void put_literal(const struct writer *w, const struct bora_model_type *type,
                        const struct bora_literal *literal, bool is_first)
{
    size_t start = bora_cdr_put_open(w->out);
    if (type->kind == BORA_KIND_ENUM) {
        bool is_default = literal->value == type->default_literal && !is_first && !w->old_objects;
        size_t common = bora_cdr_put_open(w->out);
        put(w, 4, (uint32_t)literal->value);
        put(w, 2, is_default * BORA_MEMBER_DEFAULT);
        bora_cdr_put_close(w->out, common);
    } else {
        put(w, 2, (uint32_t)literal->value);
        put(w, 2, 0);
    }
    put_member_detail(w, literal->name, literal->name_hash, NULL);
    bora_cdr_put_close(w->out, start);
}

static void put_enumeration(const struct writer *w, const struct bora_model_type *type)
{
    put_type_flags(w, type);
    size_t start = bora_cdr_put_open(w->out);
    put(w, 2, type->bound);
    put_type_detail(w, type);
    bora_cdr_put_close(w->out, start);

    uint16_t order[BORA_MODEL_MAX_MEMBERS];
    for (size_t i = 0; i < type->literal_count; i++)
        order[i] = (uint16_t)i;
    qsort_r(order, type->literal_count, sizeof *order, by_value, (void *)type->literals);
    start = bora_cdr_put_open(w->out);
    put(w, 4, (uint32_t)type->literal_count);
    for (size_t i = 0; i < type->literal_count; i++)
        put_literal(w, type, &type->literals[order[i]], i == 0);
    bora_cdr_put_close(w->out, start);
}

static void put_bitfield(const struct writer *w, const struct bora_bitfield *field)
{
    size_t start = bora_cdr_put_open(w->out);
    put(w, 2, field->position);
    put(w, 2, 0);
    put(w, 1, field->bits);
    put(w, 1, bora_type_kind(field->holder));
    put_member_detail(w, field->name, field->name_hash, NULL);
    bora_cdr_put_close(w->out, start);
}

/* The standard describes only fields that have names. If unused bits at the end make the bitset
 * wider than those need, they are a field with an empty name, or a reader could not know its size.
 */
static void put_bitset(const struct writer *w, const struct bora_model_type *type)
{
    put(w, 2, 0);
    size_t start = bora_cdr_put_open(w->out);
    put_type_detail(w, type);
    bora_cdr_put_close(w->out, start);

    const struct bora_bitfield *last = &type->bitfields[type->bitfield_count - 1];
    uint8_t used = last->position + last->bits;
    bool widened = type->width > 1 && used <= 4 * type->width;
    start = bora_cdr_put_open(w->out);
    put(w, 4, (uint32_t)type->bitfield_count + widened);
    for (size_t i = 0; i < type->bitfield_count; i++)
        put_bitfield(w, &type->bitfields[i]);
    if (widened)
        put_bitfield(w, &(struct bora_bitfield){"", bora_name_hash(""), used,
                                                (uint8_t)(type->bound - used), BORA_KIND_UINT64});
    bora_cdr_put_close(w->out, start);
}

/* An alias, or a collection that is part of a cycle. */
static void put_wrapper(const struct writer *w, const struct bora_described *described)
{
    const struct bora_model_type *type = described->type;
    put(w, 2, 0);
    size_t start = bora_cdr_put_open(w->out);
    if (type->kind == BORA_KIND_SEQUENCE) {
        put(w, 4, type->bound);
        if (w->complete)
            put(w, 1, false); /* no name */
    } else {
        if (type->kind == BORA_KIND_ARRAY)
            put_dimensions(w, type, 4);
        put_type_detail(w, type);
    }
    bora_cdr_put_close(w->out, start);
    if (bora_is_map(type))
        put_inner_type(w, described->parts[1], BORA_MEMBER_DISCARDS);
    put_inner_type(w, described->parts[0],
                   type->kind == BORA_KIND_ALIAS ? 0 : BORA_MEMBER_DISCARDS);
}

void bora_type_object_put(bora_cdr_writer *out, const struct bora_described *described,
                          unsigned form)
{
    const struct writer w = {out, form, form & BORA_FORM_COMPLETE, form & BORA_FORM_OLD_OBJECTS};
    const struct bora_model_type *type = described->type;
    size_t start = bora_cdr_put_open(out);
    put(&w, 1, BORA_EK_MINIMAL + w.complete);
    put(&w, 1, bora_is_map(type) ? BORA_TK_MAP : bora_type_kind(type->kind));
    bool delimited = bora_object_is_delimited(type->kind, w.complete);
    size_t inner = delimited ? bora_cdr_put_open(out) : 0;
    if (bora_is_aggregate(type))
        put_aggregate(&w, described);
    else if (type->element)
        put_wrapper(&w, described);
    else if (type->kind == BORA_KIND_BITSET)
        put_bitset(&w, type);
    else
        put_enumeration(&w, type);
    if (delimited)
        bora_cdr_put_close(out, inner);
    bora_cdr_put_close(out, start);
}
