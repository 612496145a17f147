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

static void on_sample(bora_reader *reader, const bora_loan *loan, void *endpoint)
{
    (void)reader;
    KeyedSeq_view view;
    check(KeyedSeq_view_open(&view, loan->payload, loan->size));
    side_heard((enum side_topic)((struct endpoint *)endpoint - endpoints), KeyedSeq_get_seq(&view),
               SIDE_FIXED_SIZE + (uint32_t)KeyedSeq_get_baggage(&view).length);
}

void side_add_reader(enum side_topic topic, bool waits)
{
    struct endpoint *endpoint = &endpoints[topic];
    bora_reader_options options = {
        .qos = qos_of(topic), .on_sample = waits ? NULL : on_sample, .context = endpoint};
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
    bora_loan loans[LOANS];
    for (int count = check(bora_waitset_wait(waitset, NULL, 0, timeout)) > 0 ? LOANS : 0;
         count == LOANS;) {
        count = check(bora_take_loans(waiting->reader, loans, LOANS));
        for (int i = 0; i < count; i++)
            on_sample(waiting->reader, &loans[i], waiting);
        bora_return_loans(waiting->reader, loans, (size_t)count);
    }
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
    check(bora_engine_close(engine));
}
