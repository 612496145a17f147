/* Other programs' types, for programs that pass samples on without their IDL, as a bridge, a
 * recorder or a durability service does. These calls allocate, so none is for an inline callback.
 */
#pragma once

#include <bora/qos.h>

BORA_BEGIN_DECLS

/* Asks another engine's writer or reader for its type, which takes 3 s at most. `saved->data` is
 * for free(). The bytes are the same for the same type, and later releases will understand them.
 *   -ENOENT     the participant knows no such endpoint
 *   -ENODATA    the endpoint does not tell
 *   -ENOTSUP    Bora cannot work with the type
 *   -ETIMEDOUT  the call can be repeated */
BORA_API int bora_type_learn(bora_participant *participant, bora_guid endpoint,
                             bora_duration timeout, bora_bytes *saved);

/* Makes a descriptor from those bytes, which it does not keep. Its topics carry payloads as untyped
 * ones do, but they also validate them, tell instances apart and announce the type. With no bytes
 * it is untyped. -EBADMSG if they are damaged. */
BORA_API int bora_type_restore(const char *name, bool keyed, bora_bytes saved,
                               const bora_type **type);

/* For such a descriptor, once its topics have been deleted. NULL is ignored. */
BORA_API void bora_type_free(const bora_type *type);

BORA_END_DECLS
