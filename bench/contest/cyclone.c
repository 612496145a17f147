/* Cyclone DDS. The tuning "batch" packs samples into datagrams, as its ddsperf does for a stream.
 */
#include "bench/contest/side.h"
#include "keyed_seq.h"

#include <dds/dds.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

#define LOANS 100

static dds_entity_t participant, visitor, waitset;
static struct endpoint {
    dds_entity_t writer;
    dds_entity_t reader;
    KeyedSeq sample;
    void *taken[LOANS]; /* kept, so that their baggage is reused */
} endpoints[SIDE_TOPICS], *waiting;

static dds_return_t check(dds_return_t result)
{
    if (result < 0 && result != DDS_RETCODE_TIMEOUT)
        errx(EXIT_FAILURE, "%s", dds_strretcode(result));
    return result;
}

void side_open(const char *tuning)
{
    if (tuning && strcmp(tuning, "batch") != 0)
        errx(EXIT_FAILURE, "there is no tuning '%s'", tuning);
    participant = check(dds_create_participant(0, NULL, NULL));
    /* Deprecated by 0.10.5, for a policy that 0.10.2 lacks. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    dds_write_set_batch(tuning);
#pragma GCC diagnostic pop
}

static dds_entity_t make_topic(dds_entity_t owner, const char *name)
{
    return check(dds_create_topic(owner, &KeyedSeq_desc, name, NULL, NULL));
}

static dds_qos_t *make_qos(enum side_topic topic)
{
    dds_qos_t *qos = dds_create_qos();
    dds_qset_reliability(qos, DDS_RELIABILITY_RELIABLE, SIDE_BLOCKING_NS);
    dds_qset_history(qos, topic == SIDE_DATA ? DDS_HISTORY_KEEP_ALL : DDS_HISTORY_KEEP_LAST, 1);
    return qos;
}

void side_add_writer(enum side_topic topic, uint32_t size)
{
    KeyedSeq *sample = &endpoints[topic].sample;
    sample->baggage._length = size - SIDE_FIXED_SIZE;
    sample->baggage._buffer = side_baggage(size);
    dds_qos_t *qos = make_qos(topic);
    endpoints[topic].writer = check(dds_create_writer(
        participant, make_topic(participant, side_topic_names[topic]), qos, NULL));
    dds_delete_qos(qos);
}

static void take(dds_entity_t reader, void *argument)
{
    struct endpoint *endpoint = argument;
    dds_sample_info_t infos[LOANS];
    for (int count = LOANS; count == LOANS;) {
        count = dds_take(reader, endpoint->taken, infos, LOANS, LOANS);
        for (int i = 0; i < count; i++) {
            const KeyedSeq *sample = endpoint->taken[i];
            if (infos[i].valid_data)
                side_heard((enum side_topic)(endpoint - endpoints), sample->seq,
                           SIDE_FIXED_SIZE + sample->baggage._length);
        }
    }
}

void side_add_reader(enum side_topic topic, bool waits)
{
    struct endpoint *endpoint = &endpoints[topic];
    for (int i = 0; i < LOANS; i++)
        endpoint->taken[i] = KeyedSeq__alloc();
    dds_qos_t *qos = make_qos(topic);
    dds_listener_t *listener = dds_create_listener(endpoint);
    dds_lset_data_available(listener, waits ? NULL : take);
    endpoint->reader = check(dds_create_reader(
        participant, make_topic(participant, side_topic_names[topic]), qos, listener));
    dds_delete_listener(listener);
    dds_delete_qos(qos);
    if (!waits)
        return;
    waiting = endpoint;
    waitset = check(dds_create_waitset(participant));
    check(dds_set_status_mask(endpoint->reader, DDS_DATA_AVAILABLE_STATUS));
    check(dds_waitset_attach(waitset, endpoint->reader, 0));
}

bool side_is_matched(enum side_topic writer)
{
    dds_publication_matched_status_t status;
    check(dds_get_publication_matched_status(endpoints[writer].writer, &status));
    return status.current_count;
}

bool side_write(enum side_topic topic, uint32_t seq)
{
    endpoints[topic].sample.seq = seq;
    return check(dds_write(endpoints[topic].writer, &endpoints[topic].sample)) == 0;
}

void side_flush(enum side_topic topic)
{
    dds_write_flush(endpoints[topic].writer);
}

void side_wait(int64_t timeout)
{
    if (check(dds_waitset_wait(waitset, NULL, 0, timeout)) > 0)
        take(waiting->reader, waiting);
}

void side_replace_visitor(void)
{
    if (visitor)
        check(dds_delete(visitor));
    visitor = check(dds_create_participant(0, NULL, NULL));
    dds_entity_t topic = make_topic(visitor, "Visits");
    check(dds_create_writer(visitor, topic, NULL, NULL));
    check(dds_create_reader(visitor, topic, NULL, NULL));
}

void side_close(void)
{
    for (int topic = 0; topic < SIDE_TOPICS; topic++) /* first, since their listeners write */
        if (endpoints[topic].reader)
            check(dds_delete(endpoints[topic].reader));
    check(dds_delete(DDS_CYCLONEDDS_HANDLE));
}
