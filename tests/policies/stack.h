/* One interface to each DDS stack, so that a test runs in either direction. All the stacks are in
 * this process, and meet over UDP. Any failure ends it. */
#pragma once

#include <bora/bora.h>

BORA_BEGIN_DECLS

/* A sample of each holds a key from 1 to MAX_KEY, and a value. */
enum form {
    SHAPE,
    FINAL,
    APPENDABLE,
    MUTABLE
};
#define MAX_KEY 9

enum action {
    WRITE,
    REGISTER,
    DISPOSE,
    UNREGISTER,
    ASSERT_LIVELINESS,
    BEGIN_SET,
    END_SET,
    FLUSH, /* until reliable readers have acknowledged everything */
};

struct entry {
    int key; /* 0 if the stack gives none, and negative if its members disagree */
    int value;
    uint64_t instance;
    bool has_data;
    bool disposed;
    bora_sample_identity identity; /* only Fast DDS gives these two */
    bora_sample_identity related;
};

/* An endpoint's statuses. */
struct tally {
    int matched;
    int incompatible;
    int policy;
    int deadlines;
    int alive;
    int lapsed; /* a reader's writers that are not alive, or how often a writer has lapsed */
    int rejected;
};

struct end {
    const struct stack *stack;
    bool is_writer;
    enum form form;
    const char *topic;
    bora_qos qos;
    void *handle;                    /* the stack's own */
    uint64_t instances[MAX_KEY + 1]; /* a reader's, as they were seen */
    bora_guid guid;                  /* these two only with Fast DDS */
    bora_sample_identity related;    /* for what a writer writes next */
};

struct stack {
    const char *name;
    void (*join)(void);
    void (*leave)(void);
    void (*open)(struct end *end);
    void (*close)(struct end *end);
    bool (*set_qos)(struct end *end); /* false if it is refused */
    void (*act)(struct end *end, enum action action, int key, int value, bora_timestamp time);
    bool (*take)(struct end *end, struct entry *entry);
    struct tally (*tally)(struct end *end);
};

extern const struct stack bora, cyclone, fastdds;

BORA_END_DECLS
