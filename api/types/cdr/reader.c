#include <bora/cdr/reader.h>

void bora_cdr_swap(void *values, size_t size, size_t width)
{
    uint8_t *bytes = values;
    for (size_t at = 0; at < size; at += width) {
        for (size_t low = at, high = at + width - 1; low < high; low++, high--) {
            uint8_t byte = bytes[low];
            bytes[low] = bytes[high];
            bytes[high] = byte;
        }
    }
}

/* XTypes 7.4.3.4.2. Length codes 0 to 3 are sizes. With 4 the size follows. With 5 to 7 the
 * member's own first word gives it, in units of 1, 4 and 8 bytes. */
bool bora_cdr_open_member(bora_cdr_reader *in, bora_cdr_member *member)
{
    uint32_t header = 0;
    BORA_TRY(bora_cdr_get_uint(in, 4, &header));
    unsigned code = header >> 28 & 7;
    size_t size = (size_t)1 << code;
    if (code >= 4) {
        uint32_t next = 0;
        BORA_TRY(bora_cdr_get_uint(in, 4, &next));
        size = next;
        if (code >= 5) {
            in->at -= sizeof next;
            size = sizeof next + (code == 5 ? size : size << (code - 4));
        }
    }
    BORA_TRY(size <= in->end - in->at);
    *member = (bora_cdr_member){
        .outer_end = in->end,
        .id = header & BORA_CDR_MEMBER_ID,
        .must_understand = header & BORA_CDR_MUST_UNDERSTAND,
        .may_be_padded = code >= 4,
    };
    in->end = in->at + size;
    return true;
}
