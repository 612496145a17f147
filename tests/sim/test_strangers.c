/* Announcements that are wrong, by accident or by design. */
#include "engine/discovery/proxy_participant.h"
#include "tests/sim/fixture.h"
#include "tests/sim/forge.h"

#define METATRAFFIC_PORT 7410
#define DEAD_IP 0xc00002f0   /* 192.0.2.240 */
#define BRIDGE_IP 0xac110001 /* a container bridge's, which the port cannot reach */

static size_t announce(const struct bora_participant_data *data, uint32_t from_ip)
{
    struct forged message = forge_announcement(data);
    sim_inject(a, from_ip, METATRAFFIC_PORT, message.bytes, message.size);
    return message.size;
}

static bool drop_announcements_of_b(const struct sim_crossing *crossing, void *argument)
{
    (void)argument;
    return crossing->from == b && crossing->submessage->writer == BORA_ENTITY_SPDP_WRITER;
}

/* Announces b to a, with other locators ahead of its own. True if data then flows. */
static bool flows_with_locators(uint32_t last_ip, uint32_t from_ip)
{
    sim->filter = drop_announcements_of_b;
    struct bora_participant_data data = forge_participant(0);
    data.prefix = sim_local(b)->metatraffic.prefix;
    data.metatraffic_unicast =
        (struct bora_locators){3, {{BRIDGE_IP, 7410}, {DEAD_IP, 7410}, {last_ip, 7410}}};
    data.default_unicast =
        (struct bora_locators){3, {{BRIDGE_IP, 7411}, {DEAD_IP, 7411}, {last_ip, 7411}}};
    bora_writer *writer = probe_writer(a->participant, "t", RELIABLE);
    bora_reader *reader = probe_reader(b->participant, "t", RELIABLE);
    for (int i = 0; i < 3; i++) {
        announce(&data, from_ip);
        sim_run(sim, BORA_SECONDS(1));
    }
    MUST(probe_write(writer, 0, 0, 0));
    return bora_reader_wait(reader, BORA_MS(1)) == 0;
}

SCENARIO(strangers, the_locator_that_an_announcement_came_from_is_used_first)
{
    cr_assert(flows_with_locators(b->port.ip, b->port.ip));
    cr_assert_eq(a->stray_bytes, 0);
}

SCENARIO(strangers, otherwise_each_locator_is_tried_until_one_answers)
{
    cr_assert(flows_with_locators(b->port.ip, FORGER_IP));
    cr_assert_gt(a->stray_bytes, 0);
}

SCENARIO(strangers, if_no_locator_works_a_log_line_says_so)
{
    cr_assert_not(flows_with_locators(DEAD_IP + 1, FORGER_IP));
    ASSERT_CONTAINS(a->log, "is heard from 192.0.2.200, but does not answer at any address");
}

SCENARIO(strangers, a_third_host_is_sent_no_more_than_a_multiple_of_what_was_received)
{
    for (int i = 0; i < 100; i++)
        probe_writer(a->participant, "t", RELIABLE);
    struct bora_participant_data data = forge_participant(1);
    data.metatraffic_unicast = data.default_unicast =
        bora_one_locator((struct bora_address){DEAD_IP, 7410});
    size_t received = announce(&data, FORGER_IP);
    for (int i = 0; i < 60; i++) {
        sim_run(sim, BORA_SECONDS(1));
        probe_writer(a->participant, "t", RELIABLE);
    }
    cr_assert_gt(a->stray_bytes, 0);
    cr_assert_leq(a->stray_bytes, 5 * received);
    cr_assert_eq(bora_participant_peers(a->participant, NULL, 0), 1,
                 "its infinite lease was believed");
}

SCENARIO(strangers,
         a_flood_of_invented_participants_displaces_no_live_peer_and_shuts_out_no_new_one)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    size_t received = 0;
    uint32_t next = 0;
    for (uint32_t serial = 0; serial < 20000; serial++) {
        struct bora_participant_data data = forge_participant(serial);
        data.metatraffic_unicast =
            bora_one_locator((struct bora_address){FORGER_IP, (uint16_t)(1 + serial)});
        received += announce(&data, FORGER_IP);
        if (serial == 10000)
            probe_reader(sim_add_host(sim, NULL)->participant, "t", BEST_EFFORT);
        if (serial % 20 == 19) {
            MUST(probe_write(pair.writer, 0, next, 0));
            sim_run(sim, BORA_MS(1));
            CHECK(probe_take_in_order(pair.reader, &next) == (serial + 1) / 20);
        }
        CHECK(discovery_of(a)->proxy_participant_count <= BORA_MAX_UNVALIDATED + 2);
    }
    cr_assert_eq(readers_of(pair.writer), 2);
    cr_assert_eq(bora_writer_match_status(pair.writer).matched_total, 2);
    cr_assert_geq(sim_counter(a, "discovery.over_limit"), 20000 - BORA_MAX_UNVALIDATED);
    sim_run(sim, BORA_SECONDS(40));
    cr_assert_leq(a->stray_bytes, 5 * received);
    cr_assert_eq(discovery_of(a)->proxy_participant_count, 2);
}

SCENARIO(strangers, a_full_table_refuses_and_counts_a_newcomer_and_evicts_no_live_peer)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    for (uint32_t serial = 0; serial < BORA_MAX_PROXY_PARTICIPANTS + 9; serial++) {
        struct bora_participant_data data = forge_participant(serial);
        announce(&data, FORGER_IP);
        struct forged answer = forge_message(
            &data.prefix, &(struct bora_submessage){.kind = BORA_ACKNACK,
                                                    .reader = BORA_ENTITY_PUBLICATIONS_READER,
                                                    .writer = BORA_ENTITY_PUBLICATIONS_WRITER,
                                                    .acknack = {.missing.base = 2, .final = true}});
        sim_inject(a, FORGER_IP, METATRAFFIC_PORT, answer.bytes, answer.size);
        if (serial % 64 == 0)
            sim_run(sim, BORA_US(20));
    }
    MUST(probe_write(pair.writer, 0, 0, 0));
    MUST(bora_reader_wait(pair.reader, BORA_MS(1)));
    cr_assert_eq(discovery_of(a)->proxy_participant_count, BORA_MAX_PROXY_PARTICIPANTS);
    cr_assert_eq(sim_counter(a, "discovery.over_limit"), 10);
}

SCENARIO(strangers, discovery_data_may_come_in_fragments_in_any_order)
{
    static char user_data[BORA_MAX_USER_DATA], name[BORA_MAX_NAME + 1];
    memset(user_data, 'u', sizeof user_data);
    memset(name, 'p', BORA_MAX_NAME);
    sim->faults.jitter = 200 * BORA_MICROSECOND;
    struct sim_host *narrow = sim_add_host(sim, &(struct sim_host_options){.max_datagram = 548});
    bora_participant *wordy;
    MUST(bora_participant_create(
        narrow->engine, 0,
        &(bora_participant_options){.user_data = user_data, .user_data_size = sizeof user_data},
        &wordy));
    bora_qos qos = RELIABLE;
    qos.partitions =
        (const char *const[]){name, name + 1, name + 2, name + 3, name + 4, name + 5, NULL};
    bora_writer *writer = probe_writer(wordy, "t", qos);
    probe_reader(a->participant, "t", qos);
    MUST(bora_writer_wait_matched(writer, 1, BORA_MS(100)));
}

SCENARIO(strangers, an_unfinished_announcement_that_gives_way_to_another_is_counted)
{
    for (uint32_t serial = 0; serial < BORA_LENGTH(sim_local(a)->spdp.partial) + 3; serial++) {
        struct bora_prefix sender = forge_participant(serial).prefix;
        struct forged half = forge_message(
            &sender, &(struct bora_submessage){.kind = BORA_DATA_FRAG,
                                               .writer = BORA_ENTITY_SPDP_WRITER,
                                               .data = {.sequence = 1,
                                                        .payload = (const uint8_t[64]){0},
                                                        .size = 64,
                                                        .first_fragment = 1,
                                                        .fragment_size = 64,
                                                        .sample_size = 128}});
        sim_inject(a, FORGER_IP, METATRAFFIC_PORT, half.bytes, half.size);
    }
    sim_run(sim, BORA_MS(1));
    cr_assert_eq(sim_counter(a, "discovery.over_limit"), 3);
}

SCENARIO(strangers, writers_that_each_claim_a_huge_sample_share_one_budget)
{
    bora_reader *reader = probe_reader(b->participant, "t", BEST_EFFORT);
    for (int i = 0; i < 8; i++) {
        bora_writer *writer = probe_writer(a->participant, "t", BEST_EFFORT);
        MUST(bora_writer_wait_matched(writer, 1, BORA_MS(10)));
        struct forged claim =
            forge_message(&sim_local(a)->metatraffic.prefix,
                          &(struct bora_submessage){.kind = BORA_DATA_FRAG,
                                                    .writer = sim_writer(writer)->entity,
                                                    .data = {.sequence = 1,
                                                             .payload = (const uint8_t[1024]){0},
                                                             .size = 1024,
                                                             .first_fragment = 1,
                                                             .fragment_size = 1024,
                                                             .sample_size = 60 << 20}});
        sim_inject(b, a->port.ip, METATRAFFIC_PORT + 1, claim.bytes, claim.size);
        sim_run(sim, BORA_MS(1));
    }
    cr_assert_leq(sim_reader(reader)->held_bytes, 2 * BORA_MAX_SAMPLE_SIZE);
    cr_assert_eq(sim_counter(b, "reader.reorder_full"), 6);
}
