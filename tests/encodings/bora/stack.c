#include "tests/encodings/stack.h"

#include "demo/msg/Note.h"
#include "types.h"
#include "wide.h"

#include "tests/encodings/values.h"

#include <bora/bora.h>
#include <err.h>
#include <stdlib.h>
#include <wchar.h>

struct endpoint {
    const struct kind *kind;
    bora_writer *writer;
    bora_reader *reader;
};

static bora_engine *engine;
static bora_participant *participant;

static int require(int result)
{
    if (result < 0)
        errx(EXIT_FAILURE, "%s", bora_last_error());
    return result;
}

static void make_wide(void *sample, int32_t serial)
{
    static wchar_t *more[] = {L"", L"odd"};
    *(Wide *)sample = (Wide){WIDE_LETTER, WIDE_TEXT, {._length = 2, ._buffer = more}, serial};
}

static bool check_wide(const void *sample, int32_t *serial)
{
    const Wide *s = sample;
    *serial = s->serial;
    return s->letter == WIDE_LETTER && !wcscmp(s->text, WIDE_TEXT) && s->more._length == 2 &&
           !*s->more._buffer[0] && !wcscmp(s->more._buffer[1], L"odd");
}

static void make_note(void *sample, int32_t serial)
{
    *(demo_msg_Note *)sample = (demo_msg_Note){WIDE_TEXT, serial};
}

static bool check_note(const void *sample, int32_t *serial)
{
    *serial = ((const demo_msg_Note *)sample)->serial;
    return !wcscmp(((const demo_msg_Note *)sample)->text, WIDE_TEXT);
}

/* For the types that must never match. */
static bool check_nothing(const void *sample, int32_t *serial)
{
    *serial = *(const int32_t *)sample;
    return false;
}

#define X(T) {#T, &T##_type, make_##T, check_##T},
static const struct kind kinds[] = {{"Wide", &Wide_type, make_wide, check_wide},
                                    {"Note", &demo_msg_Note_type, make_note, check_note},
                                    {"Clash", &Clash_type, NULL, check_nothing},
                                    {"Renamed", &Other_type, NULL, check_nothing},
                                    KEYLESS_TYPES(X) KEYED_TYPES(X) TYPES_WITH_OPTIONALS(X){0}};

struct endpoint *stack_open(const char *type, const struct settings *settings)
{
    static struct endpoint endpoints[sizeof kinds / sizeof *kinds];
    const struct kind *kind = find_kind(kinds, type);
    if (!kind)
        errx(EXIT_FAILURE, "no type %s", type);
    if (!engine) {
        require(bora_engine_open(NULL, &engine));
        require(bora_participant_create(engine, 0, NULL, &participant));
    }
    struct endpoint *endpoint = &endpoints[kind - kinds];
    endpoint->kind = kind;
    bora_qos qos = {0};
    if (settings->reliable)
        qos = (bora_qos){.reliability = BORA_RELIABLE,
                         .history = BORA_KEEP_ALL,
                         .max_blocking_time = BORA_SECONDS(20),
                         .durability = settings->durable ? BORA_TRANSIENT_LOCAL : BORA_VOLATILE,
                         .representation = settings->xcdr2 ? BORA_XCDR2 : 0};
    bora_topic *topic;
    require(bora_topic_create(participant, type, kind->descriptor, NULL, &topic));
    if (settings->writes)
        require(bora_writer_create(topic, &(bora_writer_options){.qos = qos}, &endpoint->writer));
    else
        require(bora_reader_create(
            topic, &(bora_reader_options){.qos = qos, .instance_events = true}, &endpoint->reader));
    return endpoint;
}

int stack_matches(struct endpoint *endpoint)
{
    int count = 0;
    while (bora_writer_wait_matched(endpoint->writer, (uint32_t)count + 1, 0) >= 0)
        count++;
    return count;
}

void stack_act(struct endpoint *endpoint, enum action action, int32_t serial)
{
    union sample sample;
    endpoint->kind->make(&sample, serial);
    require((action == WRITE     ? bora_write
             : action == DISPOSE ? bora_dispose
                                 : bora_unregister)(endpoint->writer, &sample));
}

bool stack_take(struct endpoint *endpoint, struct arrival *arrival)
{
    const bora_type *type = endpoint->kind->descriptor;
    union sample sample;
    memset(&sample, 0, sizeof sample);
    bora_sample_info info;
    if (!require(bora_take(endpoint->reader, &sample, &info, 1)))
        return false;
    *arrival = (struct arrival){.has_value = info.kind == BORA_SAMPLE_DATA,
                                .disposed = info.kind == BORA_SAMPLE_DISPOSED};
    arrival->is_right = arrival->has_value && endpoint->kind->check(&sample, &arrival->serial);
    memcpy(arrival->instance, info.key_hash, sizeof info.key_hash);
    if (type->release)
        type->release(&sample);
    return true;
}

void stack_close(void)
{
    bora_engine_close(engine);
}
