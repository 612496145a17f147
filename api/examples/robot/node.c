#include "node.h"

#include <err.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

/* State is replaced within milliseconds, so a lost sample is not worth repairing. */
const struct channel sensors = {
    "Demo/SensorData", &demo_msg_SensorData_type, {.reliability = BORA_BEST_EFFORT}};
const struct channel joints = {
    "Robot/Joints", &robot_Joint_type, {.reliability = BORA_BEST_EFFORT}};

const struct channel stick = {"Robot/Stick",
                              &robot_Stick_type,
                              {.reliability = BORA_BEST_EFFORT, .deadline = STICK_DEADLINE}};

/* Readers follow the strongest controller that keeps the deadline. */
const struct channel commands = {
    "Robot/Command",
    &robot_Command_type,
    {.reliability = BORA_BEST_EFFORT, .ownership = BORA_EXCLUSIVE, .deadline = COMMAND_DEADLINE}};

/* An event is sent once, so it must arrive, even at a program that starts later. */
const struct channel emergency_stop = {
    "Robot/EmergencyStop",
    &robot_EmergencyStop_type,
    {.reliability = BORA_RELIABLE, .durability = BORA_TRANSIENT_LOCAL}};

static bora_engine *engine;
static bora_participant *participant;
static volatile sig_atomic_t interrupted;

int check(int result)
{
    if (result < 0)
        errx(1, "%s", bora_last_error());
    return result;
}

static void interrupt(int number)
{
    interrupted = number;
}

bora_engine *node_open(void)
{
    setlinebuf(stdout);
    signal(SIGINT, interrupt);
    signal(SIGTERM, interrupt);
    check(bora_engine_open(NULL, &engine));
    check(bora_participant_create(engine, 0, NULL, &participant));
    return engine;
}

static bora_topic *topic_of(const struct channel *channel)
{
    bora_topic *topic;
    check(bora_topic_create(participant, channel->topic, channel->type, NULL, &topic));
    return topic;
}

bora_writer *node_writer(const struct channel *channel, int32_t strength)
{
    bora_writer_options options = {.qos = channel->qos};
    options.qos.ownership_strength = strength;
    bora_writer *writer;
    check(bora_writer_create(topic_of(channel), &options, &writer));
    return writer;
}

bora_reader *node_reader(const struct channel *channel, const bora_listener *listener)
{
    bora_reader_options options = {.qos = channel->qos};
    if (listener)
        options.listener = *listener;
    bora_reader *reader;
    check(bora_reader_create(topic_of(channel), &options, &reader));
    return reader;
}

bool node_is_running(void)
{
    return !interrupted;
}

/* Cycles lie on a grid, so they do not drift, and one that is missed is skipped. */
bool node_cycle(unsigned hertz)
{
    bora_duration period = BORA_SECONDS(1) / hertz;
    int64_t next = (bora_engine_now(engine) / period + 1) * period;
    struct timespec until = {next / BORA_SECONDS(1), next % BORA_SECONDS(1)};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
    return node_is_running();
}

void node_report(const char *format, ...)
{
    static char last[80];
    char line[sizeof last];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (strcmp(line, last) != 0)
        puts(memcpy(last, line, sizeof last));
}
