#include "api/tools/cli/recording/source.h"

#include "api/tools/cli/base/output.h"
#include "engine/base/util.h"

/* The share of the ring that samples leave to the events that cannot be dropped. */
#define RESERVED_SHARE 16

/* A sample that had to wait for a repair was received before the one that it follows. Playback goes
 * by time, so a writer's times must never go back. */
static bool put(const struct cli_event_sink *sink, struct cli_source_state *source,
                struct cli_event event, size_t spare)
{
    event.writer = source->number;
    event.timestamp = source->last_time = bora_longer(event.timestamp, source->last_time);
    return cli_event_ring_put(sink->ring, &event, spare);
}

static bool add_count(const struct cli_event_sink *sink, struct cli_source_state *source,
                      enum cli_event_kind kind, uint64_t *count)
{
    if (*count && put(sink, source, (struct cli_event){kind, .count = *count},
                      sink->capacity / RESERVED_SHARE))
        *count = 0;
    return !*count;
}

bool cli_source_add_counts(const struct cli_event_sink *sink, struct cli_source_state *source)
{
    return add_count(sink, source, CLI_EVENT_LOST, &source->lost) &&
           add_count(sink, source, CLI_EVENT_DROPPED, &source->dropped);
}

/* A latched writer that moves to another partition gives its samples to a second reader. */
void cli_source_add_sample(const struct cli_event_sink *sink, struct cli_source_state *source,
                           struct cli_event event)
{
    if (event.count && event.count <= source->last_sequence)
        return;
    source->last_sequence = bora_max(source->last_sequence, event.count);
    if (!cli_source_add_counts(sink, source) ||
        !put(sink, source, event, sink->capacity / RESERVED_SHARE))
        source->dropped++;
}

bool cli_source_add_event(const struct cli_event_sink *sink, struct cli_source_state *source,
                          struct cli_event event)
{
    return put(sink, source, event, 0);
}

enum {
    QOS,
    NAME,
    TOPIC,
    TYPE,
    KEYED,
    TEXTS
};

bora_bytes cli_description_pack(const struct cli_profile *profile, const char *name)
{
    const char *texts[TEXTS] = {[QOS] = profile->saved_qos,
                                [NAME] = name,
                                [TOPIC] = profile->topic,
                                [TYPE] = profile->type->name,
                                [KEYED] = profile->type->keyed ? "keyed" : ""};
    char *bytes;
    size_t size;
    FILE *out = cli_need(open_memstream(&bytes, &size));
    for (size_t i = 0; i < TEXTS; i++)
        fwrite(texts[i], 1, strlen(texts[i]) + 1, out);
    fwrite(profile->saved_type.data, 1, profile->saved_type.size, out);
    fclose(out);
    return (bora_bytes){cli_need(bytes), size};
}

const char *cli_description_unpack(const struct cli_event *event, struct cli_profile *profile)
{
    const char *texts[TEXTS], *at = (const char *)event->bytes, *end = at + event->size;
    for (size_t i = 0; i < TEXTS; at += strlen(at) + 1)
        texts[i++] = at;
    /* They were saved a moment ago, so only a want of memory can make this fail. */
    if (!cli_profile_restore(profile, texts[TOPIC], texts[TYPE], *texts[KEYED],
                             (bora_bytes){at, (size_t)(end - at)}, texts[QOS]))
        cli_need(NULL);
    return texts[NAME];
}
