/* Kills a process in the middle of copy-free traffic, over and over. In each round it is the writer
 * or the reader, and this process is the other end. Readers keep samples for a while, and check
 * them when they take them and when they give them back.
 * Usage: kills ROUNDS SEED */
#include "engine/base/util.h"
#include "tests/host/holdings.h"
#include "tests/unit/pmd/sandbox.h"

#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define HELD 12
#define SECONDS_PER_ROUND 60

static uint64_t seed;

static uint32_t below(uint32_t bound)
{
    return (uint32_t)(bora_random(&seed) % bound);
}

static void write_one(bora_writer *writer)
{
    static uint32_t number;
    MUST(probe_write(writer, below(2), number++, 4000 + below(4000u << below(7))));
}

static struct held {
    bora_loan loan;
    uint32_t number;
} held[HELD];

static void give_back(bora_reader *reader, struct held *sample)
{
    if (!sample->loan.payload)
        return;
    CHECK(probe_read(&sample->loan).number == sample->number);
    bora_return_loans(reader, &sample->loan, 1);
    sample->loan.payload = NULL;
}

/* Keeps a sample in place of any other. False if none came. */
static bool take_one(bora_reader *reader)
{
    bora_loan loan;
    if (bora_reader_wait(reader, BORA_MS(1)) < 0 || bora_take_loans(reader, &loan, 1) != 1)
        return false;
    struct held *sample = &held[below(HELD)];
    give_back(reader, sample);
    *sample = (struct held){loan, probe_read(&loan).number};
    return true;
}

static bora_qos some_qos(void)
{
    return (bora_qos){.reliability = below(2) ? BORA_RELIABLE : BORA_BEST_EFFORT,
                      .depth = 1 + below(4)};
}

/* A reader says on its output when it has some samples. */
static _Noreturn void be_victim(bool writes)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    struct side side = open_side(BORA_WORKER_SLEEPING);
    if (writes) {
        bora_writer *writer = probe_writer(side.participant, "FromVictim", some_qos());
        MUST(bora_writer_wait_matched(writer, 1, PATIENCE));
        for (;; rest(BORA_US(below(100))))
            write_one(writer);
    }
    bora_reader *reader = probe_reader(side.participant, "ToVictim", some_qos());
    for (uint32_t left = 1 + below(2 * HELD);;)
        if (take_one(reader) && --left == 0)
            CHECK(write(STDOUT_FILENO, "", 1) == 1);
}

static pid_t start_victim(bool writes, int output)
{
    char its_seed[16];
    snprintf(its_seed, sizeof its_seed, "%u", below(UINT32_MAX));
    char *words[] = {"kills", writes ? "writer" : "reader", its_seed, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    pid_t victim;
    CHECK(posix_spawn(&victim, "/proc/self/exe", &actions, NULL, words, environ) == 0);
    posix_spawn_file_actions_destroy(&actions);
    return victim;
}

static void play_round(bora_writer *writer, bora_reader *reader)
{
    int pipe_ends[2], status;
    CHECK(pipe(pipe_ends) == 0);
    bool writes = below(2);
    pid_t victim = start_victim(writes, pipe_ends[1]);
    close(pipe_ends[1]);
    for (uint32_t left = writes ? 1 + below(2 * HELD) : 0; left > 0;)
        left -= take_one(reader);
    while (!writes && !poll(&(struct pollfd){pipe_ends[0], POLLIN}, 1, 1))
        for (uint32_t left = 1 + below(3); left > 0; left--)
            write_one(writer);
    rest(BORA_US(below(200)));
    CHECK(kill(victim, SIGKILL) == 0);
    write_one(writer);
    CHECK(waitpid(victim, &status, 0) == victim && WIFSIGNALED(status) &&
              WTERMSIG(status) == SIGKILL,
          "it ended by itself");
    close(pipe_ends[0]);
    AWAIT(!readers_of(writer) && !writers_of(reader));
    while (take_one(reader)) {
    }
}

int main(int argc, char **argv)
{
    CHECK(argc == 3, "usage: kills ROUNDS SEED");
    seed = strtoull(argv[2], NULL, 10);
    unsigned long rounds = strtoul(argv[1], NULL, 10);
    if (!rounds)
        be_victim(!strcmp(argv[1], "writer"));
    sandbox_prepare();
    sandbox_enter();
    setenv("BORA_PORT", "shm", 1);
    setenv("BORA_LOG", "off", 0); /* or each round warns */
    struct side side = open_side(BORA_WORKER_SLEEPING);
    bora_writer *writer =
        probe_writer(side.participant, "ToVictim", (bora_qos){.reliability = BORA_RELIABLE});
    bora_reader *reader = probe_reader(side.participant, "FromVictim",
                                       (bora_qos){.reliability = BORA_BEST_EFFORT, .depth = 2});
    unsigned descriptors = open_descriptors();
    for (unsigned long round = 0; round < rounds; round++) {
        alarm(SECONDS_PER_ROUND);
        play_round(writer, reader);
    }
    for (size_t i = 0; i < HELD; i++)
        give_back(reader, &held[i]);

    /* The port is still open, so the writer's memory goes only if every reader's share was
     * released. */
    MUST(bora_writer_delete(writer));
    AWAIT(!shared_memory().mappings && open_descriptors() == descriptors);
    uint64_t lent = counter_of(side, "port.shm_lent");
    printf("%lu rounds, %llu samples lent\n", rounds, (unsigned long long)lent);
    CHECK(lent && !counter_of(side, "port.shm_corrupt") &&
          !counter_of(side, "reader.bad_payload") && !counter_of(side, "rtps.bad_reference"));
    MUST(bora_engine_close(side.engine));
    sandbox_leave();
    return EXIT_SUCCESS;
}
