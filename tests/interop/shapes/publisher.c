#include "tests/interop/shapes/shapes.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define WIDTH 240
#define HEIGHT 270
#define STATUSES                                                                               \
    (BORA_PUBLICATION_MATCHED | BORA_OFFERED_INCOMPATIBLE_QOS | BORA_OFFERED_DEADLINE_MISSED | \
     BORA_LIVELINESS_LOST)

struct publisher {
    const struct options *options;
    const char *color;
    bora_topic **topics;
    bora_publisher *handle;
    bora_writer *writers[MAX_TOPICS];
    ShapeType shape;
};

static void create_writers(struct publisher *publisher)
{
    const struct options *options = publisher->options;
    bora_writer_options settings = {.qos = options->qos,
                                    .publisher = publisher->handle,
                                    .fragment_size = (uint32_t)options->fragment_size};
    settings.qos.ownership_strength = options->strength < 0 ? 0 : (int32_t)options->strength;
    settings.qos.lifespan = BORA_MS(options->lifespan);
    settings.qos.no_autodispose = options->final_state == 'u';
    for (long i = 0; i < options->topics; i++) {
        say("Create writer for topic: %s color: %s", bora_topic_name(publisher->topics[i]),
            publisher->color);
        check(bora_writer_create(publisher->topics[i], &settings, &publisher->writers[i]));
        check(bora_enable(BORA_ENTITY(publisher->writers[i])));
        session_watch(BORA_ENTITY(publisher->writers[i]), STATUSES);
    }
}

static int32_t random_speed(void)
{
    return (int32_t)(1 + arc4random_uniform(5)) * (arc4random_uniform(2) ? 1 : -1);
}

static void move(int32_t *position, int32_t *speed, int32_t edge)
{
    if (*position + *speed < 0 || *position + *speed > edge)
        *speed = -*speed;
    *position += *speed;
}

/* A keep-all writer that is full is tried until it has room, since a gap would look like loss. */
static bool must_retry(int result)
{
    if (result == -ETIMEDOUT || result == -ENOBUFS) {
        session_pause(1);
        return session_has_round(0);
    }
    check(result);
    return false;
}

static void for_each_instance(struct publisher *publisher, bool print,
                              int (*call)(bora_writer *writer, const void *sample))
{
    ShapeType *shape = &publisher->shape;
    for (long topic = 0; topic < publisher->options->topics; topic++) {
        for (long instance = 0; instance < publisher->options->instances; instance++) {
            number_name(shape->color, sizeof shape->color, publisher->color, instance);
            while (must_retry(call(publisher->writers[topic], shape))) {
            }
            if (print)
                say_sample(publisher->topics[topic], shape);
        }
    }
}

static void bracket(struct publisher *publisher, int (*call)(bora_publisher *handle),
                    const char *line)
{
    while (publisher->options->group.qos.coherent_access && must_retry(call(publisher->handle))) {
    }
    say("%s Coherent Set", line);
}

static void run(struct publisher *publisher)
{
    const struct options *options = publisher->options;
    ShapeType *shape = &publisher->shape;
    shape->x = (int32_t)arc4random_uniform(WIDTH + 1);
    shape->y = (int32_t)arc4random_uniform(HEIGHT + 1);
    int32_t x_speed = random_speed(), y_speed = random_speed();
    long modulo = options->size_modulo ? options->size_modulo : INT32_MAX;
    long set = options->rounds_per_set;
    for (long round = 0; session_has_round(round); round++) {
        move(&shape->x, &x_speed, WIDTH);
        move(&shape->y, &y_speed, HEIGHT);
        shape->shapesize = (int32_t)(options->size ? options->size : round % modulo + 1);
        if (set && round % set == 0)
            bracket(publisher, bora_publisher_begin_coherent, "Started");
        for_each_instance(publisher, options->print_writes, bora_write);
        if (set && round % set == set - 1)
            bracket(publisher, bora_publisher_end_coherent, "Finished");
        session_pause(options->write_period);
    }
}

/* Closing the engine deletes the writers, and each then waits a second for acknowledgements. */
void publish(const struct options *options, bora_participant *participant, bora_topic **topics)
{
    struct publisher publisher = {options, options->color ? options->color : "BLUE", topics};
    check(bora_publisher_create(participant, &options->group, &publisher.handle));
    create_writers(&publisher);
    uint8_t *padding = malloc((size_t)options->padding + 1);
    if (!padding)
        give_up("out of memory");
    publisher.shape.additional_payload_size._buffer =
        memset(padding, 255, (size_t)options->padding);
    publisher.shape.additional_payload_size._length = (uint32_t)options->padding;
    run(&publisher);
    if (options->final_state && publisher.shape.shapesize)
        for_each_instance(&publisher, false,
                          options->final_state == 'u' ? bora_unregister : bora_dispose);
    free(padding);
}
