#include "api/types/filter/value.h"

#include <math.h>

#define FIRST_INVALID (BORA_LAST_CODE_POINT + 1) /* plus a byte that is not UTF-8 */

#define ORDER(a, b) \
    ((a) < (b) ? BORA_FILTER_LESS : (a) > (b) ? BORA_FILTER_GREATER : BORA_FILTER_EQUAL)

static uint32_t take(struct bora_text *text, uint32_t size, uint32_t point)
{
    text->bytes += size;
    text->size -= size;
    return point;
}

/* libc's decoders depend on the process's locale, and may lock or allocate. */
static uint32_t next_utf8(struct bora_text *text)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = BORA_FIRST_PAIRED};
    uint32_t first = text->bytes[0];
    if (first < 0x80)
        return take(text, 1, first);
    uint32_t size = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
    uint32_t point = first & (0x7fu >> size);
    uint32_t used = 1;
    while (used < size && used < text->size && (text->bytes[used] & 0xc0) == 0x80)
        point = point << 6 | (text->bytes[used++] & 0x3fu);
    if (first < 0xc0 || first >= 0xf8 || used < size || point < least[size] ||
        point >= FIRST_INVALID)
        return take(text, 1, FIRST_INVALID + first);
    return take(text, size, point);
}

uint32_t bora_filter_next_character(struct bora_text *text)
{
    if (text->size == 0)
        return 0;
    return text->width == 1 ? next_utf8(text) : bora_utf16_next(text);
}

static enum bora_filter_outcome compare_texts(struct bora_text a, struct bora_text b)
{
    /* UTF-8 sorts as its code points do. */
    if (a.width == 1 && b.width == 1) {
        int order = memcmp(a.bytes, b.bytes, a.size < b.size ? a.size : b.size);
        return order ? ORDER(order, 0) : ORDER(a.size, b.size);
    }
    for (;;) {
        uint32_t x = bora_filter_next_character(&a);
        uint32_t y = bora_filter_next_character(&b);
        if (x != y || x == 0)
            return ORDER(x, y);
    }
}

/* A double cannot hold every integer, nor an integer a fraction, so neither is converted whole. */
static enum bora_filter_outcome compare_mixed(__int128 integer, double real, bool real_first)
{
    if (isnan(real))
        return BORA_FILTER_UNORDERED;
    __int128 whole = real >= 0x1p64    ? (__int128)1 << 64
                     : real <= -0x1p64 ? -((__int128)1 << 64)
                     : real < 0        ? -(__int128)(uint64_t)-real
                                       : (__int128)(uint64_t)real;
    if (integer != whole)
        return real_first ? ORDER(whole, integer) : ORDER(integer, whole);
    return real_first ? ORDER(real, (double)whole) : ORDER((double)whole, real);
}

enum bora_filter_outcome bora_filter_compare(const struct bora_filter_value *a,
                                             const struct bora_filter_value *b)
{
    if (a->kind != b->kind)
        return a->kind == BORA_FILTER_REAL ? compare_mixed(b->integer, a->real, true)
                                           : compare_mixed(a->integer, b->real, false);
    if (a->kind == BORA_FILTER_INTEGER)
        return ORDER(a->integer, b->integer);
    if (a->kind == BORA_FILTER_REAL)
        return isunordered(a->real, b->real) ? BORA_FILTER_UNORDERED : ORDER(a->real, b->real);
    return compare_texts(a->text, b->text);
}

/* After a mismatch, only the latest % is retried: it can match whatever an earlier one could. */
bool bora_filter_like(struct bora_text text, struct bora_text pattern, uint32_t escape)
{
    struct bora_text retry_text = {0};
    struct bora_text retry_pattern = {0};
    for (;;) {
        uint32_t wanted = bora_filter_next_character(&pattern);
        bool escaped = wanted == escape && pattern.size;
        if (escaped)
            wanted = bora_filter_next_character(&pattern);
        if (wanted == '%' && !escaped) {
            if (pattern.size == 0)
                return true;
            retry_text = text;
            retry_pattern = pattern;
            continue;
        }
        uint32_t found = bora_filter_next_character(&text);
        if (found == 0)
            return wanted == 0;
        if (found == wanted || (wanted == '_' && !escaped))
            continue;
        if (bora_filter_next_character(&retry_text) == 0)
            return false;
        text = retry_text;
        pattern = retry_pattern;
    }
}
