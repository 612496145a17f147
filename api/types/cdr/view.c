#include <bora/view.h>

#include <bora/cdr/long_double.h>

int bora_span_read(bora_span span, size_t first, size_t count, void *values)
{
    if (first > span.length || count > span.length - first)
        return -ERANGE;
    if (count == 0)
        return 0;
    memcpy(values, span.bytes + first * span.width, count * span.width);
    if (span.swap)
        bora_cdr_swap(values, count * span.width, span.width);
    return 0;
}

const char *bora_next_string(bora_elements *elements)
{
    if (elements->remaining == 0)
        return NULL;
    bora_cdr_reader in = bora_view_reader(&elements->source, elements->at);
    size_t size = bora_cdr_skip_string(&in, BORA_CDR_UNBOUNDED);
    if (size == 0)
        return NULL;
    elements->at = bora_cdr_position(&in);
    elements->remaining--;
    return (const char *)bora_cdr_skipped(&in, size);
}

void bora_view_load_long_double(const bora_view *view, uint32_t at, long double *value)
{
    bora_cdr_reader in = bora_view_reader(view, at);
    if (at)
        bora_cdr_get_long_double(&in, value);
}

bool bora_view_store_long_double(const bora_view *view, uint32_t at, const long double *value)
{
    bora_cdr_writer out = bora_cdr_measuring(false, false);
    BORA_TRY(at && bora_cdr_put_long_double(&out, value));
    out = (bora_cdr_writer){.body = (uint8_t *)bora_view_address(view, at, 8)};
    return bora_cdr_put_long_double(&out, value);
}

bora_elements bora_view_elements(const bora_view *view, uint32_t at, uint32_t length,
                                 bool delimited)
{
    bora_elements none = {.source = *view};
    if (at == 0)
        return none;
    bora_cdr_reader in = bora_view_reader(view, at);
    if (delimited && in.xcdr2 && !bora_cdr_skip(&in, 4, 4))
        return none;
    if (length == 0 && !bora_cdr_get_uint(&in, 4, &length))
        return none;
    return (bora_elements){*view, bora_cdr_position(&in), length};
}

bora_span bora_view_span(const bora_view *view, uint32_t at, uint32_t length, bool delimited,
                         size_t width)
{
    bora_elements elements = bora_view_elements(view, at, length, delimited);
    /* The length has been read again, and a payload in shared memory can have changed. */
    bora_cdr_reader in = bora_view_reader(view, elements.at);
    if (!bora_cdr_skip_elements(&in, width, (size_t)elements.remaining * width))
        elements.remaining = 0;
    return (bora_span){
        .bytes = elements.remaining ? bora_view_address(view, elements.at, width) : view->payload,
        .length = elements.remaining,
        .width = (uint8_t)width,
        .swap = view->swap,
    };
}
