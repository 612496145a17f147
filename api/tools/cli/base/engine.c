#include "api/tools/cli/base/engine.h"

#include "api/tools/cli/base/output.h"

void cli_write_log(bora_log_level level, const char *line, void *context)
{
    (void)context;
    cli_note("%s%s", level == BORA_LOG_WARNING ? "warning: " : "", line);
}

bora_engine *cli_open_engine(const struct cli_arguments *arguments, bora_engine_options options)
{
    options.port = arguments->port;
    options.on_log = options.on_log ? options.on_log : cli_write_log;
    bora_engine *engine;
    if (bora_engine_open(&options, &engine) < 0)
        cli_fail("%s", bora_last_error());
    return engine;
}
