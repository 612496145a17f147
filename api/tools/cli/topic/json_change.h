/* Turns JSON into a change for bora pub to write: a sample, a dispose or an unregister. The JSON is
 * a sample, or a line that bora echo --info printed. */
#pragma once

#include "api/tools/cli/sample/sample.h"

#include <bora/reader.h>

/* The names of events in such a line, by bora_sample_kind. */
extern const char *const cli_event_names[BORA_SAMPLE_UNREGISTERED + 1];

struct cli_change {
    bora_sample_kind kind;
    struct cli_payload payload;           /* the sample, or else the key, which may be absent */
    uint8_t key_hash[BORA_KEY_HASH_SIZE]; /* zero unless it was given */
    double time;                          /* in seconds; 0 unless it was given */
    json_t *partitions;                   /* where it was written; NULL unless it was given */
};

/* The payload's `refusal` is set if `json` is neither. Either way, the result goes to
 * cli_change_free(), which leaves it zeroed. */
struct cli_change cli_change_from_json(const struct cli_encoding *encoding, bool keyed,
                                       const json_t *json);
void cli_change_free(struct cli_change *change);
