#include "tests/types/support/node.h"

#include <unistd.h>

#include "tests/types/support/require.h"
#include "tests/unit/pmd/sandbox.h"

#define MUST(call) BORA_REQUIRE((call) >= 0, bora_last_error())

struct bora_test_node bora_test_node_open(void)
{
    sandbox_prepare();
    sandbox_enter();
    /* With Ethernet's MTU, larger samples are fragmented as they would be on a wire. */
    sandbox_run("ip link set lo multicast on mtu 1500; ip route add 224.0.0.0/4 dev lo");
    struct bora_test_node node;
    MUST(bora_engine_open(&(bora_engine_options){.port = "udp:lo"}, &node.engine));
    MUST(bora_participant_create(node.engine, 0, NULL, &node.participant));
    return node;
}

void bora_test_node_close(struct bora_test_node node)
{
    MUST(bora_engine_close(node.engine));
    sandbox_leave();
}

bora_qos bora_test_qos(bora_representation representation)
{
    return (bora_qos){
        .reliability = BORA_RELIABLE,
        .history = BORA_KEEP_ALL,
        .max_blocking_time = BORA_TEST_PATIENCE,
        .representation = representation,
    };
}

bora_topic *bora_test_topic(struct bora_test_node node, const char *name, const bora_type *type)
{
    bora_topic *topic;
    MUST(bora_topic_create(node.participant, name, type, NULL, &topic));
    return topic;
}

bora_writer *bora_test_writer(struct bora_test_node node, const char *topic, const bora_type *type,
                              bora_qos qos)
{
    bora_writer *writer;
    MUST(bora_writer_create(bora_test_topic(node, topic, type), &(bora_writer_options){.qos = qos},
                            &writer));
    return writer;
}

bora_reader *bora_test_reader(struct bora_test_node node, const char *topic, const bora_type *type,
                              bora_qos qos)
{
    bora_reader_options options = {.qos = qos, .instance_events = true};
    bora_reader *reader;
    MUST(bora_reader_create(bora_test_topic(node, topic, type), &options, &reader));
    return reader;
}

bora_sample_info bora_test_take(bora_reader *reader, void *sample)
{
    bora_sample_info info;
    BORA_REQUIRE(bora_reader_wait(reader, BORA_TEST_PATIENCE) == 0, bora_reader_type(reader)->name);
    BORA_REQUIRE(bora_take(reader, sample, &info, 1) == 1, bora_last_error());
    return info;
}

bora_loan bora_test_take_loan(bora_reader *reader)
{
    bora_loan loan;
    BORA_REQUIRE(bora_reader_wait(reader, BORA_TEST_PATIENCE) == 0, bora_reader_type(reader)->name);
    BORA_REQUIRE(bora_take_loans(reader, &loan, 1) == 1, bora_last_error());
    return loan;
}

void bora_test_poll(unsigned *polls, const char *what)
{
    BORA_REQUIRE(++*polls < BORA_TEST_PATIENCE / BORA_MS(1), what);
    usleep(1000);
}
