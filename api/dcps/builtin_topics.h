/* The built-in topics (DDS 1.4, 2.2.5). Control writes what discovery learns to hidden writers,
 * which match only the participant's own readers. */
#pragma once

struct bora_builtin_topics;

/* With control's lock, once the participant's writers have gone. NULL is ignored. */
void bora_builtin_topics_free(struct bora_builtin_topics *builtin);
