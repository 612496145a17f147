/* Ends a command cleanly, so that its engine can tell its peers that it has gone. */
#pragma once

#include "pmd/os/time.h"

/* From now on SIGINT, SIGTERM and SIGHUP only ask the command to stop. If it has not within 2 s,
 * output that is stuck is given up, and another signal kills it. */
void cli_catch_signals(void);

/* Whether one has come, or cli_wait() has seen that nobody reads stdout any more. */
bool cli_stopping(void);

/* Sleeps until `fd` is readable (-1 for none) or the deadline is reached. False, at once, if the
 * command should stop. */
bool cli_wait(int fd, bora_time deadline);

static inline bool cli_sleep(bora_duration duration)
{
    return cli_wait(-1, bora_after(bora_now(), duration));
}
