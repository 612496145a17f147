#include <bora/cdr/parameter.h>

#define PID_IGNORE 0x3f03u
#define FLAG_MUST_UNDERSTAND 0x4000u
#define FLAG_IMPLEMENTATION 0x8000u /* the id is a vendor's own */
#define EXTENSION_SIZE (BORA_CDR_EXTENDED_HEADER_SIZE - BORA_CDR_SHORT_HEADER_SIZE)
#define NO_MEMBER UINT32_MAX

bora_cdr_parameter bora_cdr_parse_parameter(const uint8_t *body, size_t at, size_t end, bool swap)
{
    static const bora_cdr_parameter none;
    size_t start = bora_cdr_align(at, 4, false) + BORA_CDR_SHORT_HEADER_SIZE;
    if (start > end)
        return none;
    uint32_t flags = (uint32_t)bora_cdr_load(body + start - 4, 2, swap);
    uint32_t size = (uint32_t)bora_cdr_load(body + start - 2, 2, swap);
    uint32_t id = flags & BORA_CDR_PID_MASK;
    if (id == BORA_CDR_PID_LIST_END)
        return none;
    if (id == BORA_CDR_PID_EXTENDED) {
        /* The standard always flags the extension itself, so only the flags inside it count. */
        start += EXTENSION_SIZE;
        if (size != EXTENSION_SIZE || start > end)
            return none;
        id = (uint32_t)bora_cdr_load(body + start - 8, 4, swap);
        size = (uint32_t)bora_cdr_load(body + start - 4, 4, swap);
        flags = id >> 16;
        id &= BORA_CDR_MEMBER_ID;
    } else if (id > BORA_CDR_PID_LIST_END) {
        flags = id == PID_IGNORE ? 0 : flags;
        id = NO_MEMBER;
    }
    if (size > end - start)
        return none;
    return (bora_cdr_parameter){(uint32_t)start, size, flags & FLAG_IMPLEMENTATION ? NO_MEMBER : id,
                                flags & FLAG_MUST_UNDERSTAND};
}

size_t bora_cdr_write_parameter(uint8_t *body, size_t start, size_t size, size_t reserved,
                                uint32_t id)
{
    size_t growth = size > UINT16_MAX ? BORA_CDR_EXTENDED_HEADER_SIZE - reserved : 0;
    if (!body)
        return growth;
    uint32_t flags = id & BORA_CDR_MUST_UNDERSTAND ? FLAG_MUST_UNDERSTAND : 0;
    id &= BORA_CDR_MEMBER_ID;
    if (reserved + growth == BORA_CDR_SHORT_HEADER_SIZE) {
        uint32_t header = flags | id | (uint32_t)size << 16;
        memcpy(body + start - reserved, &header, sizeof header);
        return 0;
    }
    if (growth)
        memmove(body + start + growth, body + start, size);
    /* Fast CDR 2 takes a flag inside the extension for part of the id, and the flag outside it for
     * the member's. So this is its form. */
    const uint32_t header[] = {flags | BORA_CDR_PID_EXTENDED | EXTENSION_SIZE << 16, id,
                               (uint32_t)size};
    memcpy(body + start - reserved, header, sizeof header);
    return growth;
}
