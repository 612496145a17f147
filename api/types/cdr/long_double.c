/* Both forms have a sign and 15 bits of exponent, with the same bias. Below those, binary128 has
 * 112 bits of fraction, and x87 has the integer bit and 63. */
#include <bora/cdr/long_double.h>

#include <float.h>

static_assert(LDBL_MANT_DIG == 64 || LDBL_MANT_DIG == 113, "long double is x87 or binary128");

typedef unsigned __int128 bits;

#define HOST_IS_X87 (LDBL_MANT_DIG == 64)
#define EXPONENT 0x7fffu
#define INTEGER_BIT (UINT64_C(1) << 63)
#define X87_MASK (((bits)1 << 80) - 1)
#define FRACTION_BITS 112
#define EXTRA_BITS (FRACTION_BITS - 63)

static unsigned x87_exponent(bits x87)
{
    return (unsigned)(x87 >> 64) & EXPONENT;
}

static bool is_x87(bits x87)
{
    return (x87_exponent(x87) != 0) == ((x87 & INTEGER_BIT) != 0);
}

static bits to_binary128(bits x87)
{
    return x87 >> 64 << FRACTION_BITS | (x87 & (INTEGER_BIT - 1)) << EXTRA_BITS;
}

/* Rounds towards zero. */
static bits to_x87(bits binary128)
{
    bits top = binary128 >> FRACTION_BITS;
    uint64_t fraction = (uint64_t)(binary128 >> EXTRA_BITS) & (INTEGER_BIT - 1);
    if ((top & EXPONENT) == EXPONENT && binary128 << (128 - FRACTION_BITS))
        fraction |= INTEGER_BIT >> 1; /* a NaN must not become an infinity */
    return top << 64 | (top & EXPONENT ? INTEGER_BIT : 0) | fraction;
}

static bits in_both_forms(bits x87)
{
    return (to_binary128(x87) & ~X87_MASK) | x87;
}

bool bora_cdr_put_long_double(bora_cdr_writer *out, const long double *value)
{
    bits host;
    memcpy(&host, value, sizeof host);
    bits x87 = HOST_IS_X87 ? host & X87_MASK : to_x87(host);
    bits wire = in_both_forms(x87);
    bora_cdr_put(out, 8, &wire, sizeof wire);
    return is_x87(x87);
}

bool bora_cdr_get_long_double(bora_cdr_reader *in, long double *to)
{
    bits wire, host;
    BORA_TRY(bora_cdr_get(in, 8, &wire, sizeof wire, sizeof wire));
    bits x87 = wire & X87_MASK;
    /* As binary128 it would be below 1e-4931. Stray zeros and addresses look like that. */
    bool is_tiny = (wire >> FRACTION_BITS & EXPONENT) == 0;
    if (is_x87(x87) && (is_tiny || wire == in_both_forms(x87)))
        host = HOST_IS_X87 ? x87 : to_binary128(x87);
    else if (!is_x87(x87) || (x87_exponent(x87) == 0 && (uint64_t)x87 != 0))
        host = HOST_IS_X87 ? to_x87(wire) : wire;
    else
        return false;
    if (to)
        memcpy(to, &host, sizeof host);
    return true;
}
