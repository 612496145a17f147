/* Large samples, slow readers and narrow links. */
#include "tests/sim/fixture.h"
#include "tests/sim/forge.h"

#include <stdio.h>

#define MEGABYTE 1000000
#define GIGABIT 125000000 /* bytes a second */

static void set_link(uint64_t bytes_per_second)
{
    a->bytes_per_second = bytes_per_second;
    sim_run(sim, BORA_MS(20));
}

static bora_writer *writer_with(const char *topic, bora_writer_options options)
{
    bora_writer *writer;
    MUST(bora_writer_create(make_topic(a->participant, topic, &Probe_type), &options, &writer));
    return writer;
}

SCENARIO(flow, a_frozen_reader_never_blocks_a_keep_last_writer)
{
    struct sim_host *frozen = sim_add_host(sim, NULL);
    probe_reader(frozen->participant, "t", RELIABLE);
    struct pair pair = matched_pair("t", (bora_qos){.depth = 10}, RELIABLE);
    MUST(bora_writer_wait_matched(pair.writer, 2, BORA_MS(10)));
    frozen->workers_frozen = true;
    for (uint32_t next = 0, number = 0; number < 5000; number++) {
        bora_time before = sim->clock.now;
        MUST(probe_write(pair.writer, 0, number, 1000));
        CHECK(bora_same(sim->clock.now, before));
        sim_run(sim, BORA_MS(1));
        CHECK(probe_take_in_order(pair.reader, &next) == number + 1);
    }
}

SCENARIO(flow, a_frozen_reader_times_out_a_keep_all_writer_is_named_and_recovers)
{
    struct sim_host *frozen = sim_add_host(sim, NULL);
    bora_reader *laggard = probe_reader(frozen->participant, "t", RELIABLE);
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    MUST(bora_writer_wait_matched(pair.writer, 2, BORA_MS(10)));
    frozen->workers_frozen = true;
    uint32_t written = 0;
    bora_time before = sim->clock.now;
    for (; probe_write(pair.writer, 0, written, 1000) == 0; written++) {
        sim_run(sim, BORA_MS(1));
        before = sim->clock.now;
        CHECK(written < 1000);
    }
    cr_assert_eq(bora_elapsed(before, sim->clock.now) / BORA_MILLISECOND, 100);
    char name[64];
    struct bora_rtps_guid guid = bora_guid_load(bora_reader_guid(laggard).bytes);
    snprintf(name, sizeof name, "the slowest reader is " BORA_GUID_FORMAT,
             BORA_GUID_WORDS(guid.prefix, guid.entity));
    ASSERT_CONTAINS(bora_last_error(), name);

    frozen->workers_frozen = false;
    MUST(probe_write(pair.writer, 0, written++, 1000));
    MUST(bora_writer_wait_acknowledged(pair.writer, BORA_MS(10)));
    cr_assert_eq(probe_take_in_order(laggard, &(uint32_t){0}), written);
    cr_assert_eq(probe_take_in_order(pair.reader, &(uint32_t){0}), written);
    cr_assert_eq(sim_counter(a, "writer.refused"), 1);
}

/* Each sample has another size, so that they end a datagram at every offset. */
static uint64_t datagrams_for_a_burst(const char *topic, bool unpacked, uint32_t count)
{
    bora_reader *reader = probe_reader(b->participant, topic, RELIABLE);
    bora_writer *writer =
        writer_with(topic, (bora_writer_options){.qos = RELIABLE, .unpacked = unpacked});
    MUST(bora_writer_wait_matched(writer, 1, BORA_MS(100)));
    uint64_t before = a->datagrams_sent;
    for (uint32_t number = 0; number < count; number++)
        MUST(probe_write(writer, 0, number, 16 + number));
    MUST(bora_writer_wait_acknowledged(writer, BORA_MS(10)));
    cr_assert_eq(probe_take_in_order(reader, &(uint32_t){0}), count);
    return a->datagrams_sent - before;
}

SCENARIO(flow, waiting_samples_share_datagrams_unless_unpacked)
{
    cr_assert_leq(datagrams_for_a_burst("packed", false, 200), 35);
    cr_assert_geq(datagrams_for_a_burst("unpacked", true, 200), 200);
    cr_assert_eq(sim_counter(a, "writer.repairs"), 0);
}

SCENARIO(flow, a_reader_that_never_confirms_holds_up_nobody)
{
    struct sim_host *deaf = sim_add_host(sim, NULL);
    struct sedp_block block = {.from = a, .to = deaf};
    block_sedp(&block);
    probe_reader(deaf->participant, "t", RELIABLE);
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    for (uint32_t number = 0; number < 2000; number++)
        MUST(probe_write(pair.writer, 0, number, 1000));
    MUST(bora_writer_wait_acknowledged(pair.writer, BORA_MS(10)));
    cr_assert_eq(probe_take_in_order(pair.reader, &(uint32_t){0}), 2000);
    sim->filter = NULL;
}

static bool hide_writer_and_count_probes(const struct sim_crossing *crossing, void *probes)
{
    const struct bora_submessage *submessage = crossing->submessage;
    *(unsigned *)probes +=
        submessage->kind == BORA_HEARTBEAT && !bora_entity_is_builtin(submessage->writer);
    return submessage->kind == BORA_DATA && submessage->writer == BORA_ENTITY_PUBLICATIONS_WRITER;
}

SCENARIO(flow, a_reader_that_has_yet_to_learn_of_the_writer_is_seldom_probed)
{
    unsigned probes = 0;
    sim->filter = hide_writer_and_count_probes;
    sim->filter_argument = &probes;
    probe_reader(b->participant, "t", RELIABLE);
    bora_writer *writer = probe_writer(a->participant, "t", RELIABLE);
    sim_run(sim, BORA_MS(200));
    cr_assert(probes >= 3 && probes <= 6, "%u", probes);
    sim->filter = NULL;
    MUST(bora_writer_wait_matched(writer, 1, BORA_MS(5)));
}

SCENARIO(flow, writers_take_turns_at_a_full_reader)
{
    bora_qos small = RELIABLE;
    small.max_samples = 4;
    struct pair pair = matched_pair("t", RELIABLE, small);
    bora_writer *quiet = probe_writer(a->participant, "t", RELIABLE);
    MUST(bora_writer_wait_matched(quiet, 1, BORA_MS(10)));
    for (uint32_t number = 0; number < 1000; number++)
        MUST(probe_write(pair.writer, 0, number, 0));
    sim_run(sim, BORA_MS(1));
    MUST(probe_write(quiet, 1, 0, 0));
    struct probe probe = {0};
    for (int taken = 0; probe.key != 1; taken++) {
        sim_run(sim, BORA_MS(1));
        CHECK(probe_take(pair.reader, &probe) && taken < 8);
    }
}

SCENARIO(flow, holding_every_loan_of_one_reader_affects_nothing_else)
{
    b->buffers = 256;
    struct pair hoard = matched_pair("hoard", RELIABLE, RELIABLE);
    static bora_loan loans[5000];
    for (uint32_t number = 0; number < BORA_LENGTH(loans); number++) {
        MUST(probe_write(hoard.writer, 0, number, 1200));
        MUST(bora_reader_wait(hoard.reader, BORA_MS(1)));
        CHECK(bora_take_loans(hoard.reader, &loans[number], 1) == 1);
    }
    struct sim_host *newcomer = sim_add_host(sim, NULL);
    bora_writer *writer = probe_writer(newcomer->participant, "other", BEST_EFFORT);
    bora_reader *reader = probe_reader(b->participant, "other", BEST_EFFORT);
    MUST(bora_writer_wait_matched(writer, 1, BORA_MS(10)));
    for (uint32_t number = 0; number < 500; number++)
        MUST(probe_write(writer, 0, number, 1200));
    sim_run(sim, BORA_MS(1));
    cr_assert_eq(probe_take_in_order(reader, &(uint32_t){0}), 500);
    for (uint32_t number = 0; number < BORA_LENGTH(loans); number++)
        CHECK(probe_read(&loans[number]).number == number);
    bora_return_loans(hoard.reader, loans, BORA_LENGTH(loans));
}

SCENARIO(flow, megabyte_samples_at_30_hz_survive_frame_loss)
{
    struct pair reliable = matched_pair("reliable", RELIABLE, RELIABLE);
    struct pair lossy = matched_pair("lossy", BEST_EFFORT, BEST_EFFORT);
    set_link(GIGABIT);
    sim->faults.loss = 0.01;
    uint32_t next = 0;
    for (uint32_t number = 0; number <= 40; number++) {
        sim->faults.loss *= number < 40;
        MUST(probe_write(reliable.writer, 0, number, MEGABYTE));
        MUST(probe_write(lossy.writer, 0, number, MEGABYTE));
        sim_run(sim, BORA_MS(33));
        cr_assert_eq(probe_take_in_order(reliable.reader, &next), number + 1);
        cr_assert_leq(sim_reader(lossy.reader)->held_bytes, 5 * MEGABYTE);
    }
    cr_assert_eq(probe_take_in_order(lossy.reader, &(uint32_t){40}), 41);
    cr_assert_eq(sim_reader(lossy.reader)->held_bytes, 0);
}

SCENARIO(flow, the_largest_sample_crosses_jumbo_frames_and_a_larger_one_is_refused)
{
    struct sim_host *jumbo = sim_add_host(sim, &(struct sim_host_options){.max_datagram = 8972});
    struct sim_host *taker = sim_add_host(sim, &(struct sim_host_options){.max_datagram = 8972});
    struct sim_host *modest = sim_add_host(
        sim, &(struct sim_host_options){.max_sample_size = 4096, .max_datagram = 8972});
    bora_writer *writer = probe_writer(jumbo->participant, "t", RELIABLE);
    bora_reader *reader = probe_reader(taker->participant, "t", RELIABLE);
    bora_reader *skipper = probe_reader(modest->participant, "t", RELIABLE);
    MUST(bora_writer_wait_matched(writer, 2, BORA_MS(10)));
    sim->faults = (struct sim_faults){.loss = 0.02, .jitter = 100 * BORA_MICROSECOND};
    size_t heap_before = modest->engine->runtime.workers[0]->heap.total_size;

    cr_assert_eq(probe_write(writer, 0, 0, BORA_MAX_PAYLOAD_SIZE - 15), -EMSGSIZE);
    MUST(probe_write(writer, 0, 0, BORA_MAX_PAYLOAD_SIZE - 16));
    MUST(probe_write(writer, 0, 1, 0));
    MUST(bora_writer_wait_acknowledged(writer, BORA_SECONDS(2)));
    cr_assert_eq(probe_take_in_order(reader, &(uint32_t){0}), 2);
    cr_assert_lt(jumbo->datagrams_sent, 3 * BORA_MAX_PAYLOAD_SIZE / 8972);

    struct probe probe;
    cr_assert(probe_take(skipper, &probe) && probe.number == 1 && probe.info.lost == 1);
    cr_assert_eq(sim_counter(modest, "reader.too_large"), 1);
    cr_assert_eq(modest->engine->runtime.workers[0]->heap.total_size, heap_before);
    cr_assert_eq(probe_write(probe_writer(modest->participant, "u", RELIABLE), 0, 0, 4096),
                 -EMSGSIZE);
}

/* What share of a gigabit link a reliable stream turns into payload. */
static double goodput(struct pair pair, uint32_t size, double loss)
{
    sim->faults.loss = loss;
    uint32_t count = 20 * MEGABYTE / size, next = 0;
    bora_time began = sim->clock.now;
    for (uint32_t number = 0; number < count; number++) {
        MUST(probe_write(pair.writer, 0, number, size));
        probe_take_in_order(pair.reader, &next);
    }
    CHECK(SIM_UNTIL(sim, probe_take_in_order(pair.reader, &next) == count, BORA_SECONDS(5)));
    return (double)count * size / GIGABIT / ((double)bora_elapsed(began, sim->clock.now) / 1e9);
}

SCENARIO(flow, a_reliable_stream_fills_the_link_and_does_not_collapse_under_loss)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    set_link(GIGABIT);
    const uint32_t sizes[] = {300, 1300, MEGABYTE};
    for (size_t i = 0; i < BORA_LENGTH(sizes); i++) {
        double clean = goodput(pair, sizes[i], 0), lossy = goodput(pair, sizes[i], 0.1);
        cr_log_info("%u bytes: %.2f of the link, and %.2f at 10%% loss", sizes[i], clean, lossy);
        cr_assert_gt(clean, 0.75);
        cr_assert_gt(lossy, 0.6 * clean);
    }
}

SCENARIO(flow, a_rate_limit_spreads_a_burst)
{
    bora_writer *writer =
        writer_with("t", (bora_writer_options){.qos = RELIABLE, .rate_limit = 10 * MEGABYTE});
    bora_reader *reader = probe_reader(b->participant, "t", RELIABLE);
    MUST(bora_writer_wait_matched(writer, 1, BORA_MS(10)));
    sim_run(sim, BORA_SECONDS(1)); /* which earns no right to a burst */
    MUST(probe_write(writer, 0, 0, MEGABYTE));
    int milliseconds = 0;
    for (; bora_reader_wait(reader, 0) < 0; milliseconds++) {
        uint64_t before = a->bytes_sent;
        sim_run(sim, BORA_MS(1));
        CHECK(a->bytes_sent - before < (milliseconds ? 13000u : 22000u) && milliseconds < 115);
    }
    cr_assert_geq(milliseconds, 100);
}

/* Writes one command, and returns how long it took to arrive. Time moves on to the next
 * millisecond. */
static bora_duration command_latency(struct pair commands, uint32_t number)
{
    bora_time began = sim->clock.now;
    MUST(probe_write(commands.writer, 0, number, 64));
    MUST(bora_reader_wait(commands.reader, BORA_SECONDS(1)));
    bora_duration latency = bora_elapsed(began, sim->clock.now);
    CHECK(probe_take_in_order(commands.reader, &(uint32_t){number}) == number + 1);
    sim_run(sim, (bora_duration)(BORA_MILLISECOND - bora_shorter(latency, BORA_MILLISECOND)));
    return latency - sim->delay;
}

SCENARIO(flow, commands_overtake_images_on_a_link_too_slow_for_them)
{
    struct pair commands = matched_pair("commands", RELIABLE, RELIABLE);
    struct pair images =
        matched_pair("images", (bora_qos){.reliability = BORA_BEST_EFFORT}, BEST_EFFORT);
    set_link(GIGABIT / 4);
    bora_duration worst = 0;
    uint32_t written = 0, taken = 0;
    for (uint32_t tick = 0; tick < 1000; tick++) {
        bora_time before = sim->clock.now;
        if (tick % 33 == 0)
            MUST(probe_write(images.writer, 0, written++, 2 * MEGABYTE));
        CHECK(bora_same(sim->clock.now, before));
        worst = bora_longer(worst, command_latency(commands, tick));
    }
    bora_duration frame_time = 1538 * BORA_SECOND / (int64_t)a->bytes_per_second;
    cr_assert_lt(worst, BORA_BULK_QUEUE_TIME + 2 * frame_time, "%ju ns", (uintmax_t)worst);
    cr_assert_lt(a->longest_queue, BORA_BULK_QUEUE_TIME + 4 * frame_time, "%ju ns",
                 (uintmax_t)a->longest_queue);

    MUST(bora_writer_wait_acknowledged(images.writer, BORA_SECONDS(1)));
    sim_run(sim, BORA_MS(1));
    struct probe probe;
    while (probe_take(images.reader, &probe))
        taken++;
    cr_assert_eq(probe.number, written - 1);
    cr_assert(taken >= 14 && taken < written, "%u of %u", taken, written);
    cr_assert_eq(taken + sim_counter(a, "writer.replaced"), written);
}

SCENARIO(flow, cameras_on_one_trigger_queue_no_more_than_one_does)
{
    struct pair cameras[8];
    for (size_t i = 0; i < BORA_LENGTH(cameras); i++)
        cameras[i] = matched_pair((char[]){(char)('a' + i), '\0'}, RELIABLE, RELIABLE);
    set_link(GIGABIT / 4);
    for (size_t i = 0; i < BORA_LENGTH(cameras); i++)
        MUST(probe_write(cameras[i].writer, 0, 0, 50000));
    for (size_t i = 0; i < BORA_LENGTH(cameras); i++)
        MUST(bora_reader_wait(cameras[i].reader, BORA_MS(20)));
    cr_assert_lt(a->longest_queue,
                 BORA_BULK_QUEUE_TIME + 2 * 1538 * BORA_SECOND / (int64_t)a->bytes_per_second,
                 "%ju ns", (uintmax_t)a->longest_queue);
}

SCENARIO(flow, a_peer_on_the_same_host_is_not_held_to_the_speed_of_the_link)
{
    struct bora_link_clock link = {0};
    struct bora_tx_burst tx = {.link = &link, .count = 1};
    bora_link_clock_set_speed(&link, 0, 8 * GIGABIT);
    link.links[0].own_ip = a->port.ip;
    tx.frames[0] = (struct bora_frame){.size = 1000 - BORA_FRAME_OVERHEAD, .to.ip = b->port.ip};
    cr_assert_eq(bora_tx_burst_backlog(&tx, BORA_TIME_ZERO), 8 * BORA_MICROSECOND);
    tx.frames[0].to.ip = a->port.ip;
    cr_assert_eq(bora_tx_burst_backlog(&tx, BORA_TIME_ZERO), 0);
}

/* Loses sample 1 for as long as `*holding`, and a quarter of the fragments. */
static bool lose_the_first(const struct sim_crossing *crossing, void *holding)
{
    if (!is_user_data(crossing))
        return false;
    return crossing->submessage->kind == BORA_DATA ? *(bool *)holding : sim_chance(sim, 0.25);
}

SCENARIO(flow, repairs_of_a_large_sample_do_not_use_up_those_of_a_small_one_before_it)
{
    bora_qos last_two = {.reliability = BORA_RELIABLE, .depth = 2};
    struct pair pair = matched_pair("t", last_two, RELIABLE);
    bool holding = true;
    sim->filter = lose_the_first;
    sim->filter_argument = &holding;
    MUST(probe_write(pair.writer, 0, 0, 100));
    MUST(probe_write(pair.writer, 0, 1, 8 * MEGABYTE));
    sim_run(sim, BORA_MS(20));
    holding = false;
    MUST(bora_writer_wait_acknowledged(pair.writer, BORA_MS(50)));
    cr_assert_eq(probe_take_in_order(pair.reader, &(uint32_t){0}), 2);
    cr_assert_eq(sim_counter(a, "writer.repairs_capped"), 0);
    sim->filter = NULL;
}

SCENARIO(flow, a_higher_transport_priority_overtakes_a_lower)
{
    bora_qos urgent = RELIABLE;
    urgent.transport_priority = 1;
    struct pair low = matched_pair("low", RELIABLE, RELIABLE),
                high = matched_pair("high", urgent, RELIABLE);
    set_link(GIGABIT);
    MUST(probe_write(low.writer, 0, 0, MEGABYTE));
    sim_run(sim, BORA_MS(2));
    MUST(probe_write(high.writer, 0, 0, MEGABYTE));
    MUST(bora_reader_wait(high.reader, BORA_MS(10))); /* alone, it needs 8.9 */
    cr_assert_eq(bora_reader_wait(low.reader, 0), -ETIMEDOUT);
    MUST(bora_reader_wait(low.reader, BORA_MS(8)));
}

SCENARIO(flow, a_full_port_does_not_delay_samples_within_the_engine)
{
    struct pair bulk = matched_pair("bulk", BEST_EFFORT, BEST_EFFORT);
    struct pair local = {probe_writer(a->participant, "local", RELIABLE),
                         probe_reader(a->participant, "local", RELIABLE)};
    a->hides_speed = true;
    set_link(GIGABIT / 100);
    MUST(probe_write(bulk.writer, 0, 0, 4 * MEGABYTE));
    for (uint32_t tick = 0; tick < 300; tick++)
        CHECK(command_latency(local, tick) + sim->delay < 5 * BORA_MICROSECOND);
    cr_assert_gt(a->longest_queue, BORA_SECOND);
}

SCENARIO(flow, a_reader_that_asks_without_end_gets_merged_and_capped_repairs)
{
    struct pair commands = matched_pair("commands", RELIABLE, RELIABLE);
    struct pair map = matched_pair("map", LATCHED(1), LATCHED(1));
    set_link(GIGABIT);
    MUST(probe_write(map.writer, 0, 0, MEGABYTE));
    MUST(bora_writer_wait_acknowledged(map.writer, BORA_MS(20)));

    struct bora_submessage again = {
        .kind = BORA_ACKNACK,
        .reader = sim_reader(map.reader)->entity,
        .writer = sim_writer(map.writer)->entity,
        .acknack = {.missing = {1, {0x80000000}}, .count = 1000, .final = true}};
    uint64_t before = a->bytes_sent, worst = 0;
    for (uint32_t tick = 0; tick < 2000; tick++) {
        bora_time began = sim->clock.now;
        MUST(probe_write(commands.writer, 0, tick, 64));
        for (int i = 0; i < 10; i++, again.acknack.count++) {
            struct forged message = forge_message(&sim_local(b)->metatraffic.prefix, &again);
            sim_inject(a, b->port.ip, 7411, message.bytes, message.size);
            sim_run(sim, BORA_US(100));
        }
        struct probe probe;
        CHECK(probe_take(commands.reader, &probe));
        worst = bora_max(worst, (uint64_t)probe.info.receive_time - began.ns - sim->delay);
    }
    cr_assert_lt(worst, BORA_BULK_QUEUE_TIME + 30 * BORA_MICROSECOND);
    cr_assert_gt(a->bytes_sent - before, MEGABYTE);
    cr_assert_lt(a->bytes_sent - before, 15 * MEGABYTE, "of the 20,000 asked for");
    cr_assert_gt(sim_counter(a, "writer.repairs_capped"), 10000);
}

static bool notes_fragment_size(const struct sim_crossing *crossing, void *largest)
{
    const struct bora_data *data = &crossing->submessage->data;
    if (is_user_data(crossing))
        *(uint64_t *)largest =
            bora_max(*(uint64_t *)largest,
                     crossing->submessage->kind == BORA_DATA ? data->size : data->fragment_size);
    return false;
}

SCENARIO(flow, no_fragment_or_whole_sample_is_larger_than_the_fragment_size)
{
    bora_writer *writer;
    MUST(bora_writer_create(make_topic(a->participant, "t", &Probe_type),
                            &(bora_writer_options){RELIABLE, .fragment_size = 100}, &writer));
    bora_reader *reader = probe_reader(b->participant, "t", RELIABLE);
    MUST(bora_writer_wait_matched(writer, 1, BORA_SECONDS(1)));
    uint64_t largest = 0;
    sim->filter = notes_fragment_size;
    sim->filter_argument = &largest;
    sim->faults.loss = 0.2;
    for (uint32_t number = 0; number < 30; number++)
        MUST(probe_write(writer, 0, number, number % 3 * number * 20));
    MUST(bora_writer_wait_acknowledged(writer, BORA_SECONDS(10)));
    cr_assert_eq(probe_take_in_order(reader, &(uint32_t){0}), 30);
    cr_assert_eq(largest, 100);
    sim->filter = NULL;
}

static bool counts_announcements(const struct sim_crossing *crossing, void *count)
{
    *(unsigned *)count += crossing->from == a && crossing->to == b && crossing->multicast &&
                          crossing->submessage->writer == BORA_ENTITY_SPDP_WRITER &&
                          crossing->submessage->kind == BORA_DATA;
    return false;
}

SCENARIO(flow, a_participant_is_announced_at_its_own_period)
{
    bora_participant_options options = {.announcement_period = BORA_SECONDS(4)};
    MUST(bora_participant_delete(a->participant));
    cr_assert_eq(bora_participant_create(a->engine, 0, &options, &a->participant), -EINVAL);
    options.lease = BORA_SECONDS(20);
    MUST(bora_participant_create(a->engine, 0, &options, &a->participant));
    sim_run(sim, BORA_SECONDS(10));
    unsigned count = 0;
    sim->filter = counts_announcements;
    sim->filter_argument = &count;
    sim_run(sim, BORA_SECONDS(40));
    cr_assert(count >= 10 && count <= 12, "%u announcements", count);
    sim->filter = NULL;
}
