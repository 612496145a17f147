#include "bench/floor/roles.h"

#include "bench/common/clock.h"
#include "bench/common/report.h"

#define SECOND BORA_BENCH_SECOND
#define PEER_WAIT_NS (UINT64_C(10) * SECOND)
#define GREETING_WAIT_NS (SECOND / 100)
#define PONG_WAIT_NS SECOND
#define POLLS_PER_CLOCK 256 /* reading the clock at every poll would slow the floor */

struct session {
    const struct bora_floor_run *run;
    uint64_t start; /* 0 until the peer is found */
    uint64_t end;
    uint64_t upkeep;
};

static uint64_t clock_ns(void)
{
    return (uint64_t)bora_bench_now();
}

static struct session open_session(const struct bora_floor_run *run)
{
    return (struct session){.run = run,
                            .end = run->duration_ns ? clock_ns() + PEER_WAIT_NS : BORA_NEVER};
}

static void begin(struct session *session, uint64_t now)
{
    session->start = now;
    if (session->run->duration_ns)
        session->end = now + session->run->duration_ns;
}

static bool goes_on(struct session *session, uint64_t now)
{
    struct bora_floor_wire *wire = session->run->wire;
    if (now >= session->upkeep)
        session->upkeep = wire->maintain(wire, now);
    return now < session->end && !*session->run->interrupted;
}

static bool found_nobody(const struct session *session)
{
    return !session->start && !*session->run->interrupted;
}

/* Spins until the next cycle. Cycles that were missed are not made up. */
static void pace(struct session *session, uint64_t *due)
{
    if (!session->run->period_ns)
        return;
    uint64_t now = clock_ns();
    while (now < *due && goes_on(session, now))
        now = clock_ns();
    *due = (now < *due + session->run->period_ns ? *due : now) + session->run->period_ns;
}

static bool await_pong(struct session *session, bora_floor_tag tag, uint64_t limit)
{
    struct bora_floor_wire *wire = session->run->wire;
    for (;;) {
        for (unsigned i = 0; i < POLLS_PER_CLOCK; i++) {
            struct bora_floor_burst burst = wire->receive(wire, false);
            if (burst.count && burst.last == tag)
                return true;
        }
        uint64_t now = clock_ns();
        if (now >= limit || !goes_on(session, now))
            return false;
    }
}

json_t *bora_floor_ping(const struct bora_floor_run *run)
{
    static struct bora_histogram round_trips;
    struct session session = open_session(run);
    uint64_t due = 0;
    for (bora_floor_tag tag = 1; goes_on(&session, clock_ns()); tag++) {
        pace(&session, &due);
        uint64_t sent = clock_ns();
        run->wire->send(run->wire, tag, 1);
        if (!await_pong(&session, tag, sent + (session.start ? PONG_WAIT_NS : GREETING_WAIT_NS)))
            continue;
        uint64_t now = clock_ns();
        if (session.start)
            bora_histogram_add(&round_trips, now - sent);
        else
            begin(&session, now);
    }
    return found_nobody(&session) ? NULL : bora_report_latency(&round_trips);
}

static json_t *report_rate(uint64_t frames, uint64_t bytes, uint64_t ns)
{
    double per_ns = ns ? 1 / (double)ns : 0;
    return json_pack("{sI sf sf}", "frames", (json_int_t)frames, "frames_per_s",
                     (double)frames * per_ns * SECOND, "gbit_per_s", (double)bytes * 8 * per_ns);
}

/* The rate is taken from the first frame to the last, whenever the run itself ends. */
static json_t *listen_to_peer(const struct bora_floor_run *run, bool echo)
{
    struct session session = open_session(run);
    uint64_t frames = 0;
    uint64_t bytes = 0;
    uint64_t last = 0;
    for (uint64_t now = clock_ns(); goes_on(&session, now);) {
        uint64_t before = frames;
        for (unsigned i = 0; i < POLLS_PER_CLOCK; i++) {
            struct bora_floor_burst burst = run->wire->receive(run->wire, echo);
            if (burst.count && !session.start)
                begin(&session, clock_ns());
            frames += burst.count;
            bytes += burst.bytes;
        }
        now = clock_ns();
        if (frames != before)
            last = now;
    }
    return found_nobody(&session) ? NULL : report_rate(frames, bytes, last - session.start);
}

json_t *bora_floor_pong(const struct bora_floor_run *run)
{
    return listen_to_peer(run, true);
}

json_t *bora_floor_sub(const struct bora_floor_run *run)
{
    return listen_to_peer(run, false);
}

json_t *bora_floor_pub(const struct bora_floor_run *run)
{
    struct session session = open_session(run);
    uint64_t frames = 0;
    uint64_t due = 0;
    for (uint64_t now = clock_ns(); goes_on(&session, now); now = clock_ns()) {
        pace(&session, &due);
        frames += run->wire->send(run->wire, frames, run->period_ns ? 1 : BORA_BURST);
        if (frames && !session.start)
            begin(&session, now);
    }
    return found_nobody(&session) ? NULL : json_pack("{sI}", "frames", (json_int_t)frames);
}
