/* The controller: turns the stick into commands at 40 Hz, and brakes without it.
 * Usage: robot-controller [STRENGTH]. Of several, the hardware obeys the strongest. */
#include "node.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define HERTZ 40
#define SENSOR_AGE BORA_MS(100)

/* Runs on Bora's dispatcher thread. A deadline covers only live instances, so a writer that is
 * known to have gone shows as a change of liveliness instead. */
static void on_stick(const bora_status *status, void *context)
{
    (void)context;
    if (status->kind == BORA_REQUESTED_DEADLINE_MISSED)
        puts("the remote control has missed its deadline");
    else if (status->kind == BORA_LIVELINESS_CHANGED && status->current == 0)
        puts("the remote control has gone");
}

static double choose_speed(bora_reader *sensor_reader, bora_reader *stick_reader)
{
    demo_msg_SensorData data = {0};
    robot_Stick wish = {0};
    if (demo_msg_SensorData_latest(sensor_reader, SENSOR_AGE, &data, NULL) < 0) {
        node_report("braking: no sensor data");
        return 0;
    }
    if (robot_Stick_latest(stick_reader, STICK_DEADLINE, &wish, NULL) < 0) {
        node_report("braking: no stick");
        return 0;
    }
    node_report("driving");
    return data.temperature < 80 ? wish.speed : wish.speed / 2;
}

int main(int argc, char **argv)
{
    bora_engine *engine = node_open();
    bora_listener listener = {BORA_REQUESTED_DEADLINE_MISSED | BORA_LIVELINESS_CHANGED, on_stick};
    bora_reader *stick_reader = node_reader(&stick, &listener);
    bora_reader *sensor_reader = node_reader(&sensors, NULL);
    bora_writer *command_writer = node_writer(&commands, argc > 1 ? atoi(argv[1]) : 0);

    robot_Command command = {.controller = getpid()};
    while (node_cycle(HERTZ)) {
        command.speed = choose_speed(sensor_reader, stick_reader);
        check(robot_Command_write(command_writer, &command));
    }
    bora_engine_close(engine);
    return 0;
}
