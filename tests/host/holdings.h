/* What the tests of large samples share: engines on shm, and what this process holds. */
#pragma once

#include "tests/support/probe.h"

#define PATIENCE BORA_SECONDS(40)

/* Polls until the condition holds. */
#define AWAIT(condition)                                                             \
    for (int64_t give_up = clock_now() + PATIENCE; !(condition); rest(BORA_US(200))) \
    CHECK(clock_now() < give_up, "never: %s", #condition)

int64_t clock_now(void);
void rest(int64_t duration);

struct side {
    bora_engine *engine;
    bora_participant *participant;
};

struct side open_side(bora_worker_mode mode);
uint64_t counter_of(struct side side, const char *name);

/* Of Bora's shared memory, rings included. */
struct shared_memory {
    unsigned mappings;
    size_t writable; /* bytes, so that what two engines here share counts once */
};

struct shared_memory shared_memory(void);
bool is_shared_read_only(const void *address);
unsigned open_descriptors(void);
size_t resident_bytes(void);
