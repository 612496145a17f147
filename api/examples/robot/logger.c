/* The logger: sleeps on a waitset, and prints what comes on every topic. */
#include "node.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

static void print_sensors(bora_reader *reader)
{
    demo_msg_SensorData data = {0};
    while (check(demo_msg_SensorData_take(reader, &data, NULL, 1)))
        printf("frame %" PRId64 ": %.1f degrees\n", data.header.frame_id, data.temperature);
}

static void print_joints(bora_reader *reader)
{
    robot_Joint wheels[WHEELS] = {0};
    int count = check(robot_Joint_take(reader, wheels, NULL, WHEELS));
    for (int i = 0; i < count; i++)
        printf("joint %u: at %.3f, speed %.1f\n", wheels[i].id, wheels[i].position,
               wheels[i].velocity);
}

static void print_stick(bora_reader *reader)
{
    robot_Stick wish = {0};
    while (check(robot_Stick_take(reader, &wish, NULL, 1)))
        printf("stick: %.1f\n", wish.speed);
}

static void print_commands(bora_reader *reader)
{
    robot_Command command = {0};
    while (check(robot_Command_take(reader, &command, NULL, 1)))
        printf("command: %.1f from %d\n", command.speed, command.controller);
}

static void print_stops(bora_reader *reader)
{
    robot_EmergencyStop stop = {0};
    while (check(robot_EmergencyStop_take(reader, &stop, NULL, 1)))
        printf("emergency stop: %s\n", stop.pressed ? "pressed" : "released");
}

static struct source {
    const struct channel *channel;
    void (*print)(bora_reader *reader);
    bora_reader *reader;
} sources[] = {{&sensors, print_sensors},
               {&joints, print_joints},
               {&stick, print_stick},
               {&commands, print_commands},
               {&emergency_stop, print_stops}};

#define SOURCES (sizeof sources / sizeof *sources)

int main(void)
{
    bora_engine *engine = node_open();
    bora_waitset *waitset;
    check(bora_waitset_create(engine, NULL, &waitset));
    for (struct source *source = sources; source < sources + SOURCES; source++) {
        source->reader = node_reader(source->channel, NULL);
        bora_condition unread = {
            .entity = BORA_ENTITY(source->reader), .states = BORA_NOT_READ, .context = source};
        check(bora_waitset_attach(waitset, &unread));
    }

    while (node_is_running()) {
        bora_condition ready[SOURCES];
        int count = bora_waitset_wait(waitset, ready, SOURCES, BORA_MS(100));
        for (int i = 0; count != -ETIMEDOUT && i < check(count); i++) {
            const struct source *source = ready[i].context;
            source->print(source->reader);
        }
    }
    bora_engine_close(engine);
    return 0;
}
