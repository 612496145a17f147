/* bora-shapes, the program through which DDS vendors test each other. A driver reads its output, so
 * the lines are exact. All of them come from the main thread. */
#pragma once

#include <bora/bora.h>

#include "shape.h"

#define MAX_TOPICS 256

enum {
    BAD_OPTIONS = 1,
    SETUP_FAILED,
    RUN_FAILED
};

/* Times are in milliseconds. */
struct options {
    bool publisher;
    bool subscriber;
    const char *topic;
    const char *color;
    const char *filter;
    const char *partitions[2];
    bora_qos qos; /* what writers and readers have in common */
    bora_group_options group;
    long domain;
    long strength;
    long size;
    long size_modulo;
    long write_period;
    long read_period;
    long time_filter;
    long lifespan;
    long iterations;
    long instances;
    long topics;
    long rounds_per_set;
    long padding;
    long fragment_size;
    long announcement_period;
    char final_state;
    bool print_writes;
    bool read;
    bool all_at_once;
    bool verbose;
};

/* Ends the program on a bad option, or after the usage. */
void parse_options(int argc, char **argv, struct options *options);

/* Joins the domain and makes the topics. */
bora_participant *session_open(const struct options *options, bora_topic **topics);
void session_close(void);

/* Has its statuses printed, from the next pause on. */
void session_watch(bora_entity *entity, uint32_t statuses);

/* Waits that long, printing statuses as they change. */
void session_pause(long milliseconds);

/* False after SIGINT, or if `round`, from 0, is past the last. */
bool session_has_round(long round);

/* Ends the program if a Bora call has failed, and otherwise returns its result. */
int check(int result);
_Noreturn void give_up(const char *reason);

/* Prints one line in one piece. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
void say_sample(const bora_topic *topic, const ShapeType *shape);

/* `base` for index 0, and then with the index appended. */
void number_name(char *name, size_t size, const char *base, long index);

void publish(const struct options *options, bora_participant *participant, bora_topic **topics);
void subscribe(const struct options *options, bora_participant *participant, bora_topic **topics);
