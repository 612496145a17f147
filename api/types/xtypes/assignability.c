/* Each pair of types is compared once, and is taken to agree while that is under way, so neither
 * cycles nor shared parts multiply the work. Throughout, `w` is the writer's and `r` the reader's.
 */
#include "api/types/xtypes/assignability.h"

#include <string.h>
#include <sys/param.h>

#include "api/types/model/build.h"
#include "api/types/xtypes/identifier.h"
#include "api/types/xtypes/print.h"

#define MAX_STEPS (1u << 26) /* enough for the largest struct, reversed */
#define MAX_NESTING (4 * BORA_MODEL_MAX_DEPTH)
#define MAX_MEMORY (16u << 20)

/* How a pair is to be compared. */
enum {
    SAME = 1,     /* equivalent, and not just assignable */
    IN_KEY = 2,   /* part of the topic's key */
    STRONG = 4,   /* strongly assignable: a reader must be able to skip it to reach what follows */
    FOLLOWED = 8, /* in XCDR1: it is STRONG, or inside something that is */
    INHERITED = SAME | FOLLOWED, /* the modes that a struct or union passes to its members */
};

/* Where the comparison is. Either member may be NULL. */
struct place {
    const struct place *outer;
    const struct bora_member *w, *r;
};

struct comparison {
    struct bora_model *scratch;
    const struct bora_model_type *w, *r;
    unsigned rules;
    struct bora_table seen;
    size_t steps;
    unsigned depth;
    const struct bora_model_type *forced_by; /* the outermost type that forced SAME */
    FILE *why;                               /* or NULL */
    bool assignable;
};

static void count_steps(struct comparison *c, size_t steps)
{
    if ((c->steps += steps) > MAX_STEPS || c->depth > MAX_NESTING)
        bora_model_fail(c->scratch, (struct bora_location){0}, "too complex");
}

static void print_path(FILE *out, const struct place *place)
{
    if (place->outer) {
        print_path(out, place->outer);
        fputc('.', out);
    }
    fputs(place->r ? place->r->name : place->w ? place->w->name : "", out);
}

static void print_side(FILE *out, const struct bora_member *member, bool with_id)
{
    if (member && with_id)
        fprintf(out, "@id(%u) ", member->id);
    if (member)
        bora_print_member(out, member);
    else
        fputs("no such member", out);
}

/* Starts the explanation, if one is wanted. */
static bool explain(struct comparison *c, const struct place *place)
{
    if (!c->why || !place)
        return c->why;
    bool with_ids = place->w && place->r && place->w->id != place->r->id;
    fputs("member '", c->why);
    print_path(c->why, place);
    fputs("' differs: the writer has ", c->why);
    print_side(c->why, place->w, with_ids);
    fputs(" and the reader has ", c->why);
    print_side(c->why, place->r, with_ids);
    return true;
}

__attribute__((format(printf, 3, 4))) static bool
differ(struct comparison *c, const struct place *place, const char *format, ...)
{
    if (!explain(c, place) || !format)
        return false;
    va_list arguments;
    va_start(arguments, format);
    fputs(place ? "; " : "", c->why);
    vfprintf(c->why, format, arguments);
    va_end(arguments);
    return false;
}

/* Reports a difference that is a fault only because the types must be equivalent. */
static bool not_same(struct comparison *c, const struct place *place)
{
    if (!c->forced_by)
        return differ(c, place, "the reader disallows coercion");
    return differ(c, place, "%s is %s inside another type, so it cannot change",
                  c->forced_by->wire_name,
                  c->forced_by->extensibility == BORA_FINAL ? "final and" : "sent as XCDR1");
}

/* Reports two unlike types. The members' declarations show them, unless a typedef hides them. */
static bool types_differ(struct comparison *c, const struct place *place,
                         const struct bora_model_type *w, const struct bora_model_type *r)
{
    bool plain = place && place->w && place->r && place->w->type == w && place->r->type == r;
    if (!explain(c, place) || plain)
        return false;
    fputs(place ? "; that is " : "the writer has ", c->why);
    bora_print_type(c->why, w);
    fputs(" against ", c->why);
    bora_print_type(c->why, r);
    return false;
}

static bool compare(struct comparison *c, const struct place *place,
                    const struct bora_model_type *w, const struct bora_model_type *r,
                    unsigned mode);

static bool bounds_agree(struct comparison *c, const struct place *place,
                         const struct bora_model_type *w, const struct bora_model_type *r,
                         unsigned mode)
{
    unsigned checked = bora_is_string(w) ? BORA_CHECK_STRING_BOUNDS : BORA_CHECK_SEQUENCE_BOUNDS;
    if (mode & SAME && w->bound != r->bound)
        return not_same(c, place);
    if (!r->bound || (w->bound && w->bound <= r->bound) || !(mode & IN_KEY || c->rules & checked))
        return true;
    return differ(c, place, "the reader's bound is smaller%s", mode & IN_KEY ? ", in a key" : "");
}

/* Each literal of `one` must be in `other` too. Unless that is `required`, it may instead share
 * neither its name nor its value with any there. */
static bool literals_agree(struct comparison *c, const struct place *place, const char *side,
                           const struct bora_model_type *one, const struct bora_model_type *other,
                           bool required)
{
    count_steps(c, one->literal_count * other->literal_count / 2);
    for (size_t i = 0; i < one->literal_count; i++) {
        const struct bora_literal *literal = &one->literals[i], *match = other->literals;
        const struct bora_literal *end = match + other->literal_count;
        while (match < end && match->value != literal->value &&
               match->name_hash != literal->name_hash)
            match++;
        if (match == end ? required
                         : match->value != literal->value || match->name_hash != literal->name_hash)
            return differ(c, place, "only the %s has %s = %d", side, literal->name, literal->value);
    }
    return true;
}

static bool extensibilities_agree(struct comparison *c, const struct place *place,
                                  const struct bora_model_type *w, const struct bora_model_type *r)
{
    bool by_bytes = c->rules & BORA_BY_BYTES && w->extensibility != BORA_MUTABLE &&
                    r->extensibility != BORA_MUTABLE;
    bool as_xcdr1 = c->rules & BORA_SENT_AS_XCDR1;
    if (w->extensibility == r->extensibility ||
        (by_bytes && (w->literals || (as_xcdr1 && w->member_count == r->member_count))))
        return true;
    return differ(c, place, "the writer's is %s and the reader's is %s%s",
                  bora_extensibility_name(w->extensibility),
                  bora_extensibility_name(r->extensibility),
                  !by_bytes  ? ""
                  : as_xcdr1 ? ", and their members differ"
                             : ", which only XCDR1 sends alike");
}

static bool compare_enumerations(struct comparison *c, const struct place *place,
                                 const struct bora_model_type *w, const struct bora_model_type *r,
                                 unsigned mode)
{
    bool is_enum = w->kind == BORA_KIND_ENUM;
    if (is_enum && !(mode & SAME) ? w->width != r->width : w->bound != r->bound)
        return differ(c, place, "the writer's takes %u bits and the reader's %u", w->bound,
                      r->bound);
    if (!is_enum && !(mode & SAME))
        return true;
    bool closed = mode & SAME || w->extensibility == BORA_FINAL || r->extensibility == BORA_FINAL;
    return extensibilities_agree(c, place, w, r) &&
           literals_agree(c, place, "writer", w, r, closed || mode & IN_KEY) &&
           literals_agree(c, place, "reader", r, w, closed);
}

static const struct bora_member *member_at(const struct bora_model_type *type, size_t index)
{
    return index < type->member_count ? &type->members[index] : NULL;
}

/* The member with the same id, or failing that the same name. It is usually at `index`. */
static const struct bora_member *counterpart(struct comparison *c, const struct bora_member *member,
                                             const struct bora_model_type *other, size_t index)
{
    const struct bora_member *same_name = member_at(other, index);
    if (same_name && same_name->id == member->id)
        return same_name;
    count_steps(c, other->member_count);
    same_name = NULL;
    const struct bora_member *candidate;
    for (size_t i = 0; (candidate = member_at(other, i)); i++) {
        if (candidate->id == member->id)
            return candidate;
        if (candidate->name_hash == member->name_hash)
            same_name = candidate;
    }
    return c->rules & BORA_IGNORE_MEMBER_NAMES ? NULL : same_name;
}

static bool identities_agree(struct comparison *c, const struct place *place, unsigned mode)
{
    bool renamed = place->w->name_hash != place->r->name_hash;
    if (place->w->id != place->r->id || (renamed && !(c->rules & BORA_IGNORE_MEMBER_NAMES)))
        return differ(c, place, NULL);
    return !renamed || !(mode & SAME) || not_same(c, place);
}

/* Inside a key, all members of a struct that marks none are keys. */
static bool is_key(const struct place *outer, const struct bora_model_type *type,
                   const struct bora_member *member, unsigned mode)
{
    return mode & IN_KEY && (member->key || (outer && !type->keyed));
}

/* Whether a member may be missing from the other side's type. */
static bool may_be_missing(struct comparison *c, const struct place *place,
                           const struct bora_model_type *type, unsigned mode)
{
    const struct bora_member *member = place->w ? place->w : place->r;
    if (type->extensibility == BORA_FINAL)
        return differ(c, place, "%s is final", type->wire_name);
    if (is_key(place->outer, type, member, mode))
        return differ(c, place, "it is part of the key");
    if (member->must_understand && !member->optional)
        return differ(c, place, NULL);
    if (mode & SAME)
        return not_same(c, place);
    return !(c->rules & BORA_PREVENT_TYPE_WIDENING) || member->optional ||
           differ(c, place, "the reader prevents widening");
}

static bool members_agree(struct comparison *c, const struct place *place,
                          const struct bora_model_type *w, const struct bora_model_type *r,
                          unsigned mode)
{
    bool in_order = w->extensibility != BORA_MUTABLE, key = is_key(place->outer, w, place->w, mode);
    if (!identities_agree(c, place, mode))
        return false;
    if (key != is_key(place->outer, r, place->r, mode))
        return differ(c, place, "it is part of only the %s's key", key ? "writer" : "reader");
    if (place->w->optional != place->r->optional && (in_order || mode & SAME))
        return in_order ? differ(c, place, NULL) : not_same(c, place);
    return compare(c, place, place->w->type, place->r->type,
                   (mode & INHERITED) | (key ? IN_KEY : 0) | (in_order ? STRONG : 0));
}

static bool compare_structs(struct comparison *c, const struct place *outer,
                            const struct bora_model_type *w, const struct bora_model_type *r,
                            unsigned mode)
{
    bool in_order = w->extensibility != BORA_MUTABLE, any_shared = false;
    for (size_t i = 0; i < MAX(w->member_count, r->member_count); i++) {
        struct place place = {outer, member_at(w, i), member_at(r, i)};
        if (place.w && !in_order)
            place.r = counterpart(c, place.w, r, i);
        if (place.w && place.r ? !members_agree(c, &place, w, r, mode)
                               : place.w && !may_be_missing(c, &place, w, mode))
            return false;
        any_shared |= place.w && place.r;

        place = (struct place){outer, NULL, member_at(r, i)};
        if (place.r)
            place.w = in_order ? member_at(w, i) : counterpart(c, place.r, w, i);
        if (place.r &&
            (place.w ? !identities_agree(c, &place, mode) : !may_be_missing(c, &place, r, mode)))
            return false;
    }
    return any_shared || w->member_count + r->member_count == 0 ||
           differ(c, outer, "they have no member in common");
}

static const struct bora_member *default_member(const struct bora_model_type *type)
{
    for (size_t i = 0; i < type->member_count; i++) {
        if (type->members[i].is_default)
            return &type->members[i];
    }
    return NULL;
}

static const struct bora_member *labelled(struct comparison *c, const struct bora_model_type *type,
                                          __int128 label)
{
    for (size_t i = 0; i < type->member_count; i++) {
        const struct bora_member *member = &type->members[i];
        count_steps(c, member->label_count);
        for (size_t j = 0; j < member->label_count; j++) {
            if (member->labels[j].integer == label)
                return member;
        }
    }
    return NULL;
}

/* Fast DDS 3 numbers a union's members from 1, where Cyclone DDS and Bora start from 0. Only a
 * mutable union sends ids, and it has no member 0. Returns what to add to an id of `from` to get
 * that of `to`. */
static uint32_t union_id_offset(const struct bora_model_type *from,
                                const struct bora_model_type *to)
{
    if (!from->member_count || !to->member_count)
        return 0;
    const struct bora_member *a = &from->members[0], *b = &to->members[0];
    return a->name_hash == b->name_hash && a->id + b->id == 1 ? b->id - a->id : 0;
}

/* Compares the members that one label selects. `label` is NULL for the default. */
static bool branches_agree(struct comparison *c, const struct place *outer,
                           const struct bora_model_type *w, const struct bora_model_type *r,
                           const __int128 *label, unsigned mode, bool *shared)
{
    struct place place = {outer, label ? labelled(c, w, *label) : default_member(w),
                          label ? labelled(c, r, *label) : default_member(r)};
    bool in_both = place.w && place.r;
    bool closed =
        mode & SAME || w->extensibility == BORA_FINAL || c->rules & BORA_PREVENT_TYPE_WIDENING;
    *shared |= in_both && label;
    if (closed && (place.w || place.r) &&
        (!in_both || place.w->id + union_id_offset(w, r) != place.r->id)) {
        if (explain(c, &place) && label) {
            fputs(", for case ", c->why);
            bora_print_label(c->why, (place.w ? w : r)->element, *label);
        }
        return false;
    }
    count_steps(c, in_both ? 0 : w->member_count + r->member_count);
    place.w = place.w ? place.w : default_member(w);
    place.r = place.r ? place.r : default_member(r);
    return !place.w || !place.r ||
           compare(c, &place, place.w->type, place.r->type, mode & INHERITED);
}

static bool compare_unions(struct comparison *c, const struct place *outer,
                           const struct bora_model_type *w, const struct bora_model_type *r,
                           unsigned mode)
{
    const struct bora_member discriminators[] = {{"_d", w->element}, {"_d", r->element}};
    if (!compare(c, &(struct place){outer, &discriminators[0], &discriminators[1]}, w->element,
                 r->element, mode & SAME))
        return false;
    bool shared = false;
    for (int side = 0; side < 2; side++) {
        const struct bora_model_type *own = side ? r : w, *opposite = side ? w : r;
        for (size_t i = 0; i < own->member_count; i++) {
            struct bora_member renumbered = own->members[i];
            renumbered.id += union_id_offset(own, opposite);
            const struct bora_member *member = &renumbered;
            const struct bora_member *other = counterpart(c, member, opposite, i);
            struct place place = {outer, side ? other : member, side ? member : other};
            if (other && !identities_agree(c, &place, mode))
                return false;
            for (size_t j = 0; j < member->label_count; j++) {
                if (!branches_agree(c, outer, w, r, &member->labels[j].integer, mode, &shared))
                    return false;
            }
        }
    }
    return branches_agree(c, outer, w, r, NULL, mode, &shared) &&
           (shared || mode & SAME || w->extensibility == BORA_FINAL ||
            differ(c, outer, "they have no label in common"));
}

/* Whether a reader could lose its place if the type changed. In XCDR1 an appendable type has no
 * size, and headers inside a member that is skipped move the alignment of what follows. */
static bool must_be_same(struct comparison *c, const struct place *place,
                         const struct bora_model_type *w, unsigned mode)
{
    if (w->extensibility == BORA_FINAL)
        return mode & STRONG;
    if (w->extensibility == BORA_APPENDABLE)
        return place && c->rules & BORA_SENT_AS_XCDR1;
    for (size_t i = 0; mode & FOLLOWED && i < w->member_count; i++) {
        const struct bora_model_type *part = bora_aggregate_in(w->members[i].type);
        count_steps(c, 1);
        if (part && part->traits & BORA_HAS_PARAMETERS)
            return true;
    }
    return false;
}

static bool compare_aggregates(struct comparison *c, const struct place *place,
                               const struct bora_model_type *w, const struct bora_model_type *r,
                               unsigned mode)
{
    if (mode & STRONG && c->rules & BORA_SENT_AS_XCDR1)
        mode |= FOLLOWED;
    bool same = must_be_same(c, place, w, mode);
    const struct bora_model_type *forced_before = c->forced_by;
    if (same && !(mode & SAME))
        c->forced_by = r;
    mode = (mode & ~STRONG) | (same ? SAME : 0);
    const char *pair =
        bora_model_format(c->scratch, "%p%p%u%d", (void *)w, (void *)r, mode, !place);
    void **seen = bora_table_slot(c->scratch, &c->seen, pair);
    bool agree = *seen;
    *seen = c;
    count_steps(c, agree ? 0 : w->member_count + r->member_count);
    agree = agree || (extensibilities_agree(c, place, w, r) &&
                      (w->kind == BORA_KIND_STRUCT ? compare_structs : compare_unions)(c, place, w,
                                                                                       r, mode));
    c->forced_by = forced_before;
    return agree;
}

static enum bora_kind kind_of(const struct comparison *c, const struct bora_model_type *type)
{
    return c->rules & BORA_NO_INT8 ? bora_without_int8(type->kind) : type->kind;
}

/* In XCDR2 a collection of bitmasks has a header that one of integers lacks, so only a member's own
 * type can change between the two. */
static bool holds_flags(const struct place *place, const struct bora_model_type *bitmask,
                        const struct bora_model_type *number)
{
    bool is_unsigned = number->kind >= BORA_KIND_UINT8 && number->kind <= BORA_KIND_UINT64 &&
                       !bora_is_signed(number);
    return bitmask->kind == BORA_KIND_BITMASK && is_unsigned && bitmask->width == number->width &&
           !bora_is_collection(bora_resolve(place->w->type));
}

static bool compare_bitsets(struct comparison *c, const struct place *place,
                            const struct bora_model_type *w, const struct bora_model_type *r)
{
    if (w->width != r->width)
        return differ(c, place, "the writer's takes %zu bits and the reader's %zu", 8 * w->width,
                      8 * r->width);
    if (w->bitfield_count != r->bitfield_count)
        return differ(c, place, "the writer's has %zu fields and the reader's %zu",
                      w->bitfield_count, r->bitfield_count);
    for (size_t i = 0; i < w->bitfield_count; i++) {
        const struct bora_bitfield *ours = &r->bitfields[i], *theirs = &w->bitfields[i];
        if (bora_bitfield_mask(ours) != bora_bitfield_mask(theirs) ||
            bora_is_signed_kind(ours->holder) != bora_is_signed_kind(theirs->holder) ||
            (ours->name_hash != theirs->name_hash && !(c->rules & BORA_IGNORE_MEMBER_NAMES)))
            return differ(c, place, "their field '%s' differs", ours->name);
    }
    return true;
}

static bool compare_elements(struct comparison *c, const struct place *place,
                             const struct bora_model_type *w, const struct bora_model_type *r,
                             unsigned mode)
{
    if (!bora_is_map(w))
        return compare(c, place, w->element, r->element, mode);
    return compare(c, place, bora_map_key(w), bora_map_key(r), mode) &&
           compare(c, place, bora_map_value(w), bora_map_value(r), mode);
}

static bool same_dimensions(const struct bora_model_type *w, const struct bora_model_type *r)
{
    return w->dimension_count == r->dimension_count &&
           (!w->dimensions ||
            memcmp(w->dimensions, r->dimensions, w->dimension_count * sizeof *w->dimensions) == 0);
}

static bool compare(struct comparison *c, const struct place *place,
                    const struct bora_model_type *w, const struct bora_model_type *r, unsigned mode)
{
    w = bora_resolve(w);
    r = bora_resolve(r);
    if (w->unsupported || r->unsupported)
        return types_differ(c, place, w, r);
    if (place && (holds_flags(place, w, r) || holds_flags(place, r, w)))
        return !(mode & SAME) || not_same(c, place);
    if (kind_of(c, w) != kind_of(c, r) || !same_dimensions(w, r) ||
        bora_is_map(w) != bora_is_map(r))
        return types_differ(c, place, w, r);
    if (bora_is_primitive(w))
        return true;
    if (w->kind == BORA_KIND_BITSET)
        return compare_bitsets(c, place, w, r);
    if (w->literals)
        return compare_enumerations(c, place, w, r, mode);
    if (bora_is_string(w))
        return bounds_agree(c, place, w, r, mode);
    c->depth++;
    count_steps(c, 1);
    bool agree = bora_is_aggregate(w) ? compare_aggregates(c, place, w, r, mode)
                                      : bounds_agree(c, place, w, r, mode) &&
                                            compare_elements(c, place, w, r, mode | STRONG);
    c->depth--;
    return agree;
}

static void run(struct bora_model *scratch, void *context)
{
    (void)scratch;
    struct comparison *c = context;
    c->assignable =
        compare(c, NULL, c->w, c->r, IN_KEY | (c->rules & BORA_DISALLOW_TYPE_COERCION ? SAME : 0));
}

bool bora_is_assignable(const struct bora_model_type *writer, const struct bora_model_type *reader,
                        unsigned rules, char *why, size_t capacity)
{
    struct comparison c = {.scratch = bora_model_create(MAX_MEMORY),
                           .w = writer,
                           .r = reader,
                           .rules = rules,
                           .why =
                               capacity ? fmemopen(memset(why, 0, capacity), capacity, "w") : NULL};
    if (!c.scratch || bora_model_try(c.scratch, run, &c) < 0)
        differ(&c, NULL, "they are too complex to compare");
    if (c.why)
        fclose(c.why);
    bora_model_destroy(c.scratch);
    return c.assignable;
}
