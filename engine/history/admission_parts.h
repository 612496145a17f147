/* How the parts of a reader's admission call each other. */
#pragma once

#include "engine/history/admission.h"

/* admission.c: bora_admit() for any dated sample in the local encoding. */
enum bora_delivery bora_admit_dated(struct bora_stream *stream, struct bora_sample *sample,
                                    struct bora_context *context);

/* foreign.c: the same for a stream that has an encoding. */
enum bora_delivery bora_admit_vendor_sample(struct bora_stream *stream, struct bora_sample *sample,
                                            struct bora_context *context);

/* lifecycle.c: acts on an entry that has been admitted. None of these can fail. A value may be on
 * the stack if it is to be consumed. */
void bora_enter_value(struct bora_admission *admission, struct bora_sample *value,
                      struct bora_context *context);
void bora_enter_state_change(struct bora_matched_writer *writer, struct bora_sample *state_change,
                             struct bora_context *context);
void bora_enter_withheld(struct bora_admission *admission, struct bora_instance *instance,
                         struct bora_context *context);

/* Drops an entry that was never sent, and lets streams that wait for room try again. */
void bora_drop_entry(struct bora_admission *admission, struct bora_sample *entry,
                     struct bora_context *context);

/* A notice with the description's info and `changes`, for the instance. NULL if the heap is short.
 */
struct bora_sample *bora_make_state_change(struct bora_admission *admission,
                                           struct bora_instance *instance,
                                           const struct bora_sample *description, uint32_t changes,
                                           struct bora_context *context);

/* Has the consumer look at a dead instance again. False if the heap is short. */
bool bora_announce_purge(struct bora_admission *admission, struct bora_instance *instance,
                         struct bora_context *context);

/* arbitration.c. The owner is the strongest writer that is registered, alive and keeping the
 * deadline. */
bool bora_is_owner(const struct bora_registration *candidate, struct bora_context *context);

/* Whether ownership and destination order let the sample change its instance, as it then must. */
bool bora_may_update_instance(const struct bora_registration *registration,
                              const struct bora_sample *sample, struct bora_context *context);

/* source.c */
struct bora_registration *bora_registration_find(const struct bora_matched_writer *writer,
                                                 const struct bora_instance *instance);
struct bora_registration *bora_registration_add(struct bora_matched_writer *writer,
                                                struct bora_instance *instance);
void bora_registration_remove(struct bora_registration *registration);
/* Has a source that is not alive leave its instances. */
void bora_matched_writer_unregister_all(struct bora_matched_writer *writer,
                                        struct bora_context *context);
/* Ends a bounded number of the fading sources' registrations. */
void bora_matched_writers_sweep(struct bora_timer *timer, struct bora_context *context);

/* coherent_set.c. Before a sample is admitted: enters the set that it ends. False if it is of a set
 * that cannot be whole. */
bool bora_coherent_set_advance(struct bora_matched_writer *writer, struct bora_stream *stream,
                               struct bora_sample *sample, struct bora_context *context);
void bora_coherent_set_add(struct bora_matched_writer *writer, struct bora_sample *entry);
/* Returns how many samples are thereby lost. */
uint32_t bora_coherent_set_abandon(struct bora_matched_writer *writer,
                                   struct bora_context *context);
