/* The engine, which a program opens before anything else. It owns the ports, the workers that move
 * samples, the control thread that runs discovery, and the dispatcher thread that runs
 * listeners. */
#pragma once

#include <bora/base.h>

BORA_BEGIN_DECLS

#define BORA_MAX_WORKERS 16
#define BORA_MAX_PRIORITY 99
#define BORA_MAX_DOMAIN_TAG 64

/* As a worker's `cpu`: Bora chooses a free CPU, if possible an isolated one near the NIC. */
#define BORA_CPU_AUTO 0xffffffffu

typedef enum bora_worker_mode {
    BORA_WORKER_SLEEPING, /* an engine thread that spins briefly, then sleeps */
    BORA_WORKER_PINNED,   /* an engine thread that spins on `cpu` */
    BORA_WORKER_CALLER,   /* no thread: the application calls bora_engine_step() */
} bora_worker_mode;

typedef struct bora_worker_options {
    bora_worker_mode mode;
    unsigned cpu;      /* BORA_WORKER_PINNED only */
    unsigned priority; /* SCHED_FIFO priority; 0 inherits from the opening thread */
    uint32_t reserved[3];
} bora_worker_options;

typedef enum bora_log_level {
    BORA_LOG_DEFAULT, /* warnings, unless configured otherwise */
    BORA_LOG_OFF,
    BORA_LOG_WARNING, /* why data is not flowing */
    BORA_LOG_INFO,    /* also peers and matches coming and going */
} bora_log_level;

typedef enum bora_allowed_multicast {
    BORA_ALLOW_MULTICAST_DEFAULT, /* all, unless configured otherwise */
    BORA_ALLOW_ALL_MULTICAST,
    BORA_ALLOW_DISCOVERY_MULTICAST, /* samples go by unicast, unless a topic asks otherwise */
    BORA_ALLOW_NO_MULTICAST,        /* other hosts are found through `peers` */
} bora_allowed_multicast;

/* Runs on the dispatcher thread. It may block, but must not close the engine. */
typedef void bora_log_callback(bora_log_level level, const char *line, void *context);

/* A field left zero is taken from its BORA_* variable, or else from the configuration file, or else
 * has its default. docs/configuration.md lists them. */
typedef struct bora_engine_options {
    const char *port;   /* default "shm+udp:lo", which reaches this host only */
    const char *peers;  /* hosts to find without multicast, as "192.0.2.1,192.0.2.2" */
    const char *config; /* the configuration file; default BORA_CONFIG, and "" for none */

    /* How many participants a host can have in a domain, which is also how many ports are tried at
     * each of `peers`. Default: 32 with peers and 120 without. */
    unsigned participant_indices;

    /* The largest serialised sample that is written or received. Default and maximum: 64 MiB. */
    uint32_t max_sample_size;

    unsigned worker_count; /* default 1 */
    bora_worker_options workers[BORA_MAX_WORKERS];

    bool pin_control; /* run the control thread on `control_cpu` */
    unsigned control_cpu;
    unsigned control_priority; /* like a worker's `priority` */

    bool pin_dispatcher;
    unsigned dispatcher_cpu;
    unsigned dispatcher_priority;

    bool lock_memory; /* lock all of the process's memory; closing does not unlock it */

    bool attach_eal; /* use the DPDK EAL that the application has initialised */

    bool no_monitor; /* keeps `bora top` and `bora capture` out, and saves a thread */

    bora_log_level log_level;
    bora_log_callback *on_log; /* default: lines go to stderr */
    void *log_context;

    /* Which worker runs each topic whose `home_worker` is 0, such as "rt/cmd:1,rt/camera_*:2". */
    const char *topic_workers;

    uint32_t multicast_ttl; /* 1 to 255; default 1, which keeps multicast on the link */

    /* The percentage of one CPU that threads which wait for periodic samples may spend, together,
     * on waking just before each is due and spinning for it. 0 to 100; default 0, which is off. */
    uint32_t wake_ahead;

    bora_allowed_multicast multicast;

    /* The lowest participant index to take, which decides the UDP ports; default 0. */
    unsigned first_participant_index;

    /* Only participants with the same tag meet. Up to BORA_MAX_DOMAIN_TAG bytes; default none. */
    const char *domain_tag;

    /* Settings for when neither these options, a variable nor the file has them, as a binding takes
     * from another middleware's configuration. Keys and their values alternate, up to a NULL. */
    const char *const *default_settings;

    uint32_t reserved[38]; /* zero */
} bora_engine_options;

/* Opens the ports and starts the threads. `options` may be NULL. Fails, with nothing left open, on
 * a bad setting, a missing device, a CPU or priority that the process may not use, or a placement
 * that would starve one of the engine's threads. */
BORA_API int bora_engine_open(const bora_engine_options *options, bora_engine **engine);

/* Deletes every entity, announces that to peers and stops the threads. Loans become invalid. No
 * other thread may be using the engine. Fails with -EDEADLK in any callback. NULL is ignored. */
BORA_API int bora_engine_close(bora_engine *engine);

/* Runs a BORA_WORKER_CALLER worker once: receives a burst, runs inline callbacks and timers, and
 * sends what was written. Never waits. Returns how much work it found, 0 when idle.
 *
 * The thread that called this last (before any call, the one that opened the engine) is the
 * worker's thread. A Bora call that waits on that thread spins and steps the worker meanwhile. */
BORA_API int bora_engine_step(bora_engine *engine, unsigned worker);

/* CLOCK_MONOTONIC in nanoseconds: the clock of a sample's `receive_time` and `write_time`. */
BORA_API int64_t bora_engine_now(const bora_engine *engine);

typedef struct bora_counter_value {
    const char *name; /* such as "rtps.truncated"; both strings are static */
    const char *description;
    uint64_t value; /* summed over the engine's threads */
} bora_counter_value;

/* Fills up to `capacity` counters and returns how many exist. Any thread may call this, and it does
 * not delay the workers. */
BORA_API size_t bora_engine_counters(const bora_engine *engine, bora_counter_value *counters,
                                     size_t capacity);

/* Gets one counter's value by its name. Fails with -ENOENT if there is no such counter. */
BORA_API int bora_engine_counter(const bora_engine *engine, const char *name, uint64_t *value);

BORA_END_DECLS
