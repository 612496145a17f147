/* The message that goes with a negative errno from a set-up call. */
#pragma once

struct bora_error {
    char text[512];
};

/* Formats the cause into `error` and returns `code`, a negative errno. Not for workers. */
int bora_fail(struct bora_error *error, int code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The same for a call that has just set errno: appends errno's text and returns it negated. */
int bora_fail_errno(struct bora_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
