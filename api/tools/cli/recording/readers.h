/* The recorder's readers. They follow every writer of the chosen topics, present or to come, and
 * turn what each does into events. The calls are for the receiver's main thread. */
#pragma once

#include "api/tools/cli/discovery/domain.h"
#include "api/tools/cli/recording/source.h"

struct cli_readers;

/* Takes over the domain. Topics are the operands after the first. NULL after a message. */
struct cli_readers *cli_readers_open(const struct cli_domain *domain,
                                     const struct cli_arguments *arguments,
                                     struct cli_event_sink sink);

/* Acts on what discovery has found, waiting for that no longer than `timeout`, or a few
 * milliseconds. */
void cli_readers_follow(struct cli_readers *readers, bora_duration timeout);

/* Names each operand that has had no writer. */
void cli_readers_note_absence(const struct cli_readers *readers);

/* Leaves the domain, and adds the last counts. False if some writer could not be read. */
bool cli_readers_close(struct cli_readers *readers);
