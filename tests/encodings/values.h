/* Makes and checks samples in C, where bora-idl and idlc give the same names and layout. Include
 * either's types.h first. A sample points into static memory, until the next is made. */
#pragma once

#include "tests/encodings/kinds.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define MAKE_COMMON(s, serial)                                                         \
    static char name[32];                                                              \
    static uint8_t blob[LARGEST_BLOB];                                                 \
    static Color colors[] = {BLUE, GREEN};                                             \
    static __typeof__((s)->inner) parts[2];                                            \
    snprintf(name, sizeof name, "instance number %d", INSTANCE_OF(serial));            \
    for (int i = 0; i < BLOB_SIZE(serial); i++)                                        \
        blob[i] = BLOB_BYTE(serial, i);                                                \
    for (int i = 0; i < 2; i++)                                                        \
        parts[i] = (__typeof__((s)->inner)){(uint8_t)i, (serial) + i + 0.25};          \
    *(s) = (__typeof__(*(s))){.a = (uint8_t)(INSTANCE_OF(serial) + 1),                 \
                              .b = KEY_B(serial),                                      \
                              .c = KEY_C(serial),                                      \
                              .d = KEY_D(serial),                                      \
                              .name = name,                                            \
                              .identity = {1, 2, 3, KEY_D(serial)},                    \
                              .inner = {7, (serial) + 0.5},                            \
                              .colors = {._length = 2, ._buffer = colors},             \
                              .parts = {._length = 2, ._buffer = parts},               \
                              .blob = {._length = BLOB_SIZE(serial), ._buffer = blob}, \
                              .last = -(serial)-0.75};

#define MAKE_OPTIONALS(s, serial)                   \
    static double extra;                            \
    extra = (serial) + 0.125;                       \
    (s)->extra = HAS_EXTRA(serial) ? &extra : NULL; \
    (s)->maybe = HAS_MAYBE(serial) ? &parts[1] : NULL;

#define SAME_INNER(x, y) ((x).small == (y).small && (x).real == (y).real)
#define SAME_ELEMENTS(x, y)        \
    ((x)._length == (y)._length && \
     !memcmp((x)._buffer, (y)._buffer, (x)._length * sizeof *(x)._buffer))

#define SAME_COMMON(s, e)                                                                          \
    ((s)->a == (e).a && (s)->b == (e).b && (s)->c == (e).c && (s)->d == (e).d &&                   \
     !strcmp((s)->name, (e).name) && !memcmp(&(s)->identity, &(e).identity, sizeof(e).identity) && \
     SAME_INNER((s)->inner, (e).inner) && SAME_ELEMENTS((s)->colors, (e).colors) &&                \
     (s)->parts._length == 2 && SAME_INNER((s)->parts._buffer[0], (e).parts._buffer[0]) &&         \
     SAME_INNER((s)->parts._buffer[1], (e).parts._buffer[1]) &&                                    \
     SAME_ELEMENTS((s)->blob, (e).blob) && (s)->last == (e).last)

/* fastddsgen 2 knows no optional members, so its writers send zeros in place of none. */
#define SAME_OPTIONALS(s, e)                                         \
    (!(s)->extra == !((e).extra || (s)->always_present) &&           \
     !(s)->maybe == !((e).maybe || (s)->always_present) &&           \
     (!(s)->extra || *(s)->extra == ((e).extra ? *(e).extra : 0)) && \
     (!(s)->maybe || (s)->maybe->real == ((e).maybe ? (e).maybe->real : 0)))

#define DEFINE_VALUES(T, make_more, same_more)                 \
    static void make_##T(void *sample, int32_t number)         \
    {                                                          \
        __typeof__(T) *s = sample;                             \
        MAKE_COMMON(s, number)                                 \
        s->serial = number;                                    \
        make_more                                              \
    }                                                          \
    static bool check_##T(const void *sample, int32_t *number) \
    {                                                          \
        const T *s = sample;                                   \
        T e;                                                   \
        make_##T(&e, *number = s->serial);                     \
        return SAME_COMMON(s, e) && (same_more);               \
    }
#define WITHOUT_OPTIONALS(T) DEFINE_VALUES(T, , true)
#define WITH_OPTIONALS(T) DEFINE_VALUES(T, MAKE_OPTIONALS(s, number), SAME_OPTIONALS(s, e))

KEYLESS_TYPES(WITHOUT_OPTIONALS)
KEYED_TYPES(WITHOUT_OPTIONALS)
TYPES_WITH_OPTIONALS(WITH_OPTIONALS)

struct kind {
    const char *name;
    const void *descriptor;
    void (*make)(void *sample, int32_t serial);
    bool (*check)(const void *sample, int32_t *serial);
};

/* Room for a sample of any type. */
union sample {
#define X(T) T as_##T;
    KEYLESS_TYPES(X) KEYED_TYPES(X) TYPES_WITH_OPTIONALS(X)
#undef X
};

/* `kinds` ends with a zeroed one. */
static inline const struct kind *find_kind(const struct kind *kinds, const char *name)
{
    while (kinds->name && strcmp(kinds->name, name) != 0)
        kinds++;
    return kinds->name ? kinds : NULL;
}
