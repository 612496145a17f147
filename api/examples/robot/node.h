/* What the robot's four programs share: their topics, and a main loop. */
#pragma once

#include <bora/bora.h>

#include "demo.h"
#include "robot.h"

#define WHEELS 2
#define STICK_DEADLINE BORA_MS(100)
#define COMMAND_DEADLINE BORA_MS(100)

/* Writers and readers take their QoS from one place, so they always match. */
struct channel {
    const char *topic;
    const bora_type *type;
    bora_qos qos;
};

extern const struct channel sensors, joints, stick, commands, emergency_stop;

/* Ends the program if a Bora call has failed, and otherwise returns its result. */
int check(int result);

bora_engine *node_open(void);

bora_writer *node_writer(const struct channel *channel, int32_t strength);
bora_reader *node_reader(const struct channel *channel, const bora_listener *listener);

/* False after SIGINT or SIGTERM. */
bool node_is_running(void);

/* Sleeps until the next cycle, and then is node_is_running(). */
bool node_cycle(unsigned hertz);

/* Prints a line, unless it is the one that was printed last. */
void node_report(const char *format, ...) __attribute__((format(printf, 1, 2)));
