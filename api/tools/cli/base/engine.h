/* The engine of a command that uses a port itself. */
#pragma once

#include "api/tools/cli/base/command.h"

#include <bora/engine.h>

/* Sends an engine's log lines to stderr. */
bora_log_callback cli_write_log;

/* The same for a command that makes a reader for each kind of writer, less two warnings. Such a
 * reader is not meant to match the other kinds, and may hold up a worker to copy a large sample. */
bora_log_callback cli_write_reader_log;

/* Opens an engine on --port, with that log unless `options` has another. NULL after a message. */
bora_engine *cli_open_engine(const struct cli_arguments *arguments, bora_engine_options options);
