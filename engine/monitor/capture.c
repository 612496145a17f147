#include "engine/monitor/capture.h"

#include "engine/runtime/runtime.h"

static void put_record(FILE *out, struct bora_capture_record record, const char *text)
{
    record.size = (uint32_t)strlen(text);
    fwrite(&record, sizeof record, 1, out);
    fputs(text, out);
}

static bool refuse(FILE *out, const char *cause)
{
    put_record(out, (struct bora_capture_record){.kind = BORA_RECORD_REFUSAL}, cause);
    return false;
}

bool bora_capture_start(struct bora_capture *capture, struct bora_runtime *runtime,
                        const struct bora_monitor_request *request, FILE *out)
{
    if (capture->tap_count)
        return refuse(out, capture->stopping
                               ? "the last capture cannot end until every worker has run again"
                               : "another capture is running");
    if (request->megabytes > BORA_CAPTURE_MAX_MEGABYTES)
        return refuse(out, "the buffer is too large");
    size_t ring_size = 1 << 20;
    while (ring_size >> 20 < request->megabytes)
        ring_size *= 2;
    for (unsigned i = 0; i < runtime->worker_count; i++, capture->tap_count++) {
        capture->taps[i] =
            bora_tap_start(runtime->workers[i], runtime->port, ring_size, request->snap_length);
        if (!capture->taps[i]) {
            bora_capture_stop(capture);
            return refuse(out, "the process has no memory for the buffer");
        }
    }
    for (unsigned member = 0; member < bora_port_members(runtime->port); member++) {
        char name[sizeof runtime->port->name];
        pthread_mutex_lock(&runtime->control.lock); /* udp:auto takes the name of its interface */
        memcpy(name, bora_port_member(runtime->port, member)->name, sizeof name);
        pthread_mutex_unlock(&runtime->control.lock);
        put_record(
            out, (struct bora_capture_record){.kind = BORA_RECORD_PORT, .member = (uint8_t)member},
            name);
    }
    return true;
}

void bora_capture_stop(struct bora_capture *capture)
{
    for (unsigned i = 0; !capture->stopping && i < capture->tap_count; i++)
        bora_tap_stop(capture->taps[i]);
    capture->stopping = capture->tap_count;
}

void bora_capture_abort(struct bora_capture *capture)
{
    for (unsigned i = 0; i < capture->tap_count; i++)
        bora_tap_remove(capture->taps[i]);
    capture->stopping = capture->tap_count;
}

static const struct bora_capture_record *oldest_record(struct bora_capture *capture)
{
    const struct bora_capture_record *oldest = NULL;
    for (unsigned i = 0; i < capture->tap_count; i++) {
        const struct bora_capture_record *record = bora_record_ring_peek(capture->taps[i]->ring);
        if (record && (!oldest || bora_before(record->time, oldest->time)))
            oldest = record;
    }
    return oldest;
}

static void end(struct bora_capture *capture, FILE *out)
{
    struct bora_capture_record last = {.kind = BORA_RECORD_END};
    for (unsigned i = 0; i < capture->tap_count; i++) {
        last.dropped += capture->taps[i]->dropped;
        bora_tap_free(capture->taps[i]);
    }
    *capture = (struct bora_capture){0};
    if (out)
        put_record(out, last, "");
}

void bora_capture_read(struct bora_capture *capture, FILE *out, size_t budget)
{
    /* This is checked before the rings are read, so that a ring which is then empty will stay
     * empty. */
    bool removed = capture->stopping;
    for (unsigned i = 0; i < capture->tap_count; i++)
        removed = removed && bora_tap_is_removed(capture->taps[i]);

    const struct bora_capture_record *record;
    for (size_t moved = 0; (record = oldest_record(capture)) && moved < budget;) {
        size_t size = sizeof *record + record->size;
        if (out)
            fwrite(record, size, 1, out);
        moved += size;
        bora_record_ring_drop(capture->taps[record->worker]->ring, record);
    }
    if (removed && !record)
        end(capture, out);
}
