/* Engines' snapshots, as JSON.
 *
 * An engine is an object with "pid", "engine", "process", "control" and the arrays "workers",
 * "rings", "ports", "writers" and "readers". It and each of those scopes has its labels, and its
 * numbers by name in "counters". An engine that gave no snapshot has "error" and no scopes. */
#pragma once

#include "api/tools/cli/base/output.h"
#include "api/tools/cli/monitor/engines.h"

struct cli_snapshots {
    json_t *engines;  /* an array */
    json_t *meanings; /* the text for each counter's name */
    json_t *gauges;   /* has the names of those that can go down */
};

/* Asks all the engines at once, and waits up to `timeout` for the slowest. The result goes to
 * cli_snapshots_free(). */
struct cli_snapshots cli_snapshots_take(const struct cli_engines *engines, bora_duration timeout);
void cli_snapshots_free(struct cli_snapshots *snapshots);

/* 0 if the scope is NULL or lacks it. */
static inline json_int_t cli_counter(const json_t *scope, const char *name)
{
    return json_integer_value(json_object_get(json_object_get(scope, "counters"), name));
}

/* In Prometheus's text format, to stdout. */
void cli_print_prometheus(const struct cli_snapshots *snapshots);
