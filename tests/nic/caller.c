/* Cyclone DDS's end: sends small and large reliable samples on every stream, and succeeds once each
 * has come back whole and in order. */
#include "keyed_seq.h"
#include "tests/nic/streams.h"

#include <dds/dds.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#define SAMPLES 40 /* the last is large */
#define LARGEST 100000
#define PATIENCE DDS_SECS(100)

static struct stream {
    dds_entity_t writer;
    dds_entity_t reader;
    uint32_t expected;
} streams[STREAMS];

static dds_entity_t waitset;

static dds_return_t check(dds_return_t result)
{
    if (result < 0)
        errx(EXIT_FAILURE, "%s", dds_strretcode(result));
    return result;
}

/* One frame, IP fragments, and RTPS fragments. */
static uint32_t size_of(uint32_t seq)
{
    return seq % 10 == 9 ? LARGEST : seq % 3 == 2 ? 2076 : 52;
}

static uint8_t pattern(uint32_t stream, uint32_t seq, uint32_t offset)
{
    return (uint8_t)((offset + seq * 7919 + stream) * 2654435761U >> 24);
}

static void send_ping(uint32_t stream, uint32_t seq)
{
    static uint8_t baggage[LARGEST];
    KeyedSeq sample = {seq, stream, {._length = size_of(seq), ._buffer = baggage}};
    for (uint32_t i = 0; i < sample.baggage._length; i++)
        baggage[i] = pattern(stream, seq, i);
    check(dds_write(streams[stream].writer, &sample));
}

static void check_pong(uint32_t stream, const KeyedSeq *sample)
{
    uint32_t *expected = &streams[stream].expected;
    if (sample->seq == 0 && *expected == 1)
        return;
    bool intact = sample->keyval == stream && sample->baggage._length == size_of(sample->seq);
    for (uint32_t i = 0; intact && i < sample->baggage._length; i++)
        intact = sample->baggage._buffer[i] == pattern(stream, sample->seq, i);
    if (!intact || sample->seq != *expected)
        errx(EXIT_FAILURE, "stream %u: got sample %u, %s, and expected %u", stream, sample->seq,
             intact ? "intact" : "corrupt", *expected);
    ++*expected;
}

/* Returns how many samples the slowest stream has had. */
static uint32_t take_pongs(void)
{
    check(dds_waitset_wait(waitset, NULL, 0, DDS_MSECS(100)));
    uint32_t least = UINT32_MAX;
    for (uint32_t i = 0; i < STREAMS; i++) {
        dds_sample_info_t info;
        for (void *loan = NULL; check(dds_take(streams[i].reader, &loan, &info, 1, 1));
             loan = NULL) {
            if (info.valid_data)
                check_pong(i, loan);
            check(dds_return_loan(streams[i].reader, &loan, 1));
        }
        least = streams[i].expected < least ? streams[i].expected : least;
    }
    return least;
}

static dds_entity_t make_topic(dds_entity_t participant, const char *kind, uint32_t stream)
{
    char name[32];
    snprintf(name, sizeof name, "%s/%u", kind, stream);
    return check(dds_create_topic(participant, &KeyedSeq_desc, name, NULL, NULL));
}

static void open_streams(void)
{
    dds_entity_t participant = check(dds_create_participant(0, NULL, NULL));
    waitset = check(dds_create_waitset(participant));
    dds_qos_t *qos = dds_create_qos();
    dds_qset_reliability(qos, DDS_RELIABILITY_RELIABLE, PATIENCE);
    dds_qset_history(qos, DDS_HISTORY_KEEP_ALL, 1);
    for (uint32_t i = 0; i < STREAMS; i++) {
        streams[i].writer =
            check(dds_create_writer(participant, make_topic(participant, "ping", i), qos, NULL));
        streams[i].reader =
            check(dds_create_reader(participant, make_topic(participant, "pong", i), qos, NULL));
        check(dds_waitset_attach(
            waitset, check(dds_create_readcondition(streams[i].reader, DDS_ANY_STATE)), 0));
    }
    dds_delete_qos(qos);
}

int main(void)
{
    open_streams();
    /* Sample 0 is repeated until it comes back, which shows that all four ends have matched. */
    while (take_pongs() == 0)
        for (uint32_t i = 0; i < STREAMS; i++)
            if (!streams[i].expected)
                send_ping(i, 0);
    /* A round fits a receive ring. QEMU's RSS stops for good if a frame meets a full one, since it
     * waits for room on the queue that the frame came by. */
    for (uint32_t seq = 1; seq < SAMPLES; seq++) {
        for (uint32_t i = 0; i < STREAMS; i++)
            send_ping(i, seq);
        while (size_of(seq) == LARGEST && take_pongs() <= seq) {
        }
    }
    printf("%d samples came back on each of %d streams\n", SAMPLES, STREAMS);
    check(dds_delete(DDS_CYCLONEDDS_HANDLE));
    return EXIT_SUCCESS;
}
