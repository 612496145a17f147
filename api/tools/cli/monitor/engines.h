/* Finds the engines that run in this network namespace, and connects to their monitors. Replies are
 * not trusted, since any process can listen on such a socket name. */
#pragma once

#include "engine/monitor/protocol.h"

#include <bora/base.h>
#include <stdbool.h>
#include <sys/types.h>

/* How long an engine may take to answer. */
#define CLI_ENGINE_TIMEOUT BORA_SECONDS(5)

struct cli_engine {
    int fd;    /* connected and non-blocking; negative if too many calls are waiting */
    pid_t pid; /* in this PID namespace, if it is there */
    char id[9];
    char process[16]; /* as ps has it; empty if unknown */
};

struct cli_engines {
    struct cli_engine *all; /* in order of PID */
    size_t count;
    size_t foreign; /* how many more were found that belong to other users */
};

/* Connects to those that `wanted` names by PID, process name or engine id; with NULL, to all. The
 * result goes to cli_engines_free(). */
struct cli_engines cli_engines_call(const char *wanted);
void cli_engines_free(struct cli_engines *engines);

/* Says why none was found, and returns EXIT_FAILURE. */
int cli_engines_explain_absence(const struct cli_engines *engines, const char *wanted);

/* False if it has hung up. */
bool cli_engine_ask(const struct cli_engine *engine, struct bora_monitor_request request);

/* A clause about an engine that was asked, and has given no answer. */
const char *cli_explain_silence(bool connected);

/* Whether a port of an engine, such as "udp:eth0", is among those of a spec. NULL has them all. */
bool cli_spec_has_port(const char *spec, const char *port);
