#include "engine/base/log.h"

#include "pmd/os/error.h"

#include <stdio.h>

void bora_escape(char *out, size_t capacity, const char *text)
{
    for (const char *end = out + capacity; *text && end - out > 4; text++) {
        if (*text >= ' ' && *text <= '~')
            *out++ = *text;
        else
            out += snprintf(out, 5, "\\x%02x", (unsigned char)*text);
    }
    *out = '\0';
}

void bora_log(struct bora_log *log, enum bora_severity severity, const char *format, ...)
{
    if (severity > log->verbosity)
        return;
    char raw[BORA_LOG_LINE];
    BORA_FORMAT_INTO(raw, sizeof raw, format);
    char line[BORA_LOG_LINE];
    bora_escape(line, sizeof line, raw);

    size_t size = strlen(line) + 1;
    struct bora_log_record *record = bora_record_ring_add(log->ring, sizeof *record + size);
    if (!record) {
        bora_counter_add(log->dropped, 1);
        return;
    }
    record->severity = severity;
    memcpy(record->line, line, size);
    bora_record_ring_publish(log->ring);
    bora_signal_raise(&log->written);
}
