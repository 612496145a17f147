/* A fresh simulation with two hosts for each test. */
#pragma once

#include "tests/sim/network.h"
#include "tests/support/probe.h"

#include <criterion/criterion.h>

extern struct sim *sim;
extern struct sim_host *a, *b;

void sim_set_up(void);
void sim_tear_down(void);

/* Tears down inside the test, since Criterion does not fail a test for what its `fini` finds. */
#define SCENARIO(suite, name)                \
    static void suite##_##name##_body(void); \
    Test(suite, name, .timeout = 300)        \
    {                                        \
        sim_set_up();                        \
        suite##_##name##_body();             \
        sim_tear_down();                     \
    }                                        \
    static void suite##_##name##_body(void)

struct pair {
    bora_writer *writer; /* on a */
    bora_reader *reader; /* on b */
};

/* Probe endpoints that have matched. */
struct pair matched_pair(const char *topic, bora_qos writer, bora_qos reader);

void write_and_run(bora_writer *writer, uint32_t key, uint32_t number, bora_duration time);

void cut(struct sim_host *one, struct sim_host *other, bool is_cut);

static inline bool is_user_data(const struct sim_crossing *crossing)
{
    return (crossing->submessage->kind == BORA_DATA ||
            crossing->submessage->kind == BORA_DATA_FRAG) &&
           !bora_entity_is_builtin(crossing->submessage->writer);
}

static inline const struct bora_discovery *discovery_of(const struct sim_host *host)
{
    return &host->engine->runtime.control.discovery;
}

/* A filter that holds back SEDP announcements from one host to another, and counts user data. */
struct sedp_block {
    struct sim_host *from; /* NULL lets everything through */
    struct sim_host *to;
    unsigned unicast_data[4]; /* by receiving host */
    unsigned multicast_data[4];
};
void block_sedp(struct sedp_block *block);
