/* Lines for the user. Control formats them into a ring, and the dispatcher writes them out, so that
 * a blocked terminal or a slow callback never holds up discovery. */
#pragma once

#include "engine/base/record_ring.h"
#include "engine/base/signal.h"
#include "pmd/os/counter.h"

#define BORA_LOG_LINE 1024

enum bora_severity {
    BORA_SILENT,
    BORA_WARNING,
    BORA_INFO,
};

struct bora_log_record {
    enum bora_severity severity;
    char line[];
};

struct bora_log {
    enum bora_severity verbosity;
    struct bora_record_ring *ring;
    struct bora_signal written;
    bora_counter *dropped;
};

/* Control. The line is escaped, so it may quote names from the network. */
void bora_log(struct bora_log *log, enum bora_severity severity, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Copies text, with every byte that is not printable ASCII as \xNN, cut to fit. Any thread. */
void bora_escape(char *out, size_t capacity, const char *text);
