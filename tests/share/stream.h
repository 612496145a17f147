/* What the robot's programs have in common. A hub sends its state, 2,088 bytes at 500 Hz, best
 * effort. Each node sends it reliable commands, with the node's number as the key. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define STATE_TOPIC "State"
#define COMMAND_TOPIC "Command"
#define STATE_BAGGAGE (2088 - 12)

/* Blocks SIGINT, so it comes before any thread is started. */
void stream_start(void);

/* Sleeps until the next period of 2 ms. False after SIGINT. */
bool stream_tick(void);

void stream_fill(uint8_t baggage[static STATE_BAGGAGE], uint32_t seq);

/* Prints "run" for each 250 states in a row, and ends the program if one is damaged or repeated. */
void stream_check(const uint8_t *baggage, uint32_t length, uint32_t seq);
