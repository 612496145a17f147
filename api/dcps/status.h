/* Turns the events that the engine counts into DDS statuses (DDS 1.4, 2.2.4.1). Any thread may call
 * these, for an entity that is pinned. */
#pragma once

#include "api/dcps/entity.h"

/* Every status that this kind of entity has. */
uint32_t bora_statuses_of(const struct bora_dcps_entity *entity);

/* Those of `wanted` that have changed. -EAGAIN in an inline callback, for BORA_DATA_ON_READERS. */
int bora_changed_statuses(struct bora_dcps_entity *entity, uint32_t wanted);

/* Resets BORA_DATA_ON_READERS of a reader's subscriber, if it has one. Never waits. */
void bora_reset_data_on_readers(struct bora_dcps_entity *reader);

/* A status with its kind and its entities, and nothing else. */
bora_status bora_blank_status(const struct bora_dcps_entity *entity, bora_status_kind kind);

/* Gets a status, and resets its changes. Never waits. */
bora_status bora_take_status(struct bora_dcps_entity *entity, enum bora_event event);

/* For an inline callback, when its worker has just raised a deadline or watchdog event: the status
 * of that one event. It resets nothing. */
bora_status bora_overdue_status(const struct bora_dcps_entity *entity, enum bora_event event);
