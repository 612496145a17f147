/* Publishes 40 frames at 20 Hz, once there is a reader. */
#include <bora/bora.h>

#include <err.h>
#include <unistd.h>

#include "demo.h"

int main(void)
{
    bora_engine *engine;
    bora_participant *node;
    bora_topic *topic;
    bora_writer *writer;
    if (bora_engine_open(NULL, &engine) < 0 ||
        bora_participant_create(engine, 0, NULL, &node) < 0 ||
        bora_topic_create(node, "Demo/SensorData", &demo_msg_SensorData_type, NULL, &topic) < 0 ||
        bora_writer_create(topic, NULL, &writer) < 0 ||
        bora_writer_wait_matched(writer, 1, BORA_SECONDS(30)) < 0)
        errx(1, "%s", bora_last_error());

    for (int frame = 0; frame < 40; frame++) {
        demo_msg_SensorData data = {.header.frame_id = frame, .temperature = 21.5f};
        if (demo_msg_SensorData_write(writer, &data) < 0)
            errx(1, "%s", bora_last_error());
        usleep(50000);
    }
    bora_engine_close(engine);
    return 0;
}
