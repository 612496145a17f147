/* A Bora participant in a network namespace of the process's own, where peers can join it. Any
 * failure ends the process. */
#pragma once

#include <bora/bora.h>

BORA_BEGIN_DECLS

#define BORA_TEST_PATIENCE BORA_SECONDS(20)

struct bora_test_node {
    bora_engine *engine;
    bora_participant *participant;
};

/* Call it before there is any other thread. It changes the current directory. */
struct bora_test_node bora_test_node_open(void);
void bora_test_node_close(struct bora_test_node node);

/* Reliable and keep all, so that every sample arrives. */
bora_qos bora_test_qos(bora_representation representation);

/* Each on a topic of its own. The reader has instance events. */
bora_topic *bora_test_topic(struct bora_test_node node, const char *name, const bora_type *type);
bora_writer *bora_test_writer(struct bora_test_node node, const char *topic, const bora_type *type,
                              bora_qos qos);
bora_reader *bora_test_reader(struct bora_test_node node, const char *topic, const bora_type *type,
                              bora_qos qos);

/* These wait for one sample. */
bora_sample_info bora_test_take(bora_reader *reader, void *sample);
bora_loan bora_test_take_loan(bora_reader *reader);

/* Pauses between polls of a condition, and ends the process once `*polls`, from 0, is too many. */
void bora_test_poll(unsigned *polls, const char *what);

BORA_END_DECLS
