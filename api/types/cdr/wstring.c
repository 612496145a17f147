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

/* A validated string in a payload. */
struct wire_text {
    const uint8_t *bytes;
    size_t slots;
    size_t units; /* more than `slots` if Fast CDR 1 has put whole code points in them */
    size_t width;
    bool swap;
};

static uint32_t slot(const struct wire_text *text, size_t index)
{
    return bora_utf16_load(text->bytes + index * text->width, text->width, text->swap);
}

static bool read_text(bora_cdr_reader *in, uint32_t bound, size_t width, struct wire_text *text)
{
    uint32_t length = 0;
    BORA_TRY(bora_cdr_get_uint(in, 4, &length));
    size_t size = width == 2 ? length : length * width;
    BORA_TRY(size % width == 0 && bora_cdr_skip(in, 1, size));
    *text = (struct wire_text){bora_cdr_skipped(in, size), size / width, 0, width, in->swap};
    for (size_t i = 0; i < text->slots; i++) {
        uint32_t units[2];
        BORA_TRY(slot(text, i) != 0 && slot(text, i) <= BORA_LAST_CODE_POINT);
        text->units += bora_utf16_split(slot(text, i), units);
    }
    return text->units <= bound;
}

/* Returns how many characters it wrote before the terminator. */
static size_t join(const struct wire_text *text, wchar_t *to)
{
    size_t length = 0;
    for (size_t i = 0; i < text->slots; i++) {
        uint32_t point = slot(text, i);
        if (bora_utf16_is_high(point) && i + 1 < text->slots &&
            bora_utf16_is_low(slot(text, i + 1)))
            point = bora_utf16_join(point, slot(text, ++i));
        to[length++] = (wchar_t)point;
    }
    to[length] = 0;
    return length;
}

bool bora_cdr_skip_wstring(bora_cdr_reader *in, uint32_t bound, size_t width)
{
    struct wire_text text;
    return read_text(in, bound, width, &text);
}

bool bora_cdr_get_wstring(bora_cdr_reader *in, wchar_t **to, size_t width)
{
    struct wire_text text;
    BORA_TRY(read_text(in, BORA_CDR_UNBOUNDED, width, &text));
    BORA_TRY(bora_cdr_make_room(in, to, (text.slots + 1) * sizeof **to));
    join(&text, *to);
    return true;
}

bool bora_cdr_get_bounded_wstring(bora_cdr_reader *in, wchar_t *to, uint32_t bound, size_t width)
{
    struct wire_text text;
    BORA_TRY(read_text(in, bound, width, &text));
    size_t length = join(&text, to);
    memset(to + length, 0, ((size_t)bound + 1 - length) * sizeof *to);
    return true;
}

bool bora_cdr_hash_wstring(bora_cdr_key *key, bora_cdr_reader *in, uint32_t bound, size_t width)
{
    struct wire_text text;
    BORA_TRY(read_text(in, bound, width, &text));
    bora_cdr_key_uint(key, 4, length_field(text.units, width));
    for (size_t i = 0; i < text.slots; i++)
        key_point(key, slot(&text, i), width);
    return true;
}
