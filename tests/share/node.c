/* share-node NUMBER: on BORA_PORT, reads the state, and from its first match on writes commands at
 * 100 Hz. After SIGINT it waits for them to be acknowledged, and prints how many there were. */
#include "keyed_seq.h"
#include "tests/share/stream.h"

#include <bora/bora.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#define STATE_GROUP "239.255.7.7"
#define TICKS_PER_COMMAND 5

static int check(int result)
{
    if (result < 0)
        errx(EXIT_FAILURE, "%s", bora_last_error());
    return result;
}

int main(int argc, char **argv)
{
    bora_engine *engine;
    bora_participant *participant;
    bora_topic *states, *commands;
    bora_reader *reader;
    bora_writer *writer;
    stream_start();
    check(bora_engine_open(&(bora_engine_options){.log_level = BORA_LOG_INFO}, &engine));
    check(bora_participant_create(engine, 0, NULL, &participant));
    check(bora_topic_create(participant, STATE_TOPIC, &KeyedSeq_type,
                            &(bora_topic_options){.multicast_group = STATE_GROUP}, &states));
    check(bora_topic_create(participant, COMMAND_TOPIC, &KeyedSeq_type, NULL, &commands));
    bora_qos qos = {.reliability = BORA_BEST_EFFORT, .history = BORA_KEEP_ALL};
    check(bora_reader_create(states, &(bora_reader_options){.qos = qos}, &reader));
    qos.reliability = BORA_RELIABLE;
    qos.max_blocking_time = BORA_SECONDS(20);
    check(bora_writer_create(commands, &(bora_writer_options){.qos = qos}, &writer));
    puts("ready");

    KeyedSeq state = {0}, command = {.keyval = (uint32_t)strtoul(argv[argc - 1], NULL, 10)};
    for (unsigned tick = 0; stream_tick(); tick++) {
        for (bora_sample_info info; check(KeyedSeq_take(reader, &state, &info, 1));)
            stream_check(state.baggage._buffer, state.baggage._length, state.seq);
        if (tick % TICKS_PER_COMMAND == 0 &&
            (command.seq || bora_writer_match_status(writer).matched)) {
            check(KeyedSeq_write(writer, &command));
            command.seq++;
        }
    }
    check(bora_writer_wait_acknowledged(writer, BORA_SECONDS(20)));
    printf("written %u\n", command.seq);
    KeyedSeq_free(&state);
    return check(bora_engine_close(engine));
}
