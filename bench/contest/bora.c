/* Bora, with default settings. bora-perf is its tuned contestant. */
#include "bench/contest/side.h"
#include "keyed_seq.h"

#include <bora/bora.h>
#include <err.h>
#include <errno.h>
#include <stdlib.h>

#define LOANS 256

static bora_engine *engine;
static bora_participant *participant, *visitor;
static bora_waitset *waitset;
static struct endpoint {
    bora_writer *writer;
    bora_reader *reader;
    KeyedSeq sample;
} endpoints[SIDE_TOPICS], *waiting;

static int check(int result)
{
    if (result < 0 && result != -ETIMEDOUT)
        errx(EXIT_FAILURE, "%s", bora_last_error());
    return result;
}

void side_open(const char *tuning)
{
    if (tuning)
        errx(EXIT_FAILURE, "there is no tuning '%s'", tuning);
    check(bora_engine_open(NULL, &engine));
    check(bora_participant_create(engine, 0, NULL, &participant));
}

static bora_topic *make_topic(bora_participant *owner, const char *name)
{
    bora_topic *topic;
    check(bora_topic_create(owner, name, &KeyedSeq_type, NULL, &topic));
    return topic;
}

static bora_qos qos_of(enum side_topic topic)
{
    return (bora_qos){.reliability = BORA_RELIABLE,
                      .history = topic == SIDE_DATA ? BORA_KEEP_ALL : BORA_KEEP_LAST};
}

void side_add_writer(enum side_topic topic, uint32_t size)
{
    KeyedSeq *sample = &endpoints[topic].sample;
    sample->baggage._length = size - SIDE_FIXED_SIZE;
    sample->baggage._buffer = side_baggage(size);
    check(bora_writer_create(make_topic(participant, side_topic_names[topic]),
                             &(bora_writer_options){.qos = qos_of(topic)},
                             &endpoints[topic].writer));
}

static void take(bora_reader *reader, const struct endpoint *endpoint)
{
    bora_loan loans[LOANS];
    for (int count = LOANS; count == LOANS;) {
        count = check(bora_take_loans(reader, loans, LOANS));
        for (int i = 0; i < count; i++) {
            KeyedSeq_view view;
            check(KeyedSeq_view_open(&view, loans[i].payload, loans[i].size));
            side_heard((enum side_topic)(endpoint - endpoints), KeyedSeq_get_seq(&view),
                       SIDE_FIXED_SIZE + (uint32_t)KeyedSeq_get_baggage(&view).length);
        }
        bora_return_loans(reader, loans, (size_t)count);
    }
}

static void on_data(const bora_status *status, void *endpoint)
{
    take(status->reader, endpoint);
}

void side_add_reader(enum side_topic topic, bool waits)
{
    struct endpoint *endpoint = &endpoints[topic];
    bora_reader_options options = {.qos = qos_of(topic)};
    if (!waits)
        options.listener = (bora_listener){BORA_DATA_AVAILABLE, on_data, endpoint};
    check(bora_reader_create(make_topic(participant, side_topic_names[topic]), &options,
                             &endpoint->reader));
    if (!waits)
        return;
    waiting = endpoint;
    check(bora_waitset_create(engine, NULL, &waitset));
    check(bora_waitset_attach(waitset, &(bora_condition){.entity = BORA_ENTITY(endpoint->reader),
                                                         .statuses = BORA_DATA_AVAILABLE}));
}

bool side_is_matched(enum side_topic writer)
{
    return bora_writer_match_status(endpoints[writer].writer).matched;
}

bool side_write(enum side_topic topic, uint32_t seq)
{
    endpoints[topic].sample.seq = seq;
    return check(KeyedSeq_write(endpoints[topic].writer, &endpoints[topic].sample)) == 0;
}

void side_flush(enum side_topic topic)
{
    (void)topic; /* nothing is ever held back */
}

void side_wait(int64_t timeout)
{
    if (check(bora_waitset_wait(waitset, NULL, 0, timeout)) > 0)
        take(waiting->reader, waiting);
}

void side_replace_visitor(void)
{
    check(bora_participant_delete(visitor));
    check(bora_participant_create(engine, 0, NULL, &visitor));
    bora_topic *topic = make_topic(visitor, "Visits");
    check(bora_writer_create(topic, NULL, &(bora_writer *){0}));
    check(bora_reader_create(topic, NULL, &(bora_reader *){0}));
}

void side_close(void)
{
    for (int topic = 0; topic < SIDE_TOPICS; topic++) /* first, since their listeners write */
        if (endpoints[topic].reader)
            check(bora_set_listener(BORA_ENTITY(endpoints[topic].reader), NULL));
    check(bora_engine_close(engine));
}
