#include "bench/floor/roles.h"

#include "bench/common/process.h"
#include "bench/common/report.h"

#define PEER_WAIT_NS (10 * BORA_SECOND)
#define FIRST_PONG_WAIT_NS (BORA_SECOND / 100)
#define PONG_WAIT_NS BORA_SECOND
#define POLLS_PER_CLOCK 256 /* reading the clock at every poll would slow the floor */

struct session {
    const struct bora_floor_run *run;
    bora_time start; /* 0 until the peer is found */
    bora_time end;
    bora_time maintain_at;
};

static struct session open_session(const struct bora_floor_run *run)
{
    return (struct session){
        .run = run, .end = run->duration_ns ? bora_after(bora_now(), PEER_WAIT_NS) : BORA_NEVER};
}

static void begin(struct session *session, bora_time now)
{
    session->start = now;
    if (session->run->duration_ns)
        session->end = bora_after(now, session->run->duration_ns);
}

static bool goes_on(struct session *session, bora_time now)
{
    struct bora_floor_wire *wire = session->run->wire;
    if (bora_reached(now, session->maintain_at))
        session->maintain_at = wire->maintain(now);
    return bora_before(now, session->end) && !bora_bench_ending;
}

static bool found_nobody(const struct session *session)
{
    return !bora_is_set(session->start) && !bora_bench_ending;
}

/* Spins until the next cycle. Cycles that were missed are not made up. */
static void pace(struct session *session, bora_time *due)
{
    if (!session->run->period_ns)
        return;
    bora_time now = bora_now();
    while (bora_before(now, *due) && goes_on(session, now))
        now = bora_now();
    *due = bora_after(bora_before(now, bora_after(*due, session->run->period_ns)) ? *due : now,
                      session->run->period_ns);
}

static bool await_pong(struct session *session, bora_floor_tag tag, bora_time limit)
{
    struct bora_floor_wire *wire = session->run->wire;
    for (;;) {
        for (unsigned i = 0; i < POLLS_PER_CLOCK; i++) {
            struct bora_floor_burst burst = wire->receive(false);
            if (burst.count && burst.last == tag)
                return true;
        }
        bora_time now = bora_now();
        if (bora_reached(now, limit) || !goes_on(session, now))
            return false;
    }
}

json_t *bora_floor_ping(const struct bora_floor_run *run)
{
    static struct bora_histogram round_trips;
    struct session session = open_session(run);
    bora_time due = BORA_TIME_ZERO;
    for (bora_floor_tag tag = 1; goes_on(&session, bora_now()); tag++) {
        pace(&session, &due);
        bora_time sent = bora_now();
        run->wire->send(tag, 1);
        if (!await_pong(
                &session, tag,
                bora_after(sent, bora_is_set(session.start) ? PONG_WAIT_NS : FIRST_PONG_WAIT_NS)))
            continue;
        bora_time now = bora_now();
        if (bora_is_set(session.start))
            bora_histogram_add(&round_trips, bora_elapsed(sent, now));
        if (round_trips.count <= 1) /* the duration counts from the first one that is timed */
            begin(&session, now);
    }
    return found_nobody(&session) ? NULL : bora_report_latency(&round_trips);
}

static json_t *report_rate(uint64_t frames, uint64_t bytes, bora_duration ns)
{
    double per_ns = ns ? 1 / (double)ns : 0;
    return json_pack("{sI sf sf}", "frames", (json_int_t)frames, "frames_per_s",
                     (double)frames * per_ns * BORA_SECOND, "gbit_per_s",
                     (double)bytes * 8 * per_ns);
}

/* The rate is taken from the first frame to the last, whenever the run itself ends. */
static json_t *listen_to_peer(const struct bora_floor_run *run, bool echo)
{
    struct session session = open_session(run);
    uint64_t frames = 0;
    uint64_t bytes = 0;
    bora_time last = BORA_TIME_ZERO;
    for (bora_time now = bora_now(); goes_on(&session, now);) {
        uint64_t before = frames;
        for (unsigned i = 0; i < POLLS_PER_CLOCK; i++) {
            struct bora_floor_burst burst = run->wire->receive(echo);
            if (burst.count && !bora_is_set(session.start))
                begin(&session, bora_now());
            frames += burst.count;
            bytes += burst.bytes;
        }
        now = bora_now();
        if (frames != before)
            last = now;
    }
    return found_nobody(&session) ? NULL
                                  : report_rate(frames, bytes, bora_elapsed(session.start, last));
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
    bora_time due = BORA_TIME_ZERO;
    for (bora_time now = bora_now(); goes_on(&session, now); now = bora_now()) {
        pace(&session, &due);
        frames += run->wire->send(frames, run->period_ns ? 1 : BORA_BURST);
        if (frames && !bora_is_set(session.start))
            begin(&session, now);
    }
    return found_nobody(&session) ? NULL : json_pack("{sI}", "frames", (json_int_t)frames);
}
