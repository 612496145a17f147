/* What the tests are written in. Each test is run with writers on `sender` and readers on
 * `receiver`. */
#pragma once

#include <dds/dds.h>

#include "tests/policies/stack.h"
#include "tests/types/support/node.h"
#include "tests/types/support/require.h"

extern const struct stack *sender, *receiver;
extern char place[]; /* the test and its direction */
extern struct bora_test_node bora_node;
extern bora_publisher *bora_node_publisher; /* that its new endpoints go into; or NULL */
extern bora_subscriber *bora_node_subscriber;
extern dds_entity_t cyclone_participant;

#define EXPECT(condition) BORA_REQUIRE(condition, place)
#define AWAIT(condition)                    \
    for (unsigned polls = 0; !(condition);) \
    bora_test_poll(&polls, describe(#condition))

/* The text, after the place. */
const char *describe(const char *text);

/* Reliable and keep all, and more. */
#define LOSSLESS(...) \
    ((bora_qos){.reliability = BORA_RELIABLE, .history = BORA_KEEP_ALL, __VA_ARGS__})

/* Endpoints are made on the last of these, and last until the test ends unless they are closed. */
void new_topic(enum form form);
struct end *open_end(const struct stack *stack, bool is_writer, bora_qos qos);
void close_end(struct end *end);
void close_all(void);

struct pair {
    struct end *writer;
    struct end *reader;
};

/* On a new topic of shapes, once they have met. */
struct pair open_pair(bora_qos offered, bora_qos requested);

/* Waits until the reader has that many writers, and will get what this one writes next. */
void meet(struct end *writer, struct end *reader, int writers);

/* Waits until each stack has seen all the endpoints, and changes to them, of the other. */
void settle(void);

struct tally tally(struct end *end);
void act(struct end *writer, enum action action, int key);
void write_at(struct end *writer, int key, int value, bora_timestamp time);

/* Entries are words: "1=5" is key 1 with value 5, "1D" disposes it, and "1U" unregisters it or
 * leaves it with no writers. Playing ends with FLUSH. */
void play(struct end *writer, const char *words);

/* Takes until as many have come, and all that is there then. They are compared in order of key. */
void expect(struct end *reader, const char *words);
void expect_in_order(struct end *reader, const char *words);

void cut_link(void);
void mend_link(void);
void pause_for(bora_duration time);

void test_matching(void);
void test_rematching(void);
void test_announcements(void);
void test_participant_data(void);
void test_groups(void);
void test_finding(void);
void test_ignoring(void);
void test_reliability(void);
void test_history(void);
void test_resource_limits(void);
void test_durability(void);
void test_ownership(void);
void test_destination_order(void);
void test_presentation(void);
void test_group(void);
void test_keys(void);
void test_mixed_readers(void);
void test_writer_lifecycle(void);
void test_deadline(void);
void test_manual_liveliness(void);
void test_automatic_liveliness(void);
void test_lifespan(void);
void test_time_filter(void);
void test_age(void);
void test_queries(void);
void test_requests(void);
