/* The instance handles of entities. A participant, writer or reader, local or remote, has the
 * handle of its instance in the built-in topics. */
#pragma once

#include <bora/base.h>

BORA_BEGIN_DECLS

/* For a sample's `writer` this is its publication handle. BORA_NO_INSTANCE for a GUID of zeros. Any
 * thread; never waits. */
BORA_API bora_instance bora_instance_of_guid(bora_guid guid);

/* The way back. -ENOENT unless the participant knows of such an entity now. Not from an inline
 * callback. */
BORA_API int bora_guid_of_instance(bora_participant *participant, bora_instance instance,
                                   bora_guid *guid);

/* Of any kind of entity. BORA_NO_INSTANCE until it is enabled, and once it has been deleted. Never
 * waits. */
BORA_API bora_instance bora_instance_of_entity(bora_entity *entity);

BORA_END_DECLS
