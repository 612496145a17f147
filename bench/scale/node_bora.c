/* The node on Bora. */
#include "bench/common/check.h"
#include "bench/scale/node.h"
#include "keyed_seq.h"

static bora_participant *participant;
static bora_writer *writers[NODE_TOPICS];
static bora_reader *readers[NODE_TOPICS];

void node_open(void)
{
    bora_engine *engine;
    check(bora_engine_open(NULL, &engine));
    check(bora_participant_create(engine, 0, NULL, &participant));
}

void node_add_topic(unsigned topic, const char *name)
{
    bora_topic *created;
    bora_qos qos = {.reliability = BORA_RELIABLE};
    check(bora_topic_create(participant, name, &KeyedSeq_type, NULL, &created));
    check(bora_writer_create(created, &(bora_writer_options){.qos = qos}, &writers[topic]));
    check(bora_reader_create(created, &(bora_reader_options){.qos = qos}, &readers[topic]));
}

uint32_t node_matches(unsigned topic)
{
    return bora_writer_match_status(writers[topic]).matched +
           bora_reader_match_status(readers[topic]).matched;
}
