/* Prints frames until none has come for three seconds. */
#include <bora/bora.h>

#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include "demo.h"

int main(void)
{
    bora_engine *engine;
    bora_participant *node;
    bora_topic *topic;
    bora_reader *reader;
    if (bora_engine_open(NULL, &engine) < 0 ||
        bora_participant_create(engine, 0, NULL, &node) < 0 ||
        bora_topic_create(node, "Demo/SensorData", &demo_msg_SensorData_type, NULL, &topic) < 0 ||
        bora_reader_create(topic, NULL, &reader) < 0 ||
        bora_reader_wait_matched(reader, 1, BORA_SECONDS(30)) < 0)
        errx(1, "%s", bora_last_error());

    demo_msg_SensorData data = {0};
    while (bora_reader_wait(reader, BORA_SECONDS(3)) == 0)
        if (demo_msg_SensorData_take(reader, &data, NULL, 1) == 1)
            printf("frame %" PRId64 ": %.1f degrees\n", data.header.frame_id, data.temperature);
    bora_engine_close(engine);
    return 0;
}
