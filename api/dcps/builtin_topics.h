/* The built-in topics. Hidden writers, which control feeds, publish what discovery knows to the
 * participant's own readers. */
#pragma once

struct bora_builtin_topics;

/* With control's lock, once the participant's writers have gone. NULL is ignored. */
void bora_builtin_topics_free(struct bora_builtin_topics *builtin);
