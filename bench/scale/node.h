/* One of many processes that share the same topics, made with some DDS implementation at its
 * default settings. Each implementation defines these calls, and nodes.c drives them from one
 * thread. A failure ends the program. */
#pragma once

#include <stdint.h>

#define NODE_TOPICS 20

void node_open(void);

/* Adds a reliable writer and a reliable reader of KeyedSeq. `topic` is below NODE_TOPICS. */
void node_add_topic(unsigned topic, const char *name);

/* The matches of that topic's writer and of its reader, added together. */
uint32_t node_matches(unsigned topic);
