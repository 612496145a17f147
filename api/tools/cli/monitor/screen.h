/* Snapshots as tables, for people. */
#pragma once

#include "api/tools/cli/monitor/snapshots.h"

struct cli_screen {
    bool live;  /* it replaces the last one, and is cut to fit the terminal */
    bool zeros; /* it lists the counters that are zero too */
};

/* Rates are since `before`; or since it opened, for an engine that is not there. */
void cli_draw_screen(struct cli_screen screen, const struct cli_snapshots *now,
                     const struct cli_snapshots *before);
