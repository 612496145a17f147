/* Definitions that the CDR reader and writer share. */
#pragma once

#include <bora/type.h>

/* A generated header, such as that of string.idl, may stand in for one of these. */
#define BORA_READING_SYSTEM_HEADERS
#include <assert.h>
#include <errno.h>
#include <string.h>
#undef BORA_READING_SYSTEM_HEADERS

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "Bora runs on little-endian hosts");

#ifdef __OPTIMIZE__
#define BORA_CDR_INLINE static inline __attribute__((always_inline))
#else /* where it would only make the build many times slower */
#define BORA_CDR_INLINE static inline
#endif
/* Inlines a small type's whole serialiser, so that its offsets and options become constants. */
#define BORA_CDR_FLATTEN __attribute__((flatten))

#define BORA_TRY(...)                            \
    do {                                         \
        if (__builtin_expect(!(__VA_ARGS__), 0)) \
            return false;                        \
    } while (0)

/* The bytes of a sample from one member on, for a copy that spans several. */
#define BORA_CDR_FROM(sample, member) ((char *)(sample) + offsetof(__typeof__(*(sample)), member))

#define BORA_CDR_HEADER_SIZE 4

/* How many times the recursive types of one sample may nest. */
#define BORA_CDR_MAX_DEPTH 100

/* A bound that any length meets. */
#define BORA_CDR_UNBOUNDED UINT32_MAX

/* The big-endian XCDR2 encapsulation id of each extensibility; little-endian is one more. */
typedef enum bora_cdr_extensibility {
    BORA_CDR_FINAL = 6,
    BORA_CDR_APPENDABLE = 8,
    BORA_CDR_MUTABLE = 10,
} bora_cdr_extensibility;

/* The same for XCDR1, which has CDR and PL_CDR. */
#define BORA_CDR_XCDR1_ID(kind) ((kind) == BORA_CDR_MUTABLE ? 2u : 0u)

/* The fields of an EMHEADER. */
#define BORA_CDR_MUST_UNDERSTAND 0x80000000u
#define BORA_CDR_LENGTH_CODE(code) ((uint32_t)(code) << 28)
#define BORA_CDR_MEMBER_ID 0x0fffffffu

/* Says whether a number is one of an enum's. */
typedef bool bora_cdr_validator(uint32_t value);

BORA_CDR_INLINE bool bora_cdr_is_bool(uint32_t value)
{
    return value <= 1;
}

/* XCDR2 aligns nothing to more than 4. */
BORA_CDR_INLINE size_t bora_cdr_align(size_t offset, size_t alignment, bool xcdr2)
{
    size_t mask = (alignment == 8 && xcdr2 ? 4 : alignment) - 1;
    return (offset + mask) & ~mask;
}

/* The same, counting from an `origin` of 0 or 4: see <bora/cdr/parameter.h>. */
BORA_CDR_INLINE size_t bora_cdr_align_from(size_t origin, size_t offset, size_t alignment,
                                           bool xcdr2)
{
    if (alignment < 8 || xcdr2)
        return bora_cdr_align(offset, alignment, true);
    return bora_cdr_align(offset + origin, 8, false) - origin;
}

/* An unsigned number of 1, 2, 4 or 8 bytes, at any address. */
BORA_CDR_INLINE uint64_t bora_cdr_load(const void *from, size_t width, bool swap)
{
    uint64_t value = 0;
    memcpy(&value, from, width);
    if (!swap || width == 1)
        return value;
    if (width == 4)
        return __builtin_bswap32((uint32_t)value);
    return __builtin_bswap64(value) >> (64 - 8 * width);
}

BORA_CDR_INLINE bool bora_cdr_all_bools(const void *values, size_t count)
{
    unsigned seen = 0;
    for (size_t i = 0; i < count; i++)
        seen |= ((const uint8_t *)values)[i];
    return bora_cdr_is_bool(seen);
}

BORA_BEGIN_DECLS

/* Reverses each `width`-byte number in `size` bytes. */
BORA_API void bora_cdr_swap(void *values, size_t size, size_t width) __attribute__((cold));

BORA_END_DECLS
