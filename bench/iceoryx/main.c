/* Ping-pong through iceoryx, as bora-perf --loan does it: each end spins, loans a chunk, writes
 * only its header, and reads the other's in place. It needs iox-roudi to be running. */
#include "bench/common/clock.h"
#include "bench/common/option.h"
#include "bench/common/process.h"
#include "bench/common/report.h"

#include <err.h>
#include <iceoryx_binding_c/log.h>
#include <iceoryx_binding_c/publisher.h>
#include <iceoryx_binding_c/runtime.h>
#include <iceoryx_binding_c/subscriber.h>
#include <stdlib.h>
#include <string.h>

#define MATCH_WAIT (10 * BORA_SECOND)
#define POLLS_PER_CLOCK 256

static const char usage[] = "usage: contest-iceoryx ping|pong [--size BYTES] [--duration S]\n"
                            "The options are bora-perf's. pong runs until interrupted.\n";

struct header {
    uint32_t seq;
    uint32_t size;
};

static iox_pub_t publisher;
static iox_sub_t subscriber;

static void publish(struct header header)
{
    void *chunk;
    if (iox_pub_loan_chunk(publisher, &chunk, header.size) != AllocationResult_SUCCESS)
        errx(EXIT_FAILURE, "iox-roudi has no chunk of %u bytes", header.size);
    *(struct header *)chunk = header;
    iox_pub_publish_chunk(publisher, chunk);
}

/* NULL if none came for a while. */
static const struct header *poll_chunk(void)
{
    const void *chunk;
    for (unsigned i = 0; i < POLLS_PER_CLOCK; i++)
        if (iox_sub_take_chunk(subscriber, &chunk) == ChunkReceiveResult_SUCCESS)
            return chunk;
    return NULL;
}

/* Both roles release a chunk only when nobody is waiting for that. */
static json_t *pong(void)
{
    while (!bora_bench_ending) {
        const struct header *ping = poll_chunk();
        if (ping) {
            publish(*ping);
            iox_sub_release_chunk(subscriber, ping);
        }
    }
    return json_object();
}

static json_t *ping(uint32_t size, double duration)
{
    static struct bora_histogram round_trips;
    int64_t now = bora_bench_now(), end = now + MATCH_WAIT;
    while (!iox_pub_has_subscribers(publisher) ||
           iox_sub_get_subscription_state(subscriber) != SubscribeState_SUBSCRIBED)
        if (bora_bench_now() >= end)
            errx(EXIT_FAILURE, "no pong came");
    for (uint32_t seq = 0; now < end && !bora_bench_ending; seq++) {
        int64_t sent = bora_bench_now();
        publish((struct header){seq, size});
        const struct header *answer;
        while (!(answer = poll_chunk()))
            if (bora_bench_now() - sent >= MATCH_WAIT)
                errx(EXIT_FAILURE, "a ping was not answered");
        if (answer->seq != seq)
            errx(EXIT_FAILURE, "ping %u had the answer %u", seq, answer->seq);
        now = bora_bench_now();
        iox_sub_release_chunk(subscriber, answer);
        if (seq)
            bora_histogram_add(&round_trips, (uint64_t)(now - sent));
        else
            end = now + (int64_t)(duration * BORA_SECOND);
    }
    return bora_report_latency(&round_trips);
}

static void join(const char *role, const char *other)
{
    static iox_pub_storage_t publisher_storage;
    static iox_sub_storage_t subscriber_storage;
    iox_set_loglevel(Iceoryx_LogLevel_Error);
    iox_runtime_init(role);
    iox_pub_options_t publishing;
    iox_pub_options_init(&publishing);
    publisher = iox_pub_init(&publisher_storage, "contest", "latency", role, &publishing);
    iox_sub_options_t subscribing;
    iox_sub_options_init(&subscribing);
    subscribing.queueCapacity = 1;
    subscriber = iox_sub_init(&subscriber_storage, "contest", "latency", other, &subscribing);
}

int main(int argc, char **argv)
{
    uint64_t size = 64;
    double duration = 1;
    const struct bora_option known[] = {
        {"--size", sizeof(struct header), 1 << 24, .integer = &size},
        {"--duration", 0.001, 1e6, .real = &duration},
        {0},
    };
    const char *role = bora_options_parse(argc, argv, known, usage);
    bool pings = !strcmp(role, "ping");
    if (!pings && strcmp(role, "pong") != 0)
        bora_misuse(usage);
    join(role, pings ? "pong" : "ping");
    bora_bench_catch_signals();
    json_t *summary = pings ? ping((uint32_t)size, duration) : pong();
    iox_sub_deinit(subscriber);
    iox_pub_deinit(publisher);
    return bora_report_print(summary, true) ? EXIT_SUCCESS : EXIT_FAILURE;
}
