/* What the typed calls that bora-idl generates are built from. Each does what the call that it
 * wraps does, or fails with -EINVAL if the endpoint's topic has another type. */
#pragma once

#include <bora/reader.h>
#include <bora/view.h>
#include <bora/writer.h>

/* C only warns of a pointer to the wrong struct. These make it an error. */
#define BORA_POINTER_TO(type, ...) _Generic((__VA_ARGS__), struct type * : (__VA_ARGS__))
#define BORA_CONST_POINTER_TO(type, ...) \
    _Generic((__VA_ARGS__), struct type * : (__VA_ARGS__), const struct type * : (__VA_ARGS__))

BORA_BEGIN_DECLS

/* Sets bora_last_error() and returns -EINVAL. */
BORA_API int bora_typed_mismatch(const bora_type *given, const bora_type *expected)
    __attribute__((cold));

/* Serialises `shape` into a loan, and returns its size. */
BORA_API int bora_typed_loan(const bora_type *type, bora_writer *writer, const void *shape,
                             void **payload);

static inline int bora_typed_write(const bora_type *type, bora_writer *writer, const void *sample)
{
    const bora_type *expected = bora_writer_type(writer);
    return type == expected ? bora_write(writer, sample) : bora_typed_mismatch(type, expected);
}

static inline int bora_typed_write_at(const bora_type *type, bora_writer *writer,
                                      const void *sample, bora_timestamp timestamp)
{
    const bora_type *expected = bora_writer_type(writer);
    return type == expected ? bora_write_at(writer, sample, timestamp)
                            : bora_typed_mismatch(type, expected);
}

static inline int bora_typed_take(const bora_type *type, bora_reader *reader, void *samples,
                                  bora_sample_info *infos, size_t capacity)
{
    const bora_type *expected = bora_reader_type(reader);
    return type == expected ? bora_take(reader, samples, infos, capacity)
                            : bora_typed_mismatch(type, expected);
}

BORA_END_DECLS
