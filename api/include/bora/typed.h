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

/* Sets bora_last_error() and returns -EINVAL, or -EIDRM if nothing is expected. */
BORA_API int bora_typed_mismatch(const bora_type *given, const bora_type *expected)
    __attribute__((cold));

/* The same, but so that a static analyser can see that it fails. */
static inline int bora_typed_failure(const bora_type *given, const bora_type *expected)
{
    int result = bora_typed_mismatch(given, expected);
    return result < 0 ? result : -1;
}

/* Decodes a loan as bora_take() would have. */
BORA_API int bora_typed_from_loan(const bora_type *type, const bora_loan *loan, void *sample);

/* Serialises `shape` into a loan, and returns its size. */
BORA_API int bora_typed_loan(const bora_type *type, bora_writer *writer, const void *shape,
                             void **payload);

BORA_END_DECLS

/* Makes `call` if the endpoint has the type. */
#define BORA_FOR_WRITER(type, writer, call)       \
    (&(type) == bora_writer_type(writer) ? (call) \
                                         : bora_typed_failure(&(type), bora_writer_type(writer)))
#define BORA_FOR_READER(type, reader, call)       \
    (&(type) == bora_reader_type(reader) ? (call) \
                                         : bora_typed_failure(&(type), bora_reader_type(reader)))
