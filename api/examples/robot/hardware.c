/* The hardware layer: drives simulated wheels, and publishes their state at 500 Hz. */
#include "node.h"

#define HERTZ 500

static double choose_speed(bora_reader *command_reader, bool stopped)
{
    robot_Command command = {0};
    if (stopped) {
        node_report("halted: emergency stop");
        return 0;
    }
    /* This fails if the command is too old, if its controller has gone, or if none has come. */
    if (robot_Command_latest(command_reader, COMMAND_DEADLINE, &command, NULL) < 0) {
        node_report("halted: no command");
        return 0;
    }
    node_report("speed %.1f from controller %d", command.speed, command.controller);
    return command.speed;
}

int main(void)
{
    bora_engine *engine = node_open();
    bora_writer *sensor_writer = node_writer(&sensors, 0);
    bora_writer *joint_writer = node_writer(&joints, 0);
    bora_reader *command_reader = node_reader(&commands, NULL);
    bora_reader *stop_reader = node_reader(&emergency_stop, NULL);

    demo_msg_SensorData data = {.temperature = 21.5f};
    robot_EmergencyStop stop = {.pressed = true}; /* until it is known not to be */
    double position = 0;
    for (; node_cycle(HERTZ); data.header.frame_id++) {
        check(robot_EmergencyStop_take(stop_reader, &stop, NULL, 1));
        double speed = choose_speed(command_reader, stop.pressed);
        position += speed / HERTZ;

        data.header.timestamp = bora_engine_now(engine);
        data.status = stop.pressed;
        check(demo_msg_SensorData_write(sensor_writer, &data));
        for (uint32_t id = 0; id < WHEELS; id++)
            check(robot_Joint_write(joint_writer, &(robot_Joint){id, position, speed}));
    }
    bora_engine_close(engine);
    return 0;
}
