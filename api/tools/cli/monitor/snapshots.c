#include "api/tools/cli/monitor/snapshots.h"

#include "api/tools/cli/base/stop.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#define LARGEST_SNAPSHOT (256 << 20)
#define READ_SIZE (64 << 10)

struct reply {
    char *bytes; /* with room for a NUL after them */
    size_t size;
    size_t capacity;
    bool ended;
};

/* Names go into JSON keys and metrics as they are. */
static bool is_name(const char *text)
{
    return *text >= 'a' && *text <= 'z' &&
           !text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_.")];
}

static json_t *number_in(const char *text)
{
    char *end;
    unsigned long long number = strtoull(text, &end, 10);
    return end == text || *end ? NULL : json_integer((json_int_t)(number & INT64_MAX));
}

/* Returns the scope, which `engine` owns; NULL if its name is taken. */
static json_t *add_scope(json_t *engine, const char *name)
{
    if (!strcmp(name, "engine"))
        return engine;
    json_t *scope = json_pack("{s:{}}", "counters");
    if (!strcmp(name, "control"))
        return json_object_set_new(engine, name, scope) == 0 ? scope : NULL;
    CLI_AUTO char *plural = cli_format("%ss", name);
    if (!json_object_get(engine, plural))
        json_object_set_new(engine, plural, json_array());
    return json_array_append_new(json_object_get(engine, plural), scope) == 0 ? scope : NULL;
}

/* Labels come before the counters, where people look for them. */
static bool add_label(json_t *scope, const char *name, const char *value)
{
    if (json_object_get(scope, name) || strchr(name, '.'))
        return false;
    bool numeric = !strcmp(name, "worker") || !strcmp(name, "domain");
    json_t *counters = json_incref(json_object_get(scope, "counters"));
    json_object_del(scope, "counters");
    bool added =
        json_object_set_new(scope, name, numeric ? number_in(value) : cli_json_text(value)) == 0;
    return json_object_set_new(scope, "counters", counters) == 0 && added;
}

/* False unless the reply is one whole snapshot. */
static bool parse(struct cli_snapshots *snapshots, const struct reply *reply, json_t *engine)
{
    json_t *scope = NULL;
    const char *end = reply->bytes + reply->size;
    for (const char *field = reply->bytes; field + 1 < end;) {
        const char *name = field + 1, *value = strchr(name, '\0') + 1;
        if (*field == BORA_FIELD_END)
            return true;
        if (value >= end || !is_name(name))
            return false;
        bool valid = true;
        if (*field == BORA_FIELD_MEANING)
            json_object_set_new(snapshots->meanings, name, cli_json_text(value));
        else if (*field == BORA_FIELD_SCOPE)
            valid = (scope = add_scope(engine, name));
        else if (*field == BORA_FIELD_LABEL)
            valid = add_label(scope, name, value);
        else if (*field == BORA_FIELD_COUNTER || *field == BORA_FIELD_GAUGE)
            valid =
                !json_object_set_new(json_object_get(scope, "counters"), name, number_in(value));
        if (*field == BORA_FIELD_GAUGE)
            json_object_set_new(snapshots->gauges, name, json_true());
        if (!valid)
            return false;
        field = strchr(value, '\0') + 1;
    }
    return false;
}

static void read_some(int fd, struct reply *reply)
{
    if (reply->size + READ_SIZE >= reply->capacity) {
        reply->capacity = 2 * (reply->size + READ_SIZE);
        reply->bytes = cli_need(realloc(reply->bytes, reply->capacity));
    }
    ssize_t got = read(fd, reply->bytes + reply->size, READ_SIZE);
    reply->size += got > 0 ? (size_t)got : 0;
    reply->bytes[reply->size] = '\0';
    reply->ended = got == 0 || (got < 0 && errno != EAGAIN) || reply->size > LARGEST_SNAPSHOT;
}

static void gather(const struct cli_engines *engines, struct reply *replies, bora_duration timeout)
{
    struct pollfd *sources = cli_need(calloc(engines->count + 1, sizeof *sources));
    size_t awaited = 0;
    for (size_t i = 0; i < engines->count; i++) {
        const struct cli_engine *engine = &engines->all[i];
        cli_engine_ask(engine, (struct bora_monitor_request){.kind = BORA_REQUEST_SNAPSHOT});
        sources[i] = (struct pollfd){engine->fd, POLLIN};
        awaited += engine->fd >= 0;
    }
    bora_time deadline = bora_after(bora_now(), timeout);
    while (awaited && bora_before(bora_now(), deadline) && !cli_stopping()) {
        int ready = poll(sources, engines->count, 100);
        for (size_t i = 0; ready > 0 && i < engines->count; i++) {
            if (!sources[i].revents)
                continue;
            read_some(sources[i].fd, &replies[i]);
            sources[i].fd = replies[i].ended ? -1 : sources[i].fd;
            awaited -= replies[i].ended;
        }
    }
    free(sources);
}

static json_t *describe(struct cli_snapshots *snapshots, const struct cli_engine *engine,
                        const struct reply *reply)
{
    json_t *whole =
        json_pack("{s:i,s:s,s:{}}", "pid", engine->pid, "engine", engine->id, "counters");
    if (reply->ended && parse(snapshots, reply, whole)) {
        json_t *none = json_pack("{s:[],s:[]}", "writers", "readers");
        json_object_update_missing_new(whole, none);
        return whole;
    }
    json_decref(whole);
    const char *error = reply->ended && reply->size ? "its answer is cut short or malformed"
                                                    : cli_explain_silence(!reply->ended);
    return json_pack("{s:i,s:s,s:o,s:s}", "pid", engine->pid, "engine", engine->id, "process",
                     cli_json_text(engine->process), "error", error);
}

struct cli_snapshots cli_snapshots_take(const struct cli_engines *engines, bora_duration timeout)
{
    struct cli_snapshots snapshots = {json_array(), json_object(), json_object()};
    struct reply *replies = cli_need(calloc(engines->count + 1, sizeof *replies));
    gather(engines, replies, timeout);
    for (size_t i = 0; i < engines->count; i++) {
        json_array_append_new(snapshots.engines,
                              describe(&snapshots, &engines->all[i], &replies[i]));
        free(replies[i].bytes);
    }
    free(replies);
    return snapshots;
}

void cli_snapshots_free(struct cli_snapshots *snapshots)
{
    json_decref(snapshots->engines);
    json_decref(snapshots->meanings);
    json_decref(snapshots->gauges);
    *snapshots = (struct cli_snapshots){0};
}
