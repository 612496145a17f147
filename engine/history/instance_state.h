/* Applies an admitted entry to its instance's state and generations (DDS 1.4, 2.2.2.5.1.3), and
 * passes it to the history or to an inline callback. For the reader's worker. */
#pragma once

#include "engine/history/admission.h"

/* None of these can fail. A value for an inline callback may be on the stack. */
void bora_enter_value(struct bora_admission *admission, struct bora_sample *value,
                      struct bora_context *context);
void bora_enter_state_change(struct bora_matched_writer *writer, struct bora_sample *state_change,
                             struct bora_context *context);
void bora_enter_withheld(struct bora_admission *admission, struct bora_instance *instance,
                         struct bora_context *context);

/* Drops an entry that was never sent, and lets streams that wait for room try again. */
void bora_drop_entry(struct bora_admission *admission, struct bora_sample *entry,
                     struct bora_context *context);

/* An entry for a state change, whose traits are `changes`. NULL if the heap is short. */
struct bora_sample *bora_make_state_change(struct bora_admission *admission,
                                           struct bora_instance *instance,
                                           const struct bora_sample *description, uint32_t changes,
                                           struct bora_context *context);

/* Sends a hidden entry, so that the consumer sees `purged_until`. False if the heap is short. */
bool bora_announce_purge(struct bora_admission *admission, struct bora_instance *instance,
                         struct bora_context *context);
