/* One process of many on a topic: it writes numbered samples, checks everybody else's, and keeps
 * printing its state as JSON. BORA_* settings configure it, and SIGINT ends it.
 * Usage: node [reliable|best-effort [FILLER_BYTES [PERIOD_MS]]] */
#include "tests/support/probe.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MOST_SOURCES 64
#define REPORT_PERIOD BORA_MS(50)
#define FLOWING 5 /* samples from a source before it counts as heard */

static struct source {
    uint32_t key, next, samples;
    bool had_gap;
} sources[MOST_SOURCES];
static unsigned heard;
static uint64_t received;

static void check_sample(const struct probe *probe, bool reliable)
{
    struct source *source = sources;
    while (source->samples && source->key != probe->key)
        CHECK(++source < sources + MOST_SOURCES);
    /* A process that takes over an address can overhear what was sent to the last one. It is then
     * told, once, of what was written before the writer knew of it. */
    bool overheard = reliable && source->samples && source->samples < FLOWING && !source->had_gap &&
                     probe->info.lost && probe->number == source->next + probe->info.lost;
    CHECK(!source->samples || probe->number == source->next || overheard ||
              (!reliable && probe->number > source->next),
          "got %u from %u, expected %u", probe->number, probe->key, source->next);
    *source = (struct source){probe->key, probe->number + 1, source->samples + 1,
                              source->had_gap || overheard};
    heard += source->samples == FLOWING;
    received++;
}

static void report(const bora_engine *engine, bora_writer *writer, bora_reader *reader)
{
    static const char *const counters[] = {"port.shm_rx_datagrams", "port.shm_ring_full",
                                           "port.rx_datagrams", "reader.duplicate", "reader.lost"};
    printf("{\"readers\": %u, \"writers\": %u, \"heard\": %u, \"received\": %" PRIu64,
           readers_of(writer), writers_of(reader), heard, received);
    for (size_t i = 0; i < sizeof counters / sizeof *counters; i++) {
        uint64_t value;
        MUST(bora_engine_counter(engine, counters[i], &value));
        printf(", \"%s\": %" PRIu64, strchr(counters[i], '.') + 1, value);
    }
    puts("}");
    fflush(stdout);
}

int main(int argc, char **argv)
{
    bool reliable = argc < 2 || !strcmp(argv[1], "reliable");
    uint32_t filler = argc > 2 ? (uint32_t)strtoul(argv[2], NULL, 10) : 64;
    struct timespec period = {.tv_nsec = BORA_MS(argc > 3 ? strtol(argv[3], NULL, 10) : 2)};
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGINT);
    sigprocmask(SIG_BLOCK, &ending, NULL);

    bora_engine *engine;
    bora_participant *participant;
    MUST(bora_engine_open(NULL, &engine));
    MUST(bora_participant_create(engine, 0, &(bora_participant_options){.ignore_local = true},
                                 &participant));
    bora_topic *topic = make_topic(participant, "Nodes", &Probe_type);
    bora_writer *writer = make_writer(topic, reliable ? RELIABLE : BEST_EFFORT);
    bora_reader *reader = make_reader(topic, reliable ? RELIABLE : BEST_EFFORT);

    int64_t report_at = 0;
    for (uint32_t number = 0; sigtimedwait(&ending, NULL, &period) != SIGINT;) {
        int result = probe_write(writer, (uint32_t)getpid(), number, filler);
        CHECK(result == 0 || result == -ETIMEDOUT || result == -ENOBUFS, "%s", bora_last_error());
        number += result == 0;
        for (struct probe probe; probe_take(reader, &probe);)
            if (probe.info.kind == BORA_SAMPLE_DATA)
                check_sample(&probe, reliable);
        if (bora_engine_now(engine) >= report_at) {
            report(engine, writer, reader);
            report_at = bora_engine_now(engine) + REPORT_PERIOD;
        }
    }
    MUST(bora_engine_close(engine));
    return EXIT_SUCCESS;
}
