/* The process that reads topics for bora record, and puts what it gets into a ring.
 *
 * A reliable reader is the only kind whose losses get repaired, and a keep-all writer of any vendor
 * waits for its acknowledgements. So the readers are in a process of their own, which never touches
 * the disk and runs on while the command is suspended. What the ring has no room for, it
 * acknowledges, drops and counts. It leaves the domain cleanly however the command ends. */
#pragma once

#include "api/tools/cli/base/command.h"
#include "api/tools/cli/recording/event_ring.h"

#include <sys/types.h>

struct cli_receiver {
    pid_t pid; /* 0 once it has ended */
    int socket;
    bool failed;
};

/* Before this process has threads. Returns once the receiver has joined the domain, or false after
 * a message. `capacity` is the ring's. */
bool cli_receiver_start(struct cli_receiver *receiver, const struct cli_arguments *arguments,
                        struct cli_event_ring *ring, size_t capacity);

/* Asks it to end. Its last events need room, so the ring must be emptied meanwhile. */
void cli_receiver_stop(struct cli_receiver *receiver);

/* Sleeps for up to that long, and resumes the receiver if it has been stopped. False once it has
 * ended; a failure has then had its message. */
bool cli_receiver_wait(struct cli_receiver *receiver, bora_duration timeout);
