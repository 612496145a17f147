/* Support for the typed calls that bora-idl generates; programs do not use it directly. A typed
 * call does what the call that it wraps does, or fails with -EINVAL if the endpoint has another
 * type. */
#pragma once

#include <bora/reader.h>
#include <bora/view.h>
#include <bora/writer.h>

/* C only warns of a pointer to the wrong struct. To make that an error, a call's arguments are also
 * matched, unevaluated, with parameters that have a transparent union in the pointer's place. No
 * macro has to tell the arguments apart, so any can be a compound literal. */
#define BORA_POINTER_TO(type) union _bora_pointer_to_##type
#define BORA_CONST_POINTER_TO(type) union _bora_const_pointer_to_##type
#define BORA_DECLARE_POINTERS(type)                                              \
    union __attribute__((__transparent_union__)) _bora_pointer_to_##type {       \
        struct type *_pointer;                                                   \
    };                                                                           \
    union __attribute__((__transparent_union__)) _bora_const_pointer_to_##type { \
        const struct type *_pointer;                                             \
    }
// NOLINTNEXTLINE(bugprone-macro-parentheses): `parameters` has its own
#define BORA_CHECKED(function, parameters, ...) \
    __extension__ _Generic(((int(*) parameters)0)(__VA_ARGS__), default : function)(__VA_ARGS__)

/* Goes before a type's name where, in C++, a member of the same name would hide it. */
#ifdef __cplusplus
#define BORA_GLOBAL ::
#else
#define BORA_GLOBAL
#endif

/* Marks the placeholder of a definition that bora-idl left out. Its type is incomplete and its
 * descriptor is never defined, so using either fails even where this attribute can only warn. */
#if __has_attribute(__unavailable__)
#define BORA_LEFT_OUT(cause) __attribute__((__unavailable__(cause)))
#else
#define BORA_LEFT_OUT(cause) __attribute__((__deprecated__(cause)))
#endif

BORA_BEGIN_DECLS

/* Sets bora_last_error() and returns -EINVAL, or -EIDRM if `expected` is NULL because the endpoint
 * has been deleted. */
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
