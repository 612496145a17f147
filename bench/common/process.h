/* What a benchmark needs of its own process. A failure ends the program. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>
#include <sys/types.h>

/* Set by SIGINT and SIGTERM, once they are caught. It publishes nothing else. */
extern atomic_bool bora_bench_ending;
void bora_bench_catch_signals(void);

/* Returns `memory`, which must not be NULL. */
void *bora_bench_need(void *memory) __attribute__((returns_nonnull));

/* The first checks that this thread may run on the CPU, and the second keeps it there. */
void bora_bench_require_cpu(uint64_t cpu);
void bora_bench_pin(uint64_t cpu);

double bora_bench_resident_kib(pid_t process);
