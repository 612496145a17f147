/* What the programs that run real threads share. They do without Criterion, whose runner does not
 * work under ThreadSanitizer: `PROGRAM NAME` runs one case. */
#pragma once

#include "tests/support/probe.h"

#include <pthread.h>

#define PATIENCE BORA_SECONDS(50)

struct test_case {
    const char *name;
    void (*run)(void);
};

/* The one that the command line names. The list ends with a zeroed case. */
static inline const struct test_case *chosen_case(const struct test_case *cases, int argc,
                                                  char **argv)
{
    while (argc == 2 && cases->name && strcmp(argv[1], cases->name) != 0)
        cases++;
    CHECK(argc == 2 && cases->name, "usage: %s CASE", argv[0]);
    return cases;
}

static inline pthread_t start(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run, argument) == 0);
    return thread;
}

static inline bora_qos patient(void)
{
    bora_qos qos = RELIABLE;
    qos.max_blocking_time = PATIENCE;
    return qos;
}
