/* Tests the QoS policies between Bora and a peer, in both directions.
 * Usage: policies cyclone|fastdds [TEST]... */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/policies/capture.h"
#include "tests/policies/harness.h"
#include "tests/unit/pmd/sandbox.h"

#define SECONDS_PER_TEST 90

enum {
    OUTWARD = 1,
    INWARD = 2,
    BOTH_WAYS = 3
};

static const struct test {
    const char *name;
    void (*run)(void);
    int with_cyclone;
    int with_fastdds;
} tests[] = {{"matching", test_matching, BOTH_WAYS},
             {"rematching", test_rematching, BOTH_WAYS},
             {"announcements", test_announcements, BOTH_WAYS},
             {"participant_data", test_participant_data, BOTH_WAYS},
             {"groups", test_groups, OUTWARD, OUTWARD},
             {"finding", test_finding, INWARD},
             {"ignoring", test_ignoring, INWARD, INWARD},
             {"reliability", test_reliability, BOTH_WAYS},
             {"history", test_history, BOTH_WAYS},
             {"resource_limits", test_resource_limits, BOTH_WAYS},
             {"durability", test_durability, BOTH_WAYS},
             {"ownership", test_ownership, BOTH_WAYS},
             {"destination_order", test_destination_order, BOTH_WAYS},
             {"presentation", test_presentation, BOTH_WAYS, OUTWARD},
             {"group", test_group, BOTH_WAYS, OUTWARD},
             {"keys", test_keys, BOTH_WAYS, BOTH_WAYS},
             {"mixed_readers", test_mixed_readers, 0, OUTWARD},
             {"writer_lifecycle", test_writer_lifecycle, BOTH_WAYS, BOTH_WAYS},
             {"deadline", test_deadline, BOTH_WAYS},
             {"manual_liveliness", test_manual_liveliness, BOTH_WAYS, BOTH_WAYS},
             {"automatic_liveliness", test_automatic_liveliness, BOTH_WAYS, BOTH_WAYS},
             {"lifespan", test_lifespan, BOTH_WAYS},
             {"age", test_age, INWARD, INWARD},
             {"queries", test_queries, INWARD, INWARD},
             {"requests", test_requests, 0, BOTH_WAYS},
             {"time_filter", test_time_filter, BOTH_WAYS}};

static const char *const traffic[] = {
    "rtps.param.id == 0x0056", /* a coherent set */
    "rtps.param.group_guid",
    "rtps.param.group_coherent_set",
    "rtps.param.id == 0x0064 && rtps.param.id == 0x0065", /* PID_GROUP_SEQ_NUM and the writer set */
    "rtps.sm.id == 0x07 && rtps.sm.octetsToNextHeader == 60", /* a heartbeat of a group */
    "rtps.sm.id == 0x08 && rtps.sm.octetsToNextHeader == 44", /* and a GAP */
    "rtps.param.id == 0x0052",                                /* a group GUID */
    "rtps.param.status_info == 3",
    "rtps.flag.liveliness == 1",
    "rtps.sm.wrEntityId == 0x000200c2", /* participant messages */
    NULL};

static void run(const struct test *test, const struct stack *writing, const struct stack *reading)
{
    sender = writing;
    receiver = reading;
    sprintf(place, "%s, from %s to %s", test->name, sender->name, receiver->name);
    alarm(SECONDS_PER_TEST);
    dds_time_t began = dds_time();
    test->run();
    close_all();
    printf("%s: %.1f s\n", place, (double)(dds_time() - began) / BORA_SECONDS(1));
}

static bool is_chosen(const struct test *test, char **names)
{
    bool chosen = !*names;
    for (; *names; names++)
        chosen |= strcmp(*names, test->name) == 0;
    return chosen;
}

int main(int argc, char **argv)
{
    BORA_REQUIRE(argc >= 2, "usage: policies cyclone|fastdds [TEST]...");
    setlinebuf(stdout);
    const struct stack *peer = strcmp(argv[1], "fastdds") == 0 ? &fastdds : &cyclone;
    bora.join(); /* in a sandbox, so it comes first */
    capture_start();
    peer->join();
    for (const struct test *test = tests; test < tests + sizeof tests / sizeof *tests; test++) {
        int directions = !is_chosen(test, argv + 2) ? 0
                         : peer == &cyclone         ? test->with_cyclone
                                                    : test->with_fastdds;
        if (directions & OUTWARD)
            run(test, &bora, peer);
        if (directions & INWARD)
            run(test, peer, &bora);
    }
    BORA_REQUIRE(sender, "no test ran");
    alarm(SECONDS_PER_TEST);
    peer->leave();
    bora.leave();
    capture_judge(argc == 2 ? traffic : (const char *[]){"rtps", NULL});
    sandbox_leave();
    return EXIT_SUCCESS;
}
