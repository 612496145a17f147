/* What keeps a test's traffic and files to itself. A failure aborts the test's process. */
#pragma once

#include <stdbool.h>

void require(bool holds, const char *what);
#define REQUIRE(condition) require(condition, #condition)

/* Gives an ordinary user a user namespace. Call it before there is any other thread. */
void sandbox_prepare(void);

/* Moves the test into a new network namespace with only loopback, and a new directory. */
void sandbox_enter(void);
void sandbox_leave(void);

/* Another such namespace, as a descriptor for sandbox_switch(). The test stays where it is. */
int sandbox_new_host(void);

/* Returns the namespace that the test was in. */
int sandbox_switch(int host);

/* Runs a shell command that must succeed. */
void sandbox_run(const char *format, ...) __attribute__((format(printf, 1, 2)));

bool sandbox_is_real_root(void);
