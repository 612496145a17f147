#include "tests/interop/shapes/shapes.h"

#define CAPACITY (4 * BORA_MAX_COHERENT_SET)
#define STATUSES                                                   \
    (BORA_SUBSCRIPTION_MATCHED | BORA_REQUESTED_INCOMPATIBLE_QOS | \
     BORA_REQUESTED_DEADLINE_MISSED | BORA_LIVELINESS_CHANGED)

static bora_reader *create_reader(const struct options *options, bora_subscriber *subscriber,
                                  bora_topic *topic)
{
    bora_reader_options settings = {
        .qos = options->qos, .instance_events = true, .subscriber = subscriber};
    settings.qos.minimum_separation = BORA_MS(options->time_filter);
    const char *filter = options->color ? "color = %0" : options->filter;
    bora_reader *reader;
    check(bora_reader_create(topic, &settings, &reader));
    if (bora_reader_set_filter(reader, filter, (const char *[]){options->color, NULL}) < 0)
        give_up("failed to create content filtered topic");
    say("Create reader for topic: %s%s", bora_topic_name(topic), filter ? "_filtered" : "");
    return reader;
}

static void say_entry(const bora_topic *topic, const bora_loan *entry, ShapeType *shape)
{
    check(ShapeType_from_loan(entry, shape));
    if (entry->info.kind == BORA_SAMPLE_DATA)
        say_sample(topic, shape);
    if (entry->info.instance_state != BORA_ALIVE)
        say("%-10s %-10s NOT_ALIVE_%s_INSTANCE_STATE", bora_topic_name(topic), shape->color,
            entry->info.instance_state == BORA_NOT_ALIVE_DISPOSED ? "DISPOSED" : "NO_WRITERS");
}

/* With ordered access of GROUP scope each call gives one sample, so a take goes on until nothing is
 * left. */
static void fetch(const struct options *options, const bora_topic *topic, bora_reader *reader,
                  ShapeType *shape)
{
    static bora_loan entries[CAPACITY];
    bora_selector selector = {.next_instance = !options->all_at_once};
    bool takes_one = options->group.qos.ordered_access &&
                     options->group.qos.access_scope == BORA_GROUP_SCOPE && !options->read;
    size_t count;
    do {
        count = (size_t)check((options->read ? bora_read_loans_where : bora_take_loans_where)(
            reader, &selector, entries, CAPACITY));
        for (size_t i = 0; i < count; i++)
            say_entry(topic, &entries[i], shape);
        if (selector.next_instance && !takes_one)
            selector.instance = entries[0].info.instance;
        bora_return_loans(reader, entries, count);
    } while (count && (selector.next_instance || takes_one));
}

void subscribe(const struct options *options, bora_participant *participant, bora_topic **topics)
{
    bora_subscriber *subscriber;
    check(bora_subscriber_create(participant, &options->group, &subscriber));
    bora_reader *readers[MAX_TOPICS];
    const long count = options->topics;
    for (long i = 0; i < count; i++)
        readers[i] = create_reader(options, subscriber, topics[i]);
    for (long i = 0; i < count; i++) {
        check(bora_enable(BORA_ENTITY(readers[i])));
        session_watch(BORA_ENTITY(readers[i]), STATUSES);
    }

    ShapeType shape = {0};
    for (long round = 0; session_has_round(round); round++) {
        if (options->group.qos.coherent_access)
            say("Reading coherent sets, iteration %ld", round);
        if (options->group.qos.ordered_access)
            say("Reading with ordered access, iteration %ld", round);
        check(bora_subscriber_begin_access(subscriber));
        for (long i = 0; i < count; i++)
            fetch(options, topics[i], readers[i], &shape);
        check(bora_subscriber_end_access(subscriber));
        session_pause(options->read_period);
    }
    ShapeType_free(&shape);
}
