/* The remote control: publishes its stick at 50 Hz. It reads keys from standard input:
 * 0 to 9 set the speed, ! presses the emergency stop, and r releases it. */
#include "node.h"

#include <ctype.h>
#include <poll.h>
#include <unistd.h>

#define HERTZ 50

/* 0 if none is waiting. */
static unsigned char next_key(void)
{
    unsigned char key;
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    return poll(&input, 1, 0) == 1 && read(STDIN_FILENO, &key, 1) == 1 ? key : 0;
}

int main(void)
{
    bora_engine *engine = node_open();
    bora_writer *stick_writer = node_writer(&stick, 0);
    bora_writer *stop_writer = node_writer(&emergency_stop, 0);

    robot_Stick wish = {0};
    while (node_cycle(HERTZ)) {
        unsigned char key = next_key();
        if (isdigit(key))
            wish.speed = key - '0';
        else if (key == '!' || key == 'r')
            check(robot_EmergencyStop_write(stop_writer, &(robot_EmergencyStop){key == '!'}));
        check(robot_Stick_write(stick_writer, &wish));
    }
    bora_engine_close(engine);
    return 0;
}
