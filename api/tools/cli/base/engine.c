#include "api/tools/cli/base/engine.h"

#include "api/tools/cli/base/output.h"

#include <string.h>

void cli_write_log(bora_log_level level, const char *line, void *context)
{
    (void)context;
    cli_note("%s%s", level == BORA_LOG_WARNING ? "warning: " : "", line);
}

void cli_write_reader_log(bora_log_level level, const char *line, void *context)
{
    if (!strstr(line, "reader does not match") && !strstr(line, "inline callbacks held"))
        cli_write_log(level, line, context);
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
