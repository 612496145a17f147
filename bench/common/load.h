/* Background load for a latency measurement: a stream of large samples, and peers that come and go.
 * Each has a thread of its own, on the CPUs of the thread that starts it. */
#pragma once

#include <jansson.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define BORA_LOAD_SAMPLE_SIZE (1u << 20)

struct bora_chore {
    /* Set by the caller. */
    double hz;                                 /* 0 for never */
    bool (*run)(void *context, uint64_t done); /* false if it could not be done this time */
    void *context;

    pthread_t thread;
    atomic_bool stopping; /* publishes nothing else */
    double achieved_hz;   /* once stopped */
};

struct bora_load {
    struct bora_chore stream; /* writes one sample */
    struct bora_chore joins;  /* replaces a participant */
};

static inline double bora_load_stream_hz(double megabits_per_second)
{
    return megabits_per_second * 1e6 / (8.0 * BORA_LOAD_SAMPLE_SIZE);
}

/* A failure ends the program. */
void bora_load_start(struct bora_load *load);
void bora_load_stop(struct bora_load *load);

/* Adds what was achieved, if it was asked for: load_mbit_per_s and joins_per_s. */
void bora_load_report(const struct bora_load *load, json_t *report);
