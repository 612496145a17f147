/* On Cyclone DDS. `share-hub hub` writes the state and reads commands, and after SIGINT prints how
 * many each node sent; one that is missing ends it at once. `share-hub watch` reads the state. */
#include "keyed_seq.h"
#include "tests/share/stream.h"

#include <dds/dds.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NODES 16

static uint32_t commands[NODES];

static dds_return_t check(dds_return_t result)
{
    if (result < 0)
        errx(EXIT_FAILURE, "%s", dds_strretcode(result));
    return result;
}

static dds_entity_t create(dds_entity_t participant, const char *name,
                           dds_reliability_kind_t reliability, bool writes)
{
    dds_entity_t topic = check(dds_create_topic(participant, &KeyedSeq_desc, name, NULL, NULL));
    dds_qos_t *qos = dds_create_qos();
    dds_qset_reliability(qos, reliability, DDS_SECS(1));
    dds_qset_history(qos, DDS_HISTORY_KEEP_ALL, 1);
    dds_entity_t endpoint =
        check((writes ? dds_create_writer : dds_create_reader)(participant, topic, qos, NULL));
    dds_delete_qos(qos);
    return endpoint;
}

static void on_state(const KeyedSeq *state)
{
    stream_check(state->baggage._buffer, state->baggage._length, state->seq);
}

static void on_command(const KeyedSeq *command)
{
    if (command->keyval >= NODES || command->seq != commands[command->keyval]++)
        errx(EXIT_FAILURE, "command %u of node %u is out of turn", command->seq, command->keyval);
}

static void take(dds_entity_t reader, void (*use)(const KeyedSeq *sample))
{
    dds_sample_info_t info;
    for (void *loan = NULL; check(dds_take(reader, &loan, &info, 1, 1)); loan = NULL) {
        if (info.valid_data)
            use(loan);
        check(dds_return_loan(reader, &loan, 1));
    }
}

static void run_hub(dds_entity_t participant)
{
    static uint8_t baggage[STATE_BAGGAGE];
    dds_entity_t writer = create(participant, STATE_TOPIC, DDS_RELIABILITY_BEST_EFFORT, true);
    dds_entity_t reader = create(participant, COMMAND_TOPIC, DDS_RELIABILITY_RELIABLE, false);
    KeyedSeq state = {.baggage = {STATE_BAGGAGE, STATE_BAGGAGE, baggage, false}};
    for (; stream_tick(); state.seq++) {
        stream_fill(baggage, state.seq);
        check(dds_write(writer, &state));
        take(reader, on_command);
    }
    take(reader, on_command);
    for (unsigned node = 0; node < NODES; node++)
        printf("node %u written %u\n", node, commands[node]);
}

int main(int argc, char **argv)
{
    stream_start();
    dds_entity_t participant = check(dds_create_participant(0, NULL, NULL));
    if (!strcmp(argv[argc - 1], "hub")) {
        run_hub(participant);
    } else {
        dds_entity_t reader = create(participant, STATE_TOPIC, DDS_RELIABILITY_BEST_EFFORT, false);
        while (stream_tick())
            take(reader, on_state);
    }
    return check(dds_delete(DDS_CYCLONEDDS_HANDLE));
}
