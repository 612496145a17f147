#include "tests/types/support/value.h"

#include <bora/cdr/storage.h>
#include <float.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "tests/types/support/random.h"

#define SHALLOW 5 /* below this depth nothing more is added, so recursive types end */

struct filler {
    uint64_t *source; /* of the value in hand */
    uint64_t *values; /* of whatever is no key */
    unsigned depth;
};

static void fill(struct filler filler, const struct bora_model_type *type, char *to);

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        abort();
    return memory;
}

static char *pointer_at(const void *from)
{
    char *pointer;
    memcpy(&pointer, from, sizeof pointer);
    return pointer;
}

static char *point(void *from, char *to)
{
    memcpy(from, &to, sizeof to);
    return to;
}

/* Mostly short, and often empty or at the bound. */
static uint32_t pick_length(uint64_t *source, uint32_t bound, uint32_t longest)
{
    uint32_t most = bound && bound < longest ? bound : longest;
    uint32_t choice = bora_test_below(source, 8);
    return choice == 0 ? most : bora_test_below(source, (choice == 1 || most < 4 ? most : 4) + 1);
}

static void fill_string(uint64_t *source, const struct bora_model_type *type, char *to)
{
    bool wide = type->kind == BORA_KIND_WSTRING;
    uint32_t length = pick_length(source, type->bound, 150);
    if (!type->bound)
        to = point(to, allocate(length + 1, wide ? sizeof(wchar_t) : 1));
    for (uint32_t i = 0; i < length; i++) {
        uint32_t code = 1 + bora_test_below(source, wide ? 0xd7ff : 0xff);
        memcpy(to + (wide ? i * sizeof(wchar_t) : i), &code, wide ? sizeof(wchar_t) : 1);
    }
}

static uint64_t pick_scalar(uint64_t *source, const struct bora_model_type *type)
{
    uint64_t bits = bora_test_random(source);
    uint64_t flags = 0;
    switch (type->kind) {
    case BORA_KIND_BOOL:
        return bits & 1;
    case BORA_KIND_WCHAR:
        return bits % 0xd800;
    case BORA_KIND_ENUM:
        return (uint64_t)type->literals[bits % type->literal_count].value;
    case BORA_KIND_BITMASK:
        for (size_t i = 0; i < type->literal_count; i++)
            flags |= (uint64_t)1 << type->literals[i].value;
        return bits & flags;
    case BORA_KIND_BITSET:
        for (size_t i = 0; i < type->bitfield_count; i++)
            flags |= bora_bitfield_mask(&type->bitfields[i]);
        return bits & flags;
    default:
        return bits;
    }
}

static void fill_sequence(struct filler filler, const struct bora_model_type *type, char *to)
{
    size_t size = type->element->layout.size;
    uint32_t longest = bora_is_primitive(bora_resolve(type->element)) ? 300 : 3;
    uint32_t length = filler.depth > SHALLOW ? 0 : pick_length(filler.source, type->bound, longest);
    bora_cdr_sequence *sequence = (bora_cdr_sequence *)to;
    if (length)
        *sequence = (bora_cdr_sequence){length, length, allocate(length, size), true};
    for (uint32_t i = 0; i < length; i++)
        fill(filler, type->element, (char *)sequence->buffer + i * size);
}

static void fill_member(struct filler filler, const struct bora_member *member, char *owner)
{
    char *to = owner + member->offset;
    if (member->optional && (filler.depth > SHALLOW || bora_test_below(filler.source, 3) == 0))
        return;
    if (bora_is_indirect(member))
        to = point(to, allocate(1, member->type->layout.size));
    fill(filler, member->type, to);
}

const struct bora_member *bora_test_selected(const struct bora_model_type *type, const char *sample)
{
    for (size_t i = 0; i < type->member_count; i++) {
        const struct bora_member *member = &type->members[i];
        for (size_t j = 0; j < member->label_count; j++) {
            if (memcmp(&member->labels[j].integer, sample, type->element->layout.size) == 0)
                return member;
        }
    }
    return bora_select(type, (__int128)1 << 100);
}

static void fill_union(struct filler filler, const struct bora_model_type *type, char *to)
{
    const struct bora_member *wanted =
        &type->members[bora_test_below(filler.source, type->member_count)];
    if (wanted->label_count && bora_test_below(filler.source, 8))
        memcpy(to, &wanted->labels[bora_test_below(filler.source, wanted->label_count)].integer,
               type->element->layout.size);
    else
        fill(filler, type->element, to);
    if (bora_test_selected(type, to))
        fill_member(filler, bora_test_selected(type, to), to);
}

static void fill_struct(struct filler filler, const struct bora_model_type *type, char *to)
{
    for (size_t i = 0; i < type->member_count; i++) {
        struct filler part = filler;
        if (type->keyed && !type->members[i].key)
            part.source = filler.values;
        fill_member(part, &type->members[i], to);
    }
}

static void fill(struct filler filler, const struct bora_model_type *type, char *to)
{
    type = bora_resolve(type);
    filler.depth++;
    if (bora_is_string(type)) {
        fill_string(filler.source, type, to);
    } else if (type->kind == BORA_KIND_SEQUENCE) {
        fill_sequence(filler, type, to);
    } else if (type->kind == BORA_KIND_ARRAY) {
        for (size_t at = 0; at < type->layout.size; at += type->element->layout.size)
            fill(filler, type->element, to + at);
    } else if (type->kind == BORA_KIND_STRUCT) {
        fill_struct(filler, type, to);
    } else if (type->kind == BORA_KIND_UNION) {
        fill_union(filler, type, to);
    } else if (type->kind == BORA_KIND_FLOAT128) {
        /* At most 64 significant bits, which is what travels; and no stray padding. */
        long double real = (long double)(int64_t)bora_test_random(filler.source) / 0x1p40L;
        memcpy(to, &real, LDBL_MANT_DIG == 64 ? 10 : sizeof real);
    } else {
        uint64_t bits = pick_scalar(filler.source, type);
        memcpy(to, &bits, type->layout.size);
    }
}

void bora_test_fill(const struct bora_model_type *type, void *sample, uint64_t key_seed,
                    uint64_t value_seed)
{
    value_seed = ~value_seed;
    fill((struct filler){type->keyed ? &key_seed : &value_seed, &value_seed, 0}, type, sample);
}

static const char *differ(const struct bora_model_type *type, const char *a, const char *b,
                          const char *name);

static const char *members_differ(const struct bora_member *member, const char *a, const char *b)
{
    a += member->offset;
    b += member->offset;
    if (member->optional && (!pointer_at(a) || !pointer_at(b)))
        return pointer_at(a) == pointer_at(b) ? NULL : member->name;
    bool indirect = bora_is_indirect(member);
    return differ(member->type, indirect ? pointer_at(a) : a, indirect ? pointer_at(b) : b,
                  member->name);
}

static const char *elements_differ(const struct bora_model_type *element, const char *a,
                                   const char *b, size_t count, const char *name)
{
    const char *found = NULL;
    for (size_t at = 0; !found && count--; at += element->layout.size)
        found = differ(element, a + at, b + at, name);
    return found;
}

static bool strings_differ(const struct bora_model_type *type, const void *a, const void *b)
{
    if (!type->bound) {
        a = pointer_at(a);
        b = pointer_at(b);
    }
    return !a || !b || (type->kind == BORA_KIND_STRING ? strcmp(a, b) : wcscmp(a, b)) != 0;
}

static const char *differ(const struct bora_model_type *type, const char *a, const char *b,
                          const char *name)
{
    type = bora_resolve(type);
    const char *found = NULL;
    if (bora_is_string(type))
        return strings_differ(type, a, b) ? name : NULL;
    if (type->kind == BORA_KIND_SEQUENCE) {
        const bora_cdr_sequence *x = (const bora_cdr_sequence *)a;
        const bora_cdr_sequence *y = (const bora_cdr_sequence *)b;
        if (x->length != y->length)
            return name;
        return elements_differ(type->element, x->buffer, y->buffer, x->length, name);
    }
    if (type->kind == BORA_KIND_ARRAY)
        return elements_differ(type->element, a, b, type->layout.size / type->element->layout.size,
                               name);
    if (type->kind == BORA_KIND_UNION) {
        found = differ(type->element, a, b, name);
        return found || !bora_test_selected(type, a)
                   ? found
                   : members_differ(bora_test_selected(type, a), a, b);
    }
    if (type->kind != BORA_KIND_STRUCT)
        return memcmp(a, b, type->layout.size) != 0 ? name : NULL;
    for (size_t i = 0; !found && i < type->member_count; i++)
        found = members_differ(&type->members[i], a, b);
    return found;
}

const char *bora_test_difference(const struct bora_model_type *type, const void *a, const void *b)
{
    return differ(type, a, b, type->name);
}
