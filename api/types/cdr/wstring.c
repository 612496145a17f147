/* Wide strings: code points in memory, UTF-16 on the wire. A bound counts UTF-16 code units. */
#include <bora/cdr.h>

#include "api/types/cdr/storage.h"
#include "api/types/cdr/utf16.h"

/* False if the text breaks its bound or holds something that is no code point. */
static bool count_units(const wchar_t *text, uint32_t bound, size_t *count)
{
    uint32_t units[2];
    for (*count = 0; text && *text; text++) {
        *count += bora_utf16_split((uint32_t)*text, units);
        BORA_TRY((uint32_t)*text <= BORA_LAST_CODE_POINT && *count <= bound);
    }
    return true;
}

static uint32_t length_field(size_t count, size_t width)
{
    return (uint32_t)(width == 2 ? 2 * count : count);
}

bool bora_cdr_put_wstring(bora_cdr_writer *out, const wchar_t *text, uint32_t bound, size_t width)
{
    size_t count;
    BORA_TRY(count_units(text, bound, &count));
    bora_cdr_put_uint(out, 4, length_field(count, width));
    for (; text && *text; text++) {
        uint32_t units[2];
        for (size_t i = 0, n = bora_utf16_split((uint32_t)*text, units); i < n; i++)
            bora_cdr_put_uint(out, width == 2 ? 2 : 4, units[i]);
    }
    return true;
}

static void key_point(bora_cdr_key *key, uint32_t point, size_t width)
{
    uint32_t units[2];
    for (size_t i = 0, n = bora_utf16_split(point, units); i < n; i++)
        bora_cdr_key_uint(key, width == 2 ? 2 : 4, units[i]);
}

void bora_cdr_key_wstring(bora_cdr_key *key, const wchar_t *text, size_t width)
{
    size_t count;
    count_units(text, BORA_CDR_UNBOUNDED, &count);
    bora_cdr_key_uint(key, 4, length_field(count, width));
    for (; text && *text; text++)
        key_point(key, (uint32_t)*text, width);
}

/* Returns how many characters it wrote before the terminator. */
static size_t decode(struct bora_text text, wchar_t *to)
{
    size_t length = 0;
    while (text.size)
        to[length++] = (wchar_t)bora_utf16_next(&text);
    to[length] = 0;
    return length;
}

bool bora_cdr_skip_wstring(bora_cdr_reader *in, uint32_t bound, size_t width)
{
    return bora_utf16_get_checked(in, bound, width, &(struct bora_text){0}, &(size_t){0});
}

bool bora_cdr_get_wstring(bora_cdr_reader *in, wchar_t **to, size_t width)
{
    struct bora_text text;
    BORA_TRY(bora_utf16_get_checked(in, BORA_CDR_UNBOUNDED, width, &text, &(size_t){0}));
    BORA_TRY(bora_cdr_make_room(in, to, (text.size / width + 1) * sizeof **to));
    decode(text, *to);
    return true;
}

bool bora_cdr_get_bounded_wstring(bora_cdr_reader *in, wchar_t *to, uint32_t bound, size_t width)
{
    struct bora_text text;
    BORA_TRY(bora_utf16_get_checked(in, bound, width, &text, &(size_t){0}));
    size_t length = decode(text, to);
    memset(to + length, 0, ((size_t)bound + 1 - length) * sizeof *to);
    return true;
}

bool bora_cdr_hash_wstring(bora_cdr_key *key, bora_cdr_reader *in, uint32_t bound, size_t width)
{
    struct bora_text text;
    size_t units;
    BORA_TRY(bora_utf16_get_checked(in, bound, width, &text, &units));
    bora_cdr_key_uint(key, 4, length_field(units, width));
    while (text.size)
        key_point(key, bora_utf16_next(&text), width);
    return true;
}
