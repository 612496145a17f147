/* Runs `bora durability` beside a test, in the test's own sandbox and directory. The program is
 * $BORA. Any failure ends the test. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Its messages go to the file STORE.log, which is emptied first. */
pid_t service_spawn(const char *store);

/* The same, and waits until it is serving. */
pid_t service_start(const char *store);

/* Returns its exit status, or -1 if the signal ended it. With signal 0 it ends by itself. */
int service_end(pid_t service, int signal);

bool service_said(const char *store, const char *text);
void service_await(const char *store, const char *text);
