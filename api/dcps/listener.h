/* Passes an entity's events to its waitsets, and through the dispatcher to its listener. */
#pragma once

#include "api/dcps/status.h"

/* 0, or -EINVAL if this kind of entity can never call it. NULL is fine. */
int bora_listener_check(const bora_listener *listener, const struct bora_dcps_entity *entity);

/* With control's lock, before the entity's handle is open. */
void bora_listener_init(struct bora_dcps_entity *entity, const bora_listener *listener);

/* Has the listener called for every status that has changed already. */
void bora_listener_catch_up(struct bora_dcps_entity *entity);

/* From now on the events of the entity, and of any children, are passed on. Takes control's lock.
 */
void bora_entity_watch(struct bora_dcps_entity *entity);

/* Any thread; never waits. */
void bora_notify_waitsets(struct bora_dcps_entity *entity);

/* For a deleter. If this thread is in the entity's own listener, gives up the dispatcher's pin. */
void bora_listener_unpin(struct bora_dcps_entity *entity);

/* Whether another thread is deleting the entity, and waits for the listener that this one is in. */
bool bora_listener_holds_up_deletion(const struct bora_dcps_entity *entity);

/* For a deleter. Waits for the factory's listener to return, unless this thread is in it. Draining
 * does not do that, since a listener pins only the descendant that it is called for. */
void bora_listener_await(struct bora_dcps_entity *factory);

/* If the reader has BORA_DATA_AVAILABLE, passes that on and not BORA_DATA_ON_READERS: at once on
 * the dispatcher, and from any other thread later. The handle may be stale, and is not pinned. */
void bora_listener_notify_reader(bora_reader *reader);
