/* The proxy rules, and how proxies come and go. */
#include "tests/sim/fixture.h"

#include <malloc.h>

SCENARIO(proxies, a_writer_without_the_proxy_reader_sends_nothing)
{
    struct sedp_block block = {.from = b, .to = a};
    block_sedp(&block);
    bora_writer *writer = probe_writer(a->participant, "t", RELIABLE);
    bora_reader *reader = probe_reader(b->participant, "t", RELIABLE);
    MUST(bora_reader_wait_matched(reader, 1, BORA_MS(10)));
    MUST(probe_write(writer, 0, 0, 0));
    sim_run(sim, BORA_SECONDS(1));
    cr_assert_eq(readers_of(writer), 0);
    cr_assert_eq(block.unicast_data[b->index] + block.multicast_data[b->index], 0);

    block.from = NULL;
    MUST(bora_writer_wait_matched(writer, 1, BORA_SECONDS(1)));
    MUST(probe_write(writer, 0, 1, 0));
    uint32_t next = 1;
    cr_assert(SIM_UNTIL(sim, probe_take_in_order(reader, &next) == 2, BORA_MS(1)));
}

SCENARIO(proxies, a_reader_without_the_proxy_writer_delivers_nothing)
{
    struct sedp_block block = {.from = a, .to = b};
    block_sedp(&block);
    bora_writer *writer = probe_writer(a->participant, "t", BEST_EFFORT);
    bora_reader *reader = probe_reader(b->participant, "t", BEST_EFFORT);
    cr_assert_eq(bora_writer_wait_matched(writer, 1, BORA_MS(100)), -ETIMEDOUT);
    ASSERT_CONTAINS(bora_last_error(), "1 compatible reader on topic 't', but only 0 confirmed");
    MUST(probe_write(writer, 0, 0, 0));
    cr_assert_eq(bora_reader_wait(reader, BORA_SECONDS(1)), -ETIMEDOUT);
    cr_assert_eq(block.unicast_data[b->index], 1);

    block.from = NULL;
    MUST(bora_writer_wait_matched(writer, 1, BORA_SECONDS(1)));
    MUST(probe_write(writer, 0, 1, 0));
    uint32_t next = 1;
    cr_assert(SIM_UNTIL(sim, probe_take_in_order(reader, &next) == 2, BORA_MS(1)));
}

/* Two readers make the writer multicast, while a third lacks one direction of SEDP. */
static bool bystander_receives(bool bystander_knows_writer)
{
    struct sim_host *c = sim_add_host(sim, NULL);
    struct sim_host *bystander = sim_add_host(sim, NULL);
    struct sedp_block block = {.from = bystander_knows_writer ? bystander : a,
                               .to = bystander_knows_writer ? a : bystander};
    block_sedp(&block);
    bora_writer *writer = probe_writer(a->participant, "t", BEST_EFFORT);
    bora_reader *readers[] = {probe_reader(b->participant, "t", BEST_EFFORT),
                              probe_reader(c->participant, "t", BEST_EFFORT),
                              probe_reader(bystander->participant, "t", BEST_EFFORT)};
    sim_run(sim, BORA_SECONDS(3));
    cr_assert_eq(readers_of(writer), 2);
    MUST(probe_write(writer, 0, 0, 0));
    sim_run(sim, BORA_MS(10));
    cr_assert_eq(block.multicast_data[bystander->index], 1);
    cr_assert_eq(block.unicast_data[b->index], 0);
    cr_assert_eq(probe_take_in_order(readers[0], &(uint32_t){0}), 1);
    cr_assert_eq(probe_take_in_order(readers[1], &(uint32_t){0}), 1);
    sim->filter = NULL;
    return probe_take_in_order(readers[2], &(uint32_t){0});
}

SCENARIO(proxies, multicast_reaches_a_reader_that_knows_the_writer)
{
    cr_assert(bystander_receives(true));
}

SCENARIO(proxies, multicast_passes_by_a_reader_that_does_not)
{
    cr_assert_not(bystander_receives(false));
}

SCENARIO(proxies, deleting_an_endpoint_removes_just_its_proxy)
{
    struct pair kept = matched_pair("kept", RELIABLE, RELIABLE);
    struct pair deleted = matched_pair("deleted", RELIABLE, RELIABLE);
    cr_assert_eq(discovery_of(b)->proxy_endpoint_count, 2);
    MUST(bora_writer_delete(deleted.writer));
    cr_assert(SIM_UNTIL(sim, writers_of(deleted.reader) == 0, BORA_MS(1)));
    cr_assert_eq(discovery_of(b)->proxy_endpoint_count, 1);
    cr_assert_eq(writers_of(kept.reader), 1);
    cr_assert_eq(bora_reader_match_status(deleted.reader).matched_total, 1);
}

SCENARIO(proxies, a_participant_expires_by_its_own_lease_with_its_endpoints)
{
    struct sim_host *brief =
        sim_add_host(sim, &(struct sim_host_options){.lease = BORA_SECONDS(3)});
    bora_reader *reader = probe_reader(b->participant, "t", RELIABLE);
    probe_writer(a->participant, "t", RELIABLE);
    bora_writer *writer = probe_writer(brief->participant, "t", RELIABLE);
    probe_reader(brief->participant, "other", RELIABLE);
    sim_run(sim, BORA_SECONDS(30));
    cr_assert_eq(discovery_of(b)->proxy_endpoint_count, 3);

    MUST(probe_write(writer, 0, 0, 0)); /* any traffic renews the lease */
    MUST(bora_reader_wait(reader, BORA_MS(1)));
    sim_crash_host(brief);
    sim_run(sim, BORA_MS(2990));
    cr_assert_eq(writers_of(reader), 2);
    sim_run(sim, BORA_MS(40));
    cr_assert_eq(writers_of(reader), 1);
    cr_assert_eq(discovery_of(b)->proxy_endpoint_count, 1);
    cr_assert_eq(bora_participant_peers(b->participant, NULL, 0), 1);
    cr_assert_eq(sim_counter(b, "discovery.leases_expired"), 1);
}

static bool drop_all_but_spdp(const struct sim_crossing *crossing, void *argument)
{
    (void)argument;
    return crossing->submessage->writer != BORA_ENTITY_SPDP_WRITER;
}

SCENARIO(proxies, a_goodbye_removes_the_participant_and_its_endpoints_at_once)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    sim->filter = drop_all_but_spdp;
    sim_close_host(a);
    cr_assert(SIM_UNTIL(sim, writers_of(pair.reader) == 0, BORA_MS(1)));
    cr_assert_eq(discovery_of(b)->proxy_endpoint_count, 0);
    cr_assert_eq(bora_participant_peers(b->participant, NULL, 0), 0);
}

#ifdef __SANITIZE_ADDRESS__
size_t __sanitizer_get_current_allocated_bytes(void);
#define bytes_allocated() __sanitizer_get_current_allocated_bytes()
#else
#define bytes_allocated() (mallinfo2().uordblks + mallinfo2().hblkhd)
#endif

SCENARIO(proxies, memory_returns_however_a_peer_goes)
{
    bora_reader *reader = probe_reader(b->participant, "t", RELIABLE);
    sim_close_host(a);
    size_t before = 0;
    for (int round = 0; round < 60; round++) {
        sim_start_host(a, &(struct sim_host_options){.lease = BORA_MS(500)});
        bora_writer *writers[20];
        for (size_t i = 0; i < BORA_LENGTH(writers); i++)
            writers[i] = probe_writer(a->participant, "t", RELIABLE);
        MUST(bora_reader_wait_matched(reader, BORA_LENGTH(writers), BORA_MS(10)));
        for (size_t i = 0; round % 3 == 0 && i < BORA_LENGTH(writers); i++)
            MUST(bora_writer_delete(writers[i]));
        (round % 3 == 1 ? sim_crash_host : sim_close_host)(a);
        sim_run(sim, BORA_SECONDS(1));
        CHECK(writers_of(reader) == 0);
        if (round == 29)
            before = bytes_allocated();
    }
    /* Thirty rounds made 600 proxies and as many matches; the allocator's caches hold a few. */
    cr_assert_lt(bytes_allocated(), before + 8192, "grew by %zu", bytes_allocated() - before);
}

SCENARIO(proxies, a_cut_of_half_the_lease_loses_nothing)
{
    struct pair busy = matched_pair("busy", RELIABLE, RELIABLE);
    struct pair idle = matched_pair("idle", RELIABLE, RELIABLE);
    uint32_t written = 0, next = 0;
    for (int tick = 0; tick < 700; tick++) {
        cut(a, b, tick >= 100 && tick < 600);
        MUST(probe_write(busy.writer, 0, written++, 64));
        sim_run(sim, BORA_MS(10));
        probe_take_in_order(busy.reader, &next);
    }
    cr_assert_eq(next, written);
    MUST(probe_write(idle.writer, 0, 0, 0));
    MUST(bora_reader_wait(idle.reader, BORA_MS(1)));
    cr_assert_eq(bora_reader_match_status(busy.reader).matched_total, 1);
    cr_assert_eq(bora_writer_match_status(idle.writer).matched_total, 1);
    cr_assert_eq(
        sim_counter(a, "discovery.leases_expired") + sim_counter(b, "discovery.leases_expired"), 0);
}

SCENARIO(proxies, a_local_stall_expires_no_peer_and_is_reported)
{
    struct sim_host *c = sim_add_host(sim, &(struct sim_host_options){.lease = BORA_SECONDS(600)});
    bora_reader *reader = probe_reader(c->participant, "t", RELIABLE);
    probe_writer(a->participant, "t", RELIABLE);
    MUST(bora_reader_wait_matched(reader, 1, BORA_MS(10)));
    c->workers_frozen = true;
    cut(a, c, true); /* as if its receive ring had overflowed */
    sim_run(sim, BORA_SECONDS(30));
    c->workers_frozen = false;
    cut(a, c, false);
    sim_run(sim, BORA_SECONDS(30));
    cr_assert_eq(sim_counter(c, "discovery.leases_expired"), 0);
    cr_assert_eq(sim_counter(c, "worker.stalls"), 1);
    ASSERT_CONTAINS(c->log, "worker 0 did not poll for 30");
}

static bool count_announcements(const struct sim_crossing *crossing, void *argument)
{
    *(unsigned *)argument += crossing->to->index == 2 && crossing->submessage->kind == BORA_DATA &&
                             crossing->submessage->writer == BORA_ENTITY_PUBLICATIONS_WRITER;
    return false;
}

SCENARIO(proxies, a_late_peer_learns_only_the_endpoints_that_still_exist)
{
    sim_run(sim, BORA_MS(10));
    bora_topic *topic = make_topic(a->participant, "t", &Probe_type);
    for (int i = 0; i < 53; i++) {
        bora_writer *writer = make_writer(topic, RELIABLE);
        sim_run(sim, BORA_US(40) * (i % 3));
        if (i % 20 != 7)
            MUST(bora_writer_delete(writer));
    }
    sim_run(sim, BORA_MS(10));
    unsigned announcements = 0;
    sim->filter = count_announcements;
    sim->filter_argument = &announcements;
    struct sim_host *late = sim_add_host(sim, NULL);
    bora_reader *reader = probe_reader(late->participant, "t", RELIABLE);
    sim_run(sim, BORA_SECONDS(1));
    cr_assert_eq(discovery_of(late)->proxy_endpoint_count, 3);
    cr_assert_eq(bora_reader_match_status(reader).matched_total, 3);
    cr_assert_eq(announcements, 3);
}

SCENARIO(proxies, static_peers_need_no_multicast)
{
    sim->multicast = false;
    struct sim_host *c = sim_add_host(sim, &(struct sim_host_options){.peers = "192.0.2.4"});
    struct sim_host *d = sim_add_host(sim, NULL);
    bora_writer *writer = probe_writer(c->participant, "t", RELIABLE);
    bora_reader *reader = probe_reader(d->participant, "t", RELIABLE);
    MUST(bora_writer_wait_matched(writer, 1, BORA_MS(100)));
    sim_run(sim, BORA_SECONDS(60));
    cr_assert_eq(bora_participant_peers(c->participant, NULL, 0), 1);
    cr_assert_eq(bora_reader_match_status(reader).matched_total, 1);
    cr_assert_eq(writers_of(reader), 1);
}

SCENARIO(proxies, peers_are_listed_with_their_user_data)
{
    bora_participant *second;
    MUST(bora_participant_create(
        a->engine, 0, &(bora_participant_options){.user_data = "arm", .user_data_size = 3},
        &second));
    probe_writer(second, "t", RELIABLE);
    sim_run(sim, BORA_MS(10));
    cr_assert_eq(bora_participant_peers(a->participant, NULL, 0), 1, "its own engine's is no peer");
    bora_peer peers[2];
    cr_assert_eq(bora_participant_peers(b->participant, peers, 2), 2);
    const bora_peer *peer = &peers[peers[0].user_data_size ? 0 : 1];
    cr_assert_arr_eq(peer->guid.bytes, bora_participant_guid(second).bytes, sizeof peer->guid);
    cr_assert_eq(peer->user_data_size, 3);
    cr_assert_arr_eq(peer->user_data, "arm", 3);
    cr_assert(peer->writers == 1 && peer->readers == 0);
}

/* Writes many times what a window holds. */
static void write_past_the_window(bora_writer *writer)
{
    for (uint32_t i = 0; i < 1000; i++)
        MUST(probe_write(writer, 0, i, 1000));
    MUST(bora_writer_wait_acknowledged(writer, BORA_MS(100)));
}

SCENARIO(proxies, an_ignored_writer_is_not_held_up)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    MUST(bora_ignore_publication(b->participant, bora_writer_guid(pair.writer)));
    write_past_the_window(pair.writer);
    bora_reader *later = probe_reader(b->participant, "t", RELIABLE);
    sim_run(sim, BORA_MS(10));
    write_past_the_window(pair.writer);

    struct pair by_topic = matched_pair("u", RELIABLE, RELIABLE);
    bora_entity *topic = BORA_ENTITY(bora_get_topic(BORA_ENTITY(by_topic.reader)));
    MUST(bora_ignore_topic(b->participant, bora_get_guid(topic)));
    write_past_the_window(by_topic.writer);
    bora_writer *newcomer = probe_writer(a->participant, "u", RELIABLE);
    sim_run(sim, BORA_MS(10));
    write_past_the_window(newcomer);

    bora_reader *readers[] = {pair.reader, later, by_topic.reader};
    for (size_t i = 0; i < BORA_LENGTH(readers); i++) {
        cr_assert(!probe_take(readers[i], &(struct probe){0}) && !writers_of(readers[i]));
        cr_assert_eq(bora_matched(BORA_ENTITY(readers[i]), NULL, 0), 0);
    }
    bora_entity_data *data;
    cr_assert_eq(bora_matched_data(BORA_ENTITY(later), bora_writer_guid(pair.writer), &data),
                 -ENOENT);
    MUST(bora_writer_delete(pair.writer));
    sim_run(sim, BORA_MS(10));
    cr_assert_eq(writers_of(later), 0);
}

SCENARIO(proxies, an_ignored_writer_is_not_held_up_after_a_change_of_partition)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    MUST(bora_ignore_publication(b->participant, bora_writer_guid(pair.writer)));
    bora_qos elsewhere = RELIABLE;
    elsewhere.partitions = (const char *[]){"elsewhere", NULL};
    MUST(bora_writer_set_qos(pair.writer, &elsewhere));
    sim_run(sim, BORA_MS(10));
    MUST(bora_reader_set_qos(pair.reader, &elsewhere));
    sim_run(sim, BORA_MS(10));
    write_past_the_window(pair.writer);
    cr_assert_eq(readers_of(pair.writer), 1);
    cr_assert(!probe_take(pair.reader, &(struct probe){0}) && !writers_of(pair.reader));
}
