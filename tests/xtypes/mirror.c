#include "tests/xtypes/mirror.h"

#include <bora/cdr/storage.h>
#include <math.h>
#include <wchar.h>

#include "api/types/payload/walk.h"
#include "tests/types/support/require.h"

struct mirror {
    struct bora_visitor visitor;
    const char *where;
    size_t values;
    size_t depth;
    struct {
        const char *at; /* of an aggregate, or of the next element */
        uint64_t left;  /* elements */
    } open[512];
};

static const char *locate(struct mirror *mirror, const struct bora_member *member,
                          const struct bora_model_type *type)
{
    __auto_type whole = &mirror->open[mirror->depth];
    const char *at = whole->at + (member ? member->offset : 0);
    if (whole->left) {
        whole->left--;
        whole->at += type->layout.size;
    }
    return member && bora_is_indirect(member) ? *(const char *const *)at : at;
}

static void begin(struct bora_visitor *visitor, const struct bora_member *member,
                  const struct bora_model_type *type, uint64_t count)
{
    struct mirror *mirror = (struct mirror *)visitor;
    const char *at = locate(mirror, member, type);
    if (type->kind == BORA_KIND_SEQUENCE) {
        BORA_REQUIRE(((const bora_cdr_sequence *)at)->length == count, mirror->where);
        at = ((const bora_cdr_sequence *)at)->buffer;
    }
    mirror->open[++mirror->depth].at = at;
    mirror->open[mirror->depth].left = count;
}

static void end(struct bora_visitor *visitor)
{
    struct mirror *mirror = (struct mirror *)visitor;
    BORA_REQUIRE(mirror->open[mirror->depth--].left == 0, mirror->where);
}

static bool same_text(const struct bora_model_type *type, const char *at,
                      const struct bora_walked_value *value)
{
    size_t length = value->text.size / type->width;
    at = type->bound ? at : *(const char *const *)at;
    if (type->kind == BORA_KIND_STRING)
        return length == strlen(at) && memcmp(at, value->text.bytes, length) == 0;
    const wchar_t *text = (const wchar_t *)at; /* bora_test_fill() makes no surrogate pairs */
    bool same = length == wcslen(text);
    for (size_t i = 0; same && i < length; i++)
        same = bora_cdr_load(value->text.bytes + i * type->width, type->width, value->text.swap) ==
               (uint32_t)text[i];
    return same;
}

static bool same_number(const struct bora_model_type *type, const char *at,
                        const struct bora_walked_value *value)
{
    if (type->kind == BORA_KIND_FLOAT128)
        return *(const long double *)at == value->long_real;
    if (!bora_is_real(type))
        return bora_as_integer(type, bora_cdr_load(at, type->layout.size, false)) == value->integer;
    double real = type->kind == BORA_KIND_FLOAT32 ? *(const float *)at : *(const double *)at;
    return isnan(real) ? isnan(value->real) : real == value->real;
}

static void visit(struct bora_visitor *visitor, const struct bora_member *member,
                  const struct bora_model_type *type, const struct bora_walked_value *value)
{
    struct mirror *mirror = (struct mirror *)visitor;
    const char *at = locate(mirror, member, type);
    bool same = bora_is_string(type) ? same_text(type, at, value) : same_number(type, at, value);
    BORA_REQUIRE(same, mirror->where);
    mirror->values++;
}

size_t bora_test_mirror(const struct bora_model_type *type, const void *payload, size_t size,
                        const void *sample, const char *where)
{
    struct mirror mirror = {{begin, end, visit}, where, .open[0].at = sample};
    BORA_REQUIRE(bora_walk(type, payload, size, false, &mirror.visitor) && !mirror.depth, where);
    return mirror.values;
}
