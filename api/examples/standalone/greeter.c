/* Sends itself one sample. It is both C and C++. */
#include <bora/bora.h>

#include <err.h>
#include <stdio.h>

#include "greeting.h"

int main(void)
{
    bora_engine *engine;
    bora_participant *node;
    bora_topic *topic;
    bora_reader *reader;
    bora_writer *writer;
    Greeting sent = {"Hello from Bora"}, received = {""};
    if (bora_engine_open(NULL, &engine) < 0 ||
        bora_participant_create(engine, 0, NULL, &node) < 0 ||
        bora_topic_create(node, "Greetings", &Greeting_type, NULL, &topic) < 0 ||
        bora_reader_create(topic, NULL, &reader) < 0 ||
        bora_writer_create(topic, NULL, &writer) < 0 || Greeting_write(writer, &sent) < 0 ||
        bora_reader_wait(reader, BORA_SECONDS(30)) < 0 ||
        Greeting_take(reader, &received, NULL, 1) < 0)
        errx(1, "%s", bora_last_error());
    puts(received.text);
    bora_engine_close(engine);
    return 0;
}
