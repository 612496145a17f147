/* The readers of one of the command's own writers. For the main thread, without the domain's lock.
 */
#pragma once

#include "api/tools/cli/discovery/domain.h"

/* How long to wait after the last match. Some readers are created only once the writer is seen, as
 * bora echo's are, and another vendor's best-effort reader may acknowledge a writer before matching
 * it. */
#define CLI_LATE_MATCH_TIME BORA_MS(250)

/* Readers that match the writer, or may once their types are known. */
uint32_t cli_count_possible_readers(const struct cli_domain *domain, bora_writer *writer);

/* Warns of each reader in the writer's partitions that does not match it. */
void cli_note_unmatched_readers(const struct cli_domain *domain, bora_writer *writer);

/* Waits until they have all that was written. False after a message. */
bool cli_await_delivery(bora_writer *writer, bora_time deadline);
