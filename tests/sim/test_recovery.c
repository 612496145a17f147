/* Coming back, with no restart, from what a plant network does. */
#include "tests/sim/fixture.h"

#include <stdio.h>

#define ANNOUNCEMENT_PERIOD BORA_SECONDS(2)

static void restart(struct sim_host *host, struct sim_host_options options)
{
    sim_close_host(host);
    sim_start_host(host, &options);
}

/* Writes at 100 Hz, and returns the newest number taken. Nothing may come twice. */
static uint32_t stream_for(struct pair pair, bora_duration duration, uint32_t *written,
                           uint32_t *newest)
{
    for (; duration > 0; duration -= BORA_MS(10)) {
        MUST(probe_write(pair.writer, 0, ++*written, 8));
        sim_run(sim, BORA_MS(10));
        for (struct probe probe; probe_take(pair.reader, &probe); *newest = probe.number)
            CHECK(probe.number > *newest, "%u came after %u", probe.number, *newest);
    }
    return *newest;
}

SCENARIO(recovery, a_lease_that_runs_out_on_one_side_heals_in_two_announcement_periods)
{
    for (unsigned variant = 0; variant < 2 * 3 * 3; variant++) {
        bool short_writer = variant % 2;
        unsigned direction = variant / 2 % 3;
        const bora_qos kinds[] = {RELIABLE, BEST_EFFORT, LATCHED(50)};
        restart(a, (struct sim_host_options){.lease = BORA_SECONDS(short_writer ? 2 : 20)});
        restart(b, (struct sim_host_options){.lease = BORA_SECONDS(short_writer ? 20 : 2)});
        struct pair pair = matched_pair("t", kinds[variant / 6], kinds[variant / 6]);
        uint32_t written = 0, newest = 0;
        stream_for(pair, BORA_SECONDS(1), &written, &newest);

        a->unreachable[b->index] = direction != 1;
        b->unreachable[a->index] = direction != 2;
        stream_for(pair, BORA_SECONDS(5), &written, &newest);
        uint64_t expired =
            sim_counter(a, "discovery.leases_expired") + sim_counter(b, "discovery.leases_expired");
        cr_assert_eq(expired, short_writer ? direction != 1 : direction != 2, "variant %u",
                     variant);
        cut(a, b, false);
        stream_for(pair, 2 * ANNOUNCEMENT_PERIOD, &written, &newest);
        cr_assert_eq(newest, written, "variant %u", variant);
        cr_assert(readers_of(pair.writer) == 1 && writers_of(pair.reader) == 1, "variant %u",
                  variant);
    }
}

SCENARIO(recovery, a_reader_deleted_while_its_host_had_given_up_on_us_is_forgotten)
{
    restart(a, (struct sim_host_options){.lease = BORA_SECONDS(2)});
    struct pair kept = matched_pair("kept", RELIABLE, RELIABLE);
    struct pair deleted = matched_pair("deleted", RELIABLE, RELIABLE);
    sim_run(sim, BORA_SECONDS(1));
    cut(a, b, true);
    sim_run(sim, BORA_SECONDS(3));
    MUST(bora_reader_delete(deleted.reader));
    sim_run(sim, BORA_SECONDS(1));
    cut(a, b, false);
    sim_run(sim, 2 * ANNOUNCEMENT_PERIOD);
    cr_assert_eq(readers_of(deleted.writer), 0);
    cr_assert(readers_of(kept.writer) == 1 && writers_of(kept.reader) == 1);
}

static bool is_greeting(const struct sim_crossing *crossing, void *unused)
{
    (void)unused;
    return crossing->submessage->kind == BORA_ACKNACK && !crossing->submessage->acknack.final;
}

SCENARIO(recovery, so_is_a_writer_although_nothing_shows_that_its_host_gave_up)
{
    restart(a, (struct sim_host_options){.lease = BORA_SECONDS(2)});
    bora_writer *writer = probe_writer(b->participant, "t", RELIABLE);
    bora_reader *reader = probe_reader(a->participant, "t", RELIABLE);
    sim_run(sim, BORA_SECONDS(1));
    cr_assert_eq(writers_of(reader), 1);
    cut(a, b, true);
    sim_run(sim, BORA_SECONDS(3));
    MUST(bora_reader_delete(reader));
    reader = probe_reader(a->participant, "t", RELIABLE);
    cr_assert_eq(writers_of(reader), 1);
    MUST(bora_writer_delete(writer));
    sim_run(sim, BORA_SECONDS(1));
    sim->filter = is_greeting;
    cut(a, b, false);
    sim_run(sim, 2 * ANNOUNCEMENT_PERIOD);
    cr_assert_eq(writers_of(reader), 0);
}

SCENARIO(recovery, a_hole_in_a_peers_announcements_disturbs_no_match_that_stands)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    sim_run(sim, BORA_SECONDS(1));
    cut(a, b, true);
    for (uint32_t number = 0; number < 10; number++)
        MUST(probe_write(pair.writer, 0, number, 10));
    bora_reader *fleeting = probe_reader(b->participant, "other", RELIABLE);
    sim_run(sim, BORA_MS(10));
    MUST(bora_reader_delete(fleeting));
    sim_run(sim, BORA_MS(10));
    cut(a, b, false);
    sim_run(sim, BORA_SECONDS(2));
    cr_assert_eq(sim_counter(a, "discovery.audits"), 1);
    cr_assert_eq(bora_writer_match_status(pair.writer).matched_total, 1);
    cr_assert_eq(probe_take_in_order(pair.reader, &(uint32_t){0}), 10);
}

/* Drops the subscriptions writer's submessages of the kinds in a set, until it sends a gap. */
static bool drop_until_gap(const struct sim_crossing *crossing, void *kinds)
{
    const struct bora_submessage *submessage = crossing->submessage;
    uint32_t *dropped = kinds;
    if (crossing->from != b || submessage->writer != BORA_ENTITY_SUBSCRIPTIONS_WRITER)
        return false;
    if (submessage->kind == BORA_GAP && *dropped >> BORA_HEARTBEAT & 1)
        *dropped = 0;
    return *dropped >> submessage->kind & 1;
}

SCENARIO(recovery, an_endpoint_that_is_announced_again_while_a_hole_is_looked_into_stays_matched)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    sim_run(sim, BORA_SECONDS(1));
    cut(a, b, true);
    bora_reader *fleeting = probe_reader(b->participant, "other", RELIABLE);
    sim_run(sim, BORA_MS(10));
    MUST(bora_reader_delete(fleeting));
    sim_run(sim, BORA_MS(10));
    cut(a, b, false);
    cr_assert(SIM_UNTIL(sim, sim_counter(a, "discovery.audits") == 1, BORA_SECONDS(2)));

    uint32_t dropped = 1u << BORA_DATA;
    sim->filter = drop_until_gap;
    sim->filter_argument = &dropped;
    sim_run(sim, BORA_MS(5));
    dropped |= 1u << BORA_HEARTBEAT;
    bora_qos changed = RELIABLE;
    changed.latency_budget = BORA_MS(1);
    MUST(bora_reader_set_qos(pair.reader, &changed));
    sim_run(sim, BORA_SECONDS(2));
    cr_assert_eq(dropped, 0);
    cr_assert_eq(bora_writer_match_status(pair.writer).matched_total, 1);
    cr_assert_eq(readers_of(pair.writer), 1);
    sim->filter = NULL;
}

SCENARIO(recovery, a_peer_may_restart_its_counters)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    uint32_t written = 0, newest = 0;
    stream_for(pair, BORA_SECONDS(5), &written, &newest);
    sim_writer(pair.writer)->heartbeats.count = sim_reader(pair.reader)->acknack_count = 0;
    sim->faults.loss = 0.2;
    stream_for(pair, BORA_SECONDS(1), &written, &newest);
    MUST(bora_writer_wait_acknowledged(pair.writer, BORA_MS(200)));
    cr_assert_eq(sim_counter(b, "reader.delivered"), written);
}

SCENARIO(recovery, each_of_100_restarts_at_one_address_is_a_new_participant_with_data_at_once)
{
    bora_reader *reader = probe_reader(b->participant, "t", RELIABLE);
    bora_guid seen[100];
    for (uint32_t round = 0; round < 100; round++) {
        sim_crash_host(a);
        sim_start_host(a, NULL);
        seen[round] = bora_participant_guid(a->participant);
        for (uint32_t before = 0; before < round; before++)
            CHECK(memcmp(&seen[before], &seen[round], sizeof *seen) != 0);
        bora_writer *writer = probe_writer(a->participant, "t", RELIABLE);
        MUST(bora_writer_wait_matched(writer, 1, BORA_MS(100)));
        MUST(probe_write(writer, 0, round, 0));
        MUST(bora_reader_wait(reader, BORA_MS(1)));
        CHECK(probe_take_in_order(reader, &(uint32_t){round}) == round + 1);
    }
}

SCENARIO(recovery, static_peers_are_found_at_any_index_and_running_out_names_the_setting)
{
    sim->multicast = false;
    restart(a, (struct sim_host_options){.peers = "192.0.2.2"});
    restart(b, (struct sim_host_options){.participant_indices = 31});
    bora_participant *participants[31] = {b->participant}, *extra;
    for (size_t i = 1; i < BORA_LENGTH(participants); i++)
        MUST(bora_participant_create(b->engine, 0, NULL, &participants[i]));
    cr_assert_eq(bora_participant_create(b->engine, 0, NULL, &extra), -EADDRINUSE);
    ASSERT_CONTAINS(bora_last_error(), "all 31 participant indices of domain 0 are taken");
    ASSERT_CONTAINS(bora_last_error(), "BORA_PARTICIPANT_INDICES");

    for (size_t i = 0; i < BORA_LENGTH(participants); i++) {
        if (i == 0 || i == 9 || i == 30)
            probe_reader(participants[i], "t", RELIABLE);
        else
            MUST(bora_participant_delete(participants[i]));
    }
    MUST(bora_writer_wait_matched(probe_writer(a->participant, "t", RELIABLE), 3,
                                  ANNOUNCEMENT_PERIOD));
}

SCENARIO(recovery, stepping_the_wall_clock_changes_nothing_but_timestamps)
{
    int64_t today = sim->clock.wall_offset;
    sim->clock.wall_offset = -(int64_t)sim->clock.now.ns; /* 1970 */
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    sim->faults.loss = 0.1;
    uint32_t written = 0, newest = 0;
    const int64_t offsets[] = {sim->clock.wall_offset, today, today + BORA_SECONDS(3600),
                               today - BORA_SECONDS(3600)};
    for (size_t i = 0; i < BORA_LENGTH(offsets); i++) {
        sim->clock.wall_offset = offsets[i];
        stream_for(pair, BORA_SECONDS(12), &written, &newest);
        MUST(bora_writer_wait_acknowledged(pair.writer, BORA_MS(50)));
    }
    cr_assert_eq(sim_counter(b, "reader.delivered"), written);
    cr_assert_eq(bora_reader_match_status(pair.reader).matched_total, 1);
    cr_assert_str_empty(a->log);
    cr_assert_str_empty(b->log);
}

SCENARIO(recovery, an_engine_starts_with_its_link_down_and_announces_at_each_link_up)
{
    sim_crash_host(a);
    sim_start_host(a, &(struct sim_host_options){.unplugged = true});
    bora_writer *writer = probe_writer(a->participant, "t", RELIABLE);
    bora_reader *reader = probe_reader(b->participant, "t", RELIABLE);
    for (uint32_t flap = 0; flap < 5; flap++) {
        a->unplugged = true;
        sim_run(sim, BORA_SECONDS(15));
        cr_assert_eq(bora_writer_wait_matched(writer, 1, 0), -ETIMEDOUT);
        ASSERT_CONTAINS(bora_last_error(), "the link of sim is down");
        a->unplugged = false;
        MUST(bora_writer_wait_matched(writer, 1, BORA_MS(20)));
        MUST(probe_write(writer, 0, flap, 0));
        MUST(bora_reader_wait(reader, BORA_MS(1)));
        cr_assert_eq(probe_take_in_order(reader, &(uint32_t){flap}), flap + 1);
    }
}

static uint64_t datagrams_everywhere(void)
{
    uint64_t total = 0;
    for (unsigned i = 0; i < sim->host_count; i++)
        total += sim->hosts[i]->datagrams_sent;
    return total;
}

SCENARIO(recovery, a_crowd_joins_beside_a_1_khz_loop_which_misses_nothing)
{
    const unsigned crowd = 150;
    struct pair loop = matched_pair("loop", BEST_EFFORT, BEST_EFFORT);
    bora_reader *reader = probe_reader(b->participant, "topic-0", RELIABLE);
    uint32_t next = 0;
    for (uint32_t tick = 0; tick < 400; tick++) {
        struct sim_host *host = tick < crowd ? sim_add_host(sim, NULL) : NULL;
        for (unsigned i = 0; host && i < 20; i++) {
            char name[32];
            snprintf(name, sizeof name, "topic-%u", (tick * 20 + i) / 2 % 750);
            bora_topic *topic = make_topic(host->participant, name, &Probe_type);
            i % 2 ? (void)make_reader(topic, RELIABLE) : (void)make_writer(topic, RELIABLE);
        }
        MUST(probe_write(loop.writer, 0, tick, 64));
        sim_run(sim, BORA_MS(1));
        CHECK(probe_take_in_order(loop.reader, &next) == tick + 1, "tick %u", tick);
    }
    sim_run(sim, BORA_SECONDS(3));
    cr_assert_eq(writers_of(reader), 2);
    for (unsigned i = 2; i < sim->host_count; i++)
        CHECK(discovery_of(sim->hosts[i])->proxy_endpoint_count == (crowd - 1) * 20 + 3, "host %u",
              i);

    uint64_t before = datagrams_everywhere();
    sim_run(sim, BORA_SECONDS(2));
    /* Each host announces itself, and times the one peer whose writers it reads. */
    cr_assert_lt(datagrams_everywhere() - before, (4 + 8) * crowd, "%ju datagrams in 2 s",
                 (uintmax_t)(datagrams_everywhere() - before));
    for (unsigned i = 2; i < sim->host_count; i++)
        sim_crash_host(sim->hosts[i]);
}
