/* Bora, with a waitset. */
#include "bench/echo/side.h"
#include "echo.h"

#include <bora/bora.h>
#include <err.h>
#include <errno.h>
#include <stdlib.h>

static bora_engine *engine;
static bora_writer *writer;
static bora_reader *reader;
static bora_waitset *waitset;

static int check(int result)
{
    if (result < 0 && result != -ETIMEDOUT)
        errx(EXIT_FAILURE, "%s", bora_last_error());
    return result;
}

void side_open(const char *read_topic, const char *write_topic)
{
    bora_participant *participant;
    bora_topic *in, *out;
    bora_qos qos = {.reliability = BORA_RELIABLE};
    check(bora_engine_open(NULL, &engine));
    check(bora_participant_create(engine, 0, NULL, &participant));
    check(bora_topic_create(participant, read_topic, &Echo_type, NULL, &in));
    check(bora_topic_create(participant, write_topic, &Echo_type, NULL, &out));
    check(bora_writer_create(out, &(bora_writer_options){.qos = qos}, &writer));
    check(bora_reader_create(in, &(bora_reader_options){.qos = qos}, &reader));
    check(bora_waitset_create(engine, NULL, &waitset));
    check(bora_waitset_attach(waitset, &(bora_condition){.entity = BORA_ENTITY(reader),
                                                         .statuses = BORA_DATA_AVAILABLE}));
}

void side_write(int64_t sent)
{
    check(Echo_write(writer, &(Echo){.sent = sent}));
}

void side_wait(int64_t timeout)
{
    Echo sample = {0};
    bora_sample_info info = {0};
    if (check(bora_waitset_wait(waitset, NULL, 0, timeout)) > 0 &&
        check(Echo_take(reader, &sample, &info, 1)) && info.kind == BORA_SAMPLE_DATA)
        side_heard(sample.sent);
}

void side_close(void)
{
    check(bora_engine_close(engine));
}
