/* A program on one stack, with a writer or a reader of each type that it is given.
 *
 *   PROGRAM sub MODE TYPE...
 *   PROGRAM pub MODE FIRST READERS TYPE...
 *
 * MODE is defaults, reliable, durable or xcdr2. Writers have the three instances from FIRST on.
 * Once each has READERS matches they write a small and a large sample of each instance; or, with
 * defaults, small ones over and over. On SIGUSR1 they dispose the first instance and unregister the
 * second. It runs until SIGINT, and prints:
 *   ready | written | value TYPE SERIAL | disposed TYPE INSTANCE | unregistered TYPE INSTANCE |
 * wrong
 */
#include "tests/encodings/kinds.h"
#include "tests/encodings/stack.h"

#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MOST_TYPES 16
#define INSTANCES 10

static struct topic {
    const char *type;
    struct endpoint *endpoint;
    uint8_t handles[INSTANCES][sizeof((struct arrival *)0)->instance];
    bool seen[INSTANCES];
} topics[MOST_TYPES];
static int topic_count;

static void report(struct topic *topic, const struct arrival *arrival)
{
    if (arrival->has_value && arrival->is_right) {
        memcpy(topic->handles[INSTANCE_OF(arrival->serial)], arrival->instance,
               sizeof arrival->instance);
        topic->seen[INSTANCE_OF(arrival->serial)] = true;
        printf("value %s %d\n", topic->type, arrival->serial);
        return;
    }
    for (int i = 0; i < INSTANCES && !arrival->has_value; i++) {
        if (topic->seen[i] &&
            memcmp(topic->handles[i], arrival->instance, sizeof arrival->instance) == 0) {
            printf("%s %s %d\n", arrival->disposed ? "disposed" : "unregistered", topic->type, i);
            return;
        }
    }
    printf("wrong %s %s\n", topic->type, arrival->has_value ? "value" : "instance");
}

static bool all_have_matches(int count)
{
    for (int i = 0; i < topic_count; i++)
        if (stack_matches(topics[i].endpoint) < count)
            return false;
    return true;
}

static void write_all(int first, bool large_too)
{
    for (int i = 0; i < topic_count; i++)
        for (int serial = first; serial < first + 3; serial++) {
            stack_act(topics[i].endpoint, WRITE, serial);
            if (large_too)
                stack_act(topics[i].endpoint, WRITE, 10 + serial);
        }
}

static void end_instances(int first)
{
    for (int i = 0; i < topic_count; i++) {
        if (!IS_KEYED(topics[i].type))
            continue;
        stack_act(topics[i].endpoint, DISPOSE, first);
        stack_act(topics[i].endpoint, UNREGISTER, first + 1);
    }
}

int main(int argc, char **argv)
{
    struct settings settings = {.writes = argc > 1 && strcmp(argv[1], "pub") == 0};
    int types_at = settings.writes ? 5 : 3;
    if ((topic_count = argc - types_at) < 1 || topic_count > MOST_TYPES)
        errx(2, "usage: pub MODE FIRST READERS TYPE... | sub MODE TYPE...");
    settings.reliable = strcmp(argv[2], "defaults") != 0;
    settings.durable = strcmp(argv[2], "durable") == 0;
    settings.xcdr2 = strcmp(argv[2], "xcdr2") == 0;
    int first = settings.writes ? (int)strtol(argv[3], NULL, 10) : 0;
    int readers = settings.writes ? (int)strtol(argv[4], NULL, 10) : 0;

    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGUSR1);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int i = 0; i < topic_count; i++)
        topics[i] = (struct topic){argv[types_at + i], stack_open(argv[types_at + i], &settings)};
    puts("ready");

    bool written = false;
    for (int caught = 0; caught != SIGINT;
         caught = sigtimedwait(&signals, NULL, &(struct timespec){.tv_nsec = 20000000})) {
        if (caught == SIGUSR1)
            end_instances(first);
        if (settings.writes && !(written && settings.reliable) && all_have_matches(readers)) {
            write_all(first, settings.reliable);
            written = puts("written") >= 0;
        }
        for (int i = 0; i < topic_count && !settings.writes; i++)
            for (struct arrival arrival = {0}; stack_take(topics[i].endpoint, &arrival);)
                report(&topics[i], &arrival);
    }
    stack_close();
    return 0;
}
