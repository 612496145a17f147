/* Coherent and ordered access across the writers of a publisher and the readers of a subscriber
 * (DDS 1.4, 2.2.3.6). Any thread may call these. In an inline callback they fail with -EAGAIN where
 * they would have to wait for another thread. */
#pragma once

#include <bora/group.h>

BORA_BEGIN_DECLS

/* What any thread writes with the publisher's writers between these calls is one coherent set. A
 * subscriber with BORA_GROUP_SCOPE gets all of it that its readers match, or none. With a narrower
 * scope, each reader gets each writer's part whole or not at all.
 *
 * The calls nest, and need `coherent_access`. A writer that is created during a set takes part in
 * it. Deleting a writer that has written in an open set loses the set. Ending needs room for one
 * change in each writer, and waits and fails as bora_write() does; after a failure the set is still
 * open. It fails with -EINVAL if no set was begun. */
BORA_API int bora_publisher_begin_coherent(bora_publisher *publisher);
BORA_API int bora_publisher_end_coherent(bora_publisher *publisher);

/* Between these calls no new sample appears in the subscriber's readers, so no set is in some of
 * them and not in others. What comes meanwhile appears, and raises BORA_DATA_AVAILABLE, afterwards.
 * That holds for a subscriber with coherent access, or with ordered access beyond
 * BORA_INSTANCE_SCOPE; for any other, the calls only count.
 *
 * With ordered access of BORA_GROUP_SCOPE, each read or take between them gives at most one sample,
 * and bora_subscriber_readers() says which reader has the next.
 *
 * The calls nest, and all threads share the count. They wait for no engine thread. Ending fails
 * with -EINVAL if no access was begun. */
BORA_API int bora_subscriber_begin_access(bora_subscriber *subscriber);
BORA_API int bora_subscriber_end_access(bora_subscriber *subscriber);

BORA_END_DECLS
