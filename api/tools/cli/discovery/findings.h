/* Reasons why data does not flow. A finding is a JSON object with a `cause` for programs to go by,
 * and a `text` and a `fix` for people. These calls append to an array of them. */
#pragma once

#include "api/tools/cli/base/output.h"
#include "api/tools/cli/discovery/domain.h"

/* `fix` is a sentence, and the text is another without its full stop. */
void cli_add_finding(json_t *findings, const char *cause, const char *fix, const char *format, ...)
    CLI_FORMAT(4);

/* With the lock. All that keeps a writer and a reader of one topic apart. */
void cli_find_mismatches(json_t *findings, const struct bora_proxy_endpoint *writer,
                         const struct bora_proxy_endpoint *reader);

/* Without the lock. Waits a while for probes to show whether each participant's path carries
 * enough. False if the command should stop. */
bool cli_await_paths(const struct cli_domain *domain);

/* With the lock. Participants that are heard and cannot be reached, or only by small packets. */
void cli_find_unreachable(json_t *findings, const struct cli_domain *domain);

enum cli_roles {
    CLI_WRITERS = 1,
    CLI_READERS = 2,
};

/* With the lock. Where else the roles that a topic lacks might be: in another partition, under a
 * similar name, or out of the port's sight. */
void cli_find_absent(json_t *findings, const struct cli_domain *domain, const char *topic,
                     unsigned lacking);

/* The same for the nearest domains. It joins them, and listens for `wait` without the lock.
 * False if the command should stop. */
bool cli_find_in_other_domains(json_t *findings, const struct cli_domain *domain,
                               const char *operand, unsigned lacking, bora_duration wait);

/* For a command that waits in vain: says on stderr what is found in this domain. Without the lock.
 */
void cli_note_absence(const struct cli_domain *domain, const char *operand, unsigned lacking);
