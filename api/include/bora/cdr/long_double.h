/* A long double takes 16 bytes, aligned as 8 are. The standard has IEEE 754's binary128 there. Fast
 * DDS copies its host's memory, which on x86 is an x87 number of 10 bytes and then 6 stray ones.
 *
 * Bora writes the x87 number, and after it the top 6 bytes of the binary128 one, so the first kind
 * of reader gets 32 bits of the fraction right and the second all 63. It reads either form, and
 * refuses bytes that could be both. */
#pragma once

#include <bora/cdr/reader.h>
#include <bora/cdr/writer.h>

BORA_BEGIN_DECLS

#define BORA_CDR_LONG_DOUBLE_SIZE 16

/* False if the memory holds no number, as uninitialised memory may not. */
BORA_API bool bora_cdr_put_long_double(bora_cdr_writer *out, const long double *value);

/* `to` may be NULL. */
BORA_API bool bora_cdr_get_long_double(bora_cdr_reader *in, long double *to);

BORA_END_DECLS
