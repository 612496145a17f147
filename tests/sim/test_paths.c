/* Paths that are narrow, that change, or that fail in one direction. */
#include "tests/sim/fixture.h"
#include "tests/sim/forge.h"

#define LARGE 100000
#define SECOND_IP 0xc00002f0 /* 192.0.2.240 */

/* The largest datagram of user data that has reached each host, by each way. */
static struct {
    size_t unicast[8], multicast[8], spare[8];
} largest;

static bool measure(const struct sim_crossing *crossing, void *unused)
{
    (void)unused;
    size_t *sizes = crossing->to->is_spare ? largest.spare
                    : crossing->multicast  ? largest.multicast
                                           : largest.unicast;
    if (is_user_data(crossing))
        sizes[crossing->to->index] = bora_max(sizes[crossing->to->index], crossing->datagram_size);
    return false;
}

static void start_measuring(void)
{
    memset(&largest, 0, sizeof largest);
    sim->filter = measure;
}

/* Room is left for an INFO_DST, and for rounding each fragment. */
#define ASSERT_FILLS(size, path)                                                                   \
    cr_assert((size) <= (path) && (size) + 32 >= (path), "datagrams of %zu bytes on a path of %u", \
              size, path)

/* Writes large samples at 10 Hz. Returns how many of them the reader got. */
static unsigned stream(struct pair pair, unsigned count)
{
    unsigned received = 0;
    for (unsigned i = 0; i < count; i++) {
        MUST(probe_write(pair.writer, 0, i, 20000));
        sim_run(sim, BORA_MS(100));
        for (struct probe probe; probe_take(pair.reader, &probe);)
            received++;
    }
    return received;
}

static struct pair pair_between(struct sim_host *from, struct sim_host *to, bora_qos qos)
{
    struct pair pair = {probe_writer(from->participant, "t", qos),
                        probe_reader(to->participant, "t", qos)};
    MUST(bora_writer_wait_matched(pair.writer, 1, BORA_SECONDS(5)));
    return pair;
}

static void restart_with_spares(void)
{
    sim_close_host(a);
    sim_close_host(b);
    sim_start_host(a, &(struct sim_host_options){.spare = true});
    sim_start_host(b, &(struct sim_host_options){.spare = true});
}

SCENARIO(paths, the_first_sample_fills_its_frames_where_they_pass)
{
    start_measuring();
    struct pair pair = matched_pair("t", BEST_EFFORT, BEST_EFFORT);
    cr_assert_eq(stream(pair, 1), 1);
    ASSERT_FILLS(largest.unicast[b->index], 1472);
}

SCENARIO(paths, no_best_effort_sample_is_lost_while_a_narrow_path_is_measured)
{
    static const unsigned sizes[] = {548, 552, 1000, 1252, 1372, 1468};
    for (size_t i = 0; i < BORA_LENGTH(sizes); i++) {
        struct sim_host *far = sim_add_host(sim, NULL);
        a->path_mtu[far->index] = sizes[i];
        struct pair pair = pair_between(a, far, BEST_EFFORT);
        cr_assert_eq(stream(pair, 15), 15);
        start_measuring();
        cr_assert_eq(stream(pair, 1), 1);
        if (sizes[i] > 548)
            ASSERT_FILLS(largest.unicast[far->index], sizes[i]);
        sim_close_host(far);
        MUST(bora_writer_delete(pair.writer));
    }
}

SCENARIO(paths, a_reader_finishes_a_sample_that_it_began_before_the_path_shrank)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    a->bytes_per_second = 12500000;
    sim_run(sim, BORA_MS(20));
    MUST(probe_write(pair.writer, 0, 0, LARGE));
    cr_assert(SIM_UNTIL(sim, sim_reader(pair.reader)->held_bytes > 0, BORA_MS(10)));
    a->path_mtu[b->index] = 548;
    MUST(bora_writer_wait_acknowledged(pair.writer, BORA_SECONDS(2)));
    cr_assert_eq(probe_take_in_order(pair.reader, &(uint32_t){0}), 1);
    cr_assert_eq(sim_counter(b, "rtps.bad_fragment"), 0);
}

SCENARIO(paths, small_samples_that_were_packed_arrive_after_the_path_shrank)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    a->path_mtu[b->index] = 1000;
    for (uint32_t number = 0; number < 500; number++)
        MUST(probe_write(pair.writer, 0, number, 40));
    MUST(bora_writer_wait_acknowledged(pair.writer, BORA_SECONDS(2)));
    cr_assert_eq(probe_take_in_order(pair.reader, &(uint32_t){0}), 500);
}

SCENARIO(paths, a_best_effort_stream_follows_the_path_down_and_up)
{
    struct pair pair = matched_pair("t", BEST_EFFORT, BEST_EFFORT);
    cr_assert_eq(stream(pair, 5), 5);
    a->path_mtu[b->index] = 1252;
    cr_assert_geq(stream(pair, 30), 20);
    start_measuring();
    cr_assert_eq(stream(pair, 5), 5);
    ASSERT_FILLS(largest.unicast[b->index], 1252);
    a->path_mtu[b->index] = 0;
    cr_assert_eq(stream(pair, 30), 30);
    ASSERT_FILLS(largest.unicast[b->index], 1472);
}

SCENARIO(paths, each_reader_of_one_writer_gets_what_its_own_path_carries)
{
    const struct sim_host_options jumbo = {.max_datagram = 8972};
    struct sim_host *source = sim_add_host(sim, &jumbo), *wide = sim_add_host(sim, &jumbo);
    source->path_mtu[b->index] = 1000;
    bora_topic *topic;
    MUST(bora_topic_create(source->participant, "t", &Probe_type,
                           &(bora_topic_options){.fan_out = BORA_UNICAST}, &topic));
    bora_writer *writer = make_writer(topic, BEST_EFFORT);
    bora_reader *readers[] = {probe_reader(a->participant, "t", BEST_EFFORT),
                              probe_reader(b->participant, "t", BEST_EFFORT),
                              probe_reader(wide->participant, "t", BEST_EFFORT)};
    sim_run(sim, BORA_SECONDS(2));
    start_measuring();
    MUST(probe_write(writer, 0, 0, LARGE));
    for (size_t i = 0; i < BORA_LENGTH(readers); i++)
        MUST(bora_reader_wait(readers[i], BORA_MS(10)));
    ASSERT_FILLS(largest.unicast[a->index], 1472);
    cr_assert_gt(largest.unicast[b->index], 500);
    cr_assert_gt(largest.unicast[wide->index], 8500);
}

SCENARIO(paths, a_group_keeps_full_frames_and_its_one_narrow_member_gets_unicast)
{
    struct sim_host *c = sim_add_host(sim, NULL), *narrow = sim_add_host(sim, NULL);
    struct pair pair = pair_between(a, narrow, BEST_EFFORT);
    probe_reader(b->participant, "t", BEST_EFFORT);
    probe_reader(c->participant, "t", BEST_EFFORT);
    start_measuring();
    cr_assert_eq(stream(pair, 5), 5);
    ASSERT_FILLS(largest.multicast[narrow->index], 1472);

    a->path_mtu[narrow->index] = 1252;
    cr_assert_geq(stream(pair, 30), 20);
    start_measuring();
    cr_assert_eq(stream(pair, 5), 5);
    ASSERT_FILLS(largest.multicast[b->index], 1472);
    cr_assert_eq(largest.unicast[b->index] + largest.unicast[c->index], 0);
    cr_assert_gt(largest.unicast[narrow->index], 900);
}

static bool drop_large_multicast(const struct sim_crossing *crossing, void *unused)
{
    (void)unused;
    return crossing->multicast && crossing->datagram_size > 1000;
}

SCENARIO(paths, a_group_that_carries_less_than_unicast_is_not_used)
{
    sim->filter = drop_large_multicast;
    probe_reader(sim_add_host(sim, NULL)->participant, "t", BEST_EFFORT);
    struct pair pair = matched_pair("t", BEST_EFFORT, BEST_EFFORT);
    sim_run(sim, BORA_SECONDS(5));
    cr_assert_eq(stream(pair, 30), 30);
}

static bora_participant *wordy_participant(struct sim_host *host, uint32_t domain)
{
    static const char user_data[BORA_MAX_USER_DATA];
    bora_participant_options options = {.user_data = user_data, .user_data_size = sizeof user_data};
    bora_participant *participant;
    MUST(bora_participant_create(host->engine, domain, &options, &participant));
    return participant;
}

/* Matches a writer and a reader on b whose announcements have 1 KB of partitions. */
static void match_wordy_endpoints(bora_participant *participant, bora_duration patience)
{
    static char name[BORA_MAX_NAME + 1];
    bora_qos qos = RELIABLE;
    qos.partitions =
        (const char *const[]){memset(name, 'p', BORA_MAX_NAME), name + 1, name + 2, name + 3, NULL};
    probe_reader(b->participant, "t", qos);
    MUST(bora_writer_wait_matched(probe_writer(participant, "t", qos), 1, patience));
}

SCENARIO(paths, large_announcements_cross_a_narrow_path)
{
    a->path_mtu[b->index] = b->path_mtu[a->index] = 548;
    match_wordy_endpoints(wordy_participant(a, 0), BORA_SECONDS(1));
}

SCENARIO(paths, two_participants_whose_announcements_are_both_too_large_get_all_of_them)
{
    a->path_mtu[b->index] = b->path_mtu[a->index] = 1252;
    bora_participant *both[] = {wordy_participant(a, 1), wordy_participant(b, 1)};
    sim_run(sim, BORA_SECONDS(4));
    for (size_t i = 0; i < BORA_LENGTH(both); i++) {
        bora_peer peer;
        cr_assert_eq(bora_participant_peers(both[i], &peer, 1), 1);
        cr_assert_eq(peer.user_data_size, BORA_MAX_USER_DATA);
    }
}

static bool count_announcement_fragments(const struct sim_crossing *crossing, void *count)
{
    *(unsigned *)count += crossing->multicast && crossing->submessage->kind == BORA_DATA_FRAG;
    return false;
}

/* Cyclone DDS logs a warning for each. */
SCENARIO(paths, an_announcement_that_fits_the_port_is_never_multicast_in_fragments)
{
    unsigned fragments = 0;
    sim->filter = count_announcement_fragments;
    sim->filter_argument = &fragments;
    wordy_participant(a, 0);
    sim_run(sim, BORA_SECONDS(5));
    cr_assert_eq(bora_participant_peers(b->participant, NULL, 0), 2);
    cr_assert_eq(fragments, 0);
}

SCENARIO(paths, a_large_announcement_that_is_written_after_the_path_shrank_arrives)
{
    sim_run(sim, BORA_SECONDS(1));
    a->path_mtu[b->index] = b->path_mtu[a->index] = 600;
    match_wordy_endpoints(a->participant, BORA_SECONDS(3));
}

/* Participant messages then go every 10 ms, and a stuck reader's announcement leaves no other
 * built-in writer quiet. */
SCENARIO(paths, paths_are_probed_however_busy_discovery_is)
{
    bora_qos lively = BEST_EFFORT;
    lively.liveliness_lease = BORA_MS(30);
    probe_writer(b->participant, "lively", lively);
    struct pair pair = matched_pair("stream", lively, BEST_EFFORT);
    start_measuring();
    cr_assert_eq(stream(pair, 5), 5);
    ASSERT_FILLS(largest.unicast[b->index], 1472);

    a->path_mtu[b->index] = b->path_mtu[a->index] = 1000;
    match_wordy_endpoints(a->participant, BORA_SECONDS(3));
    stream(pair, 30);
    start_measuring();
    cr_assert_eq(stream(pair, 5), 5);
    ASSERT_FILLS(largest.unicast[b->index], 1000);
}

SCENARIO(paths, a_long_round_trip_is_not_taken_for_a_narrow_path)
{
    sim->delay = 150 * BORA_MILLISECOND;
    struct sim_host *far = sim_add_host(sim, NULL);
    a->path_mtu[far->index] = 1372;
    struct pair pair = pair_between(a, far, BEST_EFFORT);
    cr_assert_geq(stream(pair, 100), 99);
    start_measuring();
    cr_assert_eq(stream(pair, 10), 10);
    ASSERT_FILLS(largest.unicast[far->index], 1372);
}

static bool count_padded(const struct sim_crossing *crossing, void *count)
{
    *(unsigned *)count += crossing->datagram_size > 1000 && !is_user_data(crossing);
    return false;
}

SCENARIO(paths, an_idle_match_costs_a_full_size_probe_in_ten_seconds)
{
    matched_pair("t", RELIABLE, RELIABLE);
    sim_run(sim, BORA_SECONDS(5));
    unsigned padded = 0;
    sim->filter = count_padded;
    sim->filter_argument = &padded;
    sim_run(sim, BORA_SECONDS(60));
    cr_assert_eq(padded, 6);
}

SCENARIO(paths, a_link_that_fails_one_way_is_left_and_then_returned_to)
{
    restart_with_spares();
    struct pair pair = matched_pair("t", BEST_EFFORT, BEST_EFFORT);
    for (int round = 0; round < 2; round++) {
        a->unreachable[b->index] = true;
        cr_assert_geq(stream(pair, 20), 5);
        start_measuring();
        cr_assert_eq(stream(pair, 5), 5);
        ASSERT_FILLS(largest.spare[b->index], 1472);

        a->unreachable[b->index] = false;
        cr_assert_eq(stream(pair, 20), 20);
        start_measuring();
        cr_assert_eq(stream(pair, 5), 5);
        cr_assert_eq(largest.spare[b->index], 0);
    }
}

SCENARIO(paths, a_link_that_never_worked_one_way_does_not_stop_discovery)
{
    restart_with_spares();
    a->unreachable[b->index] = true;
    struct pair pair = pair_between(a, b, RELIABLE);
    cr_assert_eq(stream(pair, 10), 10);
}

SCENARIO(paths, two_links_that_fail_in_opposite_directions_make_one_that_works)
{
    restart_with_spares();
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    sim_run(sim, BORA_SECONDS(1));
    b->unreachable[a->index] = a->spare->unreachable[b->index] = true;
    sim_run(sim, BORA_SECONDS(5));
    cr_assert_eq(stream(pair, 10), 10);
    MUST(bora_writer_wait_acknowledged(pair.writer, BORA_MS(10)));
}

static bool hide_announcements_of_b(const struct sim_crossing *crossing, void *unused)
{
    (void)unused;
    return crossing->from == b && crossing->submessage->writer == BORA_ENTITY_SPDP_WRITER;
}

/* b's own announcements are replaced by one that lists both its addresses for discovery. */
static void announce_two_addresses(struct bora_locators for_data)
{
    sim_close_host(b);
    sim->filter = hide_announcements_of_b;
    sim_start_host(b, NULL);
    b->second_ip = SECOND_IP;
    struct bora_participant_data data = forge_participant(0);
    data.prefix = sim_local(b)->metatraffic.prefix;
    data.metatraffic_unicast = (struct bora_locators){2, {{SECOND_IP, 7410}, {b->port.ip, 7410}}};
    data.default_unicast = for_data;
    struct forged message = forge_announcement(&data);
    sim_inject(a, b->port.ip, 7410, message.bytes, message.size);
}

/* The reader's own locators name only the first address to stop working. */
SCENARIO(paths, data_moves_to_another_address_when_the_one_in_use_stops_working)
{
    announce_two_addresses((struct bora_locators){2, {{SECOND_IP, 7411}, {b->port.ip, 7411}}});
    struct pair pair = matched_pair("t", BEST_EFFORT, BEST_EFFORT);
    cr_assert_eq(stream(pair, 5), 5);
    b->dead_ip = b->port.ip;
    cr_assert_geq(stream(pair, 20), 5);
    cr_assert_eq(stream(pair, 5), 5);
    b->dead_ip = SECOND_IP;
    cr_assert_geq(stream(pair, 20), 5);
    cr_assert_eq(stream(pair, 5), 5);
}

SCENARIO(paths, an_address_that_is_listed_only_for_data_is_probed_too)
{
    announce_two_addresses(
        (struct bora_locators){2, {{SECOND_IP + 1, 7411}, {SECOND_IP + 2, 7411}}});
    bora_topic *topic;
    MUST(bora_topic_create(b->participant, "t", &Probe_type,
                           &(bora_topic_options){.fan_out = BORA_UNICAST}, &topic));
    b->second_ip = SECOND_IP + 2;
    struct pair pair = {probe_writer(a->participant, "t", BEST_EFFORT),
                        make_reader(topic, BEST_EFFORT)};
    sim_run(sim, BORA_SECONDS(3));
    cr_assert_eq(stream(pair, 5), 5);
}

SCENARIO(paths, a_peer_that_only_stalls_is_not_moved_to_a_dead_address)
{
    announce_two_addresses((struct bora_locators){2, {{SECOND_IP, 7411}, {b->port.ip, 7411}}});
    b->dead_ip = SECOND_IP;
    struct pair pair = matched_pair("t", BEST_EFFORT, BEST_EFFORT);
    for (int pause = 1000; pause < 2000; pause += 70) {
        b->control_frozen = true;
        sim_run(sim, BORA_MS(pause));
        b->control_frozen = false;
        cr_assert_eq(stream(pair, 10), 10);
    }
}

SCENARIO(paths, a_path_that_carries_too_little_is_named)
{
    struct sim_host *far = sim_add_host(sim, NULL);
    a->path_mtu[far->index] = 500;
    struct pair pair = pair_between(a, far, RELIABLE);
    cr_assert_eq(bora_writer_wait_matched(pair.writer, 2, BORA_SECONDS(2)), -ETIMEDOUT);
    ASSERT_CONTAINS(bora_last_error(), "but packets of 576 bytes");
    ASSERT_CONTAINS(a->log, "but packets of 576 bytes");
    a->path_mtu[far->index] = 0;
    cr_assert_eq(bora_writer_wait_matched(pair.writer, 2, BORA_SECONDS(1)), -ETIMEDOUT);
    cr_assert_null(strstr(bora_last_error(), "576"));
}

SCENARIO(paths, a_peer_that_is_heard_but_no_longer_hears_is_named)
{
    sim_run(sim, BORA_SECONDS(1));
    probe_reader(b->participant, "t", RELIABLE);
    sim_run(sim, BORA_SECONDS(1));
    a->unreachable[b->index] = true;
    bora_writer *writer = probe_writer(a->participant, "t", RELIABLE);
    cr_assert_eq(bora_writer_wait_matched(writer, 1, BORA_SECONDS(5)), -ETIMEDOUT);
    ASSERT_CONTAINS(bora_last_error(), "is heard from 192.0.2.2, but no longer hears this host");
}

SCENARIO(paths, a_peer_that_never_heard_is_named)
{
    a->unreachable[2] = true;
    probe_reader(sim_add_host(sim, NULL)->participant, "t", RELIABLE);
    bora_writer *writer = probe_writer(a->participant, "t", RELIABLE);
    cr_assert_eq(bora_writer_wait_matched(writer, 1, BORA_MS(500)), -ETIMEDOUT);
    ASSERT_CONTAINS(bora_last_error(), "is heard from 192.0.2.3, but does not answer at any");
}

static bool lose_last_fragments(const struct sim_crossing *crossing, void *argument)
{
    (void)argument;
    return is_user_data(crossing) && crossing->submessage->data.first_fragment > 1;
}

SCENARIO(paths, a_reader_is_heard_however_much_it_lacks_when_the_way_back_narrows)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    sim_run(sim, BORA_SECONDS(1));
    b->path_mtu[a->index] = BORA_BASE_DATAGRAM;
    sim->filter = lose_last_fragments;
    for (uint32_t number = 0; number < 30; number++)
        MUST(probe_write(pair.writer, 0, number, 2000));
    sim_run(sim, BORA_MS(1));
    sim->filter = NULL;
    MUST(bora_writer_wait_acknowledged(pair.writer, BORA_MS(100)));
    cr_assert_eq(probe_take_in_order(pair.reader, &(uint32_t){0}), 30);
}
