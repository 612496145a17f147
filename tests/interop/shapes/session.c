#include "tests/interop/shapes/shapes.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ANNOUNCEMENTS_PER_LEASE 5
#define USUAL_LEASE BORA_SECONDS(10)

static bora_engine *engine;
static bora_waitset *waitset;
static bora_guard *interruption;
static volatile sig_atomic_t interrupted;
static long rounds;
static int failure = SETUP_FAILED;

/* The driver stops reading before it interrupts, so from then on no line may wait for room. */
void say(const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    size = size < sizeof line ? size : sizeof line - 1;
    line[size++] = '\n';
    if (interrupted && isatty(STDOUT_FILENO)) /* which can be writable with room for less */
        return;
    struct pollfd output = {.fd = STDOUT_FILENO, .events = POLLOUT};
    while (poll(&output, 1, interrupted ? 0 : 100) != 1)
        if (interrupted)
            return;
    if (write(STDOUT_FILENO, line, size) < 0)
        interrupted = true;
}

void say_sample(const bora_topic *topic, const ShapeType *shape)
{
    char last_byte[8] = "";
    uint32_t length = shape->additional_payload_size._length;
    if (length)
        snprintf(last_byte, sizeof last_byte, " {%u}",
                 shape->additional_payload_size._buffer[length - 1]);
    say("%-10s %-10s %03d %03d [%d]%s", bora_topic_name(topic), shape->color, shape->x, shape->y,
        shape->shapesize, last_byte);
}

void give_up(const char *reason)
{
    say("%s", reason);
    session_close();
    exit(failure);
}

int check(int result)
{
    if (result < 0)
        give_up(bora_last_error());
    return result;
}

void number_name(char *name, size_t size, const char *base, long index)
{
    if ((size_t)snprintf(name, size, "%s%.0ld", base, index) >= size)
        give_up("a topic name or colour is too long");
}

static void log_to_file(bora_log_level level, const char *line, void *context)
{
    (void)level, (void)context;
    FILE *file = fopen("bora-shapes.log", "ae");
    if (file) {
        fprintf(file, "%d: %s\n", getpid(), line);
        fclose(file);
    }
}

static void interrupt(int number)
{
    interrupted = number;
    bora_guard_set(interruption, true);
}

bora_participant *session_open(const struct options *options, bora_topic **topics)
{
    rounds = options->iterations;
    bora_engine_options settings = {
        .log_level = options->verbose ? BORA_LOG_INFO : BORA_LOG_WARNING, .on_log = log_to_file};
    check(bora_engine_open(&settings, &engine));
    check(bora_waitset_create(engine, NULL, &waitset));
    check(bora_guard_create(engine, &interruption));
    session_watch(BORA_ENTITY(interruption), 0);
    /* Without SA_RESTART, so that it also ends a write to a terminal that is full. */
    sigaction(SIGINT, &(struct sigaction){.sa_handler = interrupt}, NULL);

    bora_participant_options joining = {.announcement_period =
                                            BORA_MS(options->announcement_period)};
    if (joining.announcement_period * ANNOUNCEMENTS_PER_LEASE > USUAL_LEASE)
        joining.lease = joining.announcement_period * ANNOUNCEMENTS_PER_LEASE;
    bora_participant *participant;
    check(bora_participant_create(engine, (uint32_t)options->domain, &joining, &participant));
    for (long i = 0; i < options->topics; i++) {
        char name[BORA_MAX_NAME + 1];
        number_name(name, sizeof name, options->topic, i);
        say("Create topic: %s", name);
        check(bora_topic_create(participant, name, &ShapeType_type, NULL, &topics[i]));
        session_watch(BORA_ENTITY(topics[i]), BORA_INCONSISTENT_TOPIC);
    }
    return participant;
}

void session_close(void)
{
    signal(SIGINT, SIG_IGN); /* the guard goes with the engine */
    bora_engine_close(engine);
}

void session_watch(bora_entity *entity, uint32_t statuses)
{
    check(bora_waitset_attach(waitset, &(bora_condition){.entity = entity, .statuses = statuses}));
}

static void say_status(const bora_status *status)
{
    char name[40] = "on_", details[80] = "";
    const char *kind = bora_status_name(status->kind);
    for (size_t i = 0; kind[i]; i++)
        name[3 + i] = (char)tolower(kind[i]);
    switch (status->kind) {
    case BORA_PUBLICATION_MATCHED:
    case BORA_SUBSCRIPTION_MATCHED:
        snprintf(details, sizeof details, " : matched %s %u (change = %d)",
                 status->writer ? "readers" : "writers", status->current, status->current_change);
        break;
    case BORA_OFFERED_INCOMPATIBLE_QOS:
    case BORA_REQUESTED_INCOMPATIBLE_QOS:
        snprintf(details, sizeof details, " : %d (%s)", status->policy,
                 bora_policy_name(status->policy));
        break;
    case BORA_LIVELINESS_CHANGED:
        snprintf(details, sizeof details, " : (alive = %u, not_alive = %u)", status->current,
                 status->not_alive);
        break;
    case BORA_INCONSISTENT_TOPIC:
        break;
    default:
        snprintf(details, sizeof details, " : (total = %" PRIu64 ", change = %" PRId64 ")",
                 status->total, status->total_change);
    }
    say("%s() topic: '%s'  type: '%s'%s", name, bora_topic_name(status->topic), ShapeType_type.name,
        details);
}

static void say_changes(const bora_condition *condition)
{
    uint32_t changes =
        condition->statuses & (uint32_t)check(bora_status_changes(condition->entity));
    /* From the highest bit, so that a match comes before what follows from it. */
    for (uint32_t kind = BORA_SUBSCRIPTION_MATCHED; kind; kind >>= 1) {
        bora_status status;
        if (changes & kind) {
            check(bora_get_status(condition->entity, kind, &status));
            say_status(&status);
        }
    }
}

void session_pause(long milliseconds)
{
    int64_t end = bora_engine_now(engine) + BORA_MS(milliseconds), left = BORA_MS(milliseconds);
    do {
        bora_condition changed;
        int result = bora_waitset_wait(waitset, &changed, 1, left ? left : BORA_NO_WAIT);
        if (result != -ETIMEDOUT && check(result) && changed.statuses)
            say_changes(&changed);
    } while (!interrupted && (left = end - bora_engine_now(engine)) > 0);
}

bool session_has_round(long round)
{
    failure = RUN_FAILED;
    return !interrupted && (!rounds || round < rounds);
}
