#include "bench/perf/partner.h"

#include "keyed_seq.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX_SIZE 12
#define PARTITION_SIZE 36
#define HELD_SAMPLES 4096
#define SIGNATURE "DDSPerf:"

/* For anything that starts with a GUID. */
static int by_participant(const void *a, const void *b)
{
    return memcmp(a, b, PREFIX_SIZE);
}

static struct bora_perf_peer *find_peer(struct bora_perf_peer *peers, size_t count,
                                        const bora_guid *guid)
{
    return count ? bsearch(guid, peers, count, sizeof *peers, by_participant) : NULL;
}

/* A participant reads its pongs in a partition named after its GUID. */
static void name_partition(bora_guid guid, char name[PARTITION_SIZE])
{
    for (size_t i = 0; i < sizeof guid.bytes; i++)
        name += sprintf(name, i && i % 4 == 0 ? "_%02x" : "%02x", guid.bytes[i]);
}

int bora_perf_write_loan(bora_writer *writer, uint32_t seq, uint64_t size, bora_timestamp timestamp)
{
    KeyedSeq shape = {.seq = seq, .baggage._length = (uint32_t)size - BORA_PERF_FIXED_SIZE};
    KeyedSeq_draft draft;
    int result = KeyedSeq_loan(writer, &shape, &draft);
    if (result == 0 && (result = KeyedSeq_commit(writer, &draft, timestamp)) < 0)
        KeyedSeq_cancel(writer, &draft);
    return result;
}

static int echo(bora_writer *writer, const bora_loan *sample, bool loans, bora_timestamp timestamp)
{
    if (!loans)
        return bora_write_payload(writer, sample->payload, sample->size, timestamp);
    KeyedSeq_view view;
    check(KeyedSeq_view_open(&view, sample->payload, sample->size));
    return bora_perf_write_loan(writer, KeyedSeq_get_seq(&view),
                                BORA_PERF_FIXED_SIZE + KeyedSeq_get_baggage(&view).length,
                                timestamp);
}

void bora_perf_partner_answer(struct bora_perf_partner *partner, const bora_loan *sample,
                              bora_timestamp timestamp)
{
    pthread_mutex_lock(&partner->lock);
    const struct bora_perf_peer *peer =
        find_peer(partner->peers, partner->peer_count, &sample->info.writer);
    /* A pong that cannot be written shows as a timeout at the other end. */
    if (peer)
        partner->pongs += echo(peer->pong_writer, sample, partner->loans, timestamp) == 0;
    pthread_mutex_unlock(&partner->lock);
}

static void on_ping(bora_reader *reader, const bora_loan *sample, void *partner)
{
    (void)reader;
    if (bora_perf_wants_pong(sample))
        bora_perf_partner_answer(partner, sample, sample->info.source_time);
}

static bora_topic *create_topic(const struct bora_perf_partner *partner, const char *kind)
{
    char name[BORA_MAX_NAME];
    snprintf(name, sizeof name, "DDSPerf%c%sKS", partner->reliability == BORA_RELIABLE ? 'R' : 'U',
             kind);
    bora_topic *topic;
    check(bora_topic_create(partner->participant, name, &KeyedSeq_type, NULL, &topic));
    return topic;
}

static bora_writer *create_writer(bora_topic *topic, const bora_qos *qos, bool unpacked)
{
    bora_writer_options options = {.qos = *qos, .unpacked = unpacked};
    bora_writer *writer;
    check(bora_writer_create(topic, &options, &writer));
    return writer;
}

static bora_reader *create_reader(struct bora_perf_partner *partner, bora_topic *topic,
                                  const bora_qos *qos, bora_sample_callback *on_sample,
                                  void *context)
{
    bora_reader_options options = {.qos = *qos, .on_sample = on_sample, .context = context};
    bool consumed = on_sample && (partner->consumer.waitset || partner->consumer.listens);
    if (consumed) {
        options.on_sample = NULL;
        /* Every peer uses one key, and a stream must not outrun the thread without bound. */
        if (qos->history == BORA_KEEP_ALL)
            options.qos.max_samples = HELD_SAMPLES;
        else
            options.qos.depth = HELD_SAMPLES;
    }
    bora_reader *reader;
    check(bora_reader_create(topic, &options, &reader));
    if (consumed)
        bora_perf_consumer_add(&partner->consumer,
                               (struct bora_perf_source){reader, on_sample, context});
    return reader;
}

static bora_participant *join(bora_engine *engine, uint32_t domain, bool reads_data)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host);
    char text[BORA_MAX_USER_DATA];
    int size = snprintf(text, sizeof text, SIGNATURE "%d:%d:%s", reads_data, getpid(), host);
    bora_participant_options options = {
        .user_data = text, .user_data_size = (size_t)size, .ignore_local = true};
    bora_participant *participant;
    check(bora_participant_create(engine, domain, &options, &participant));
    return participant;
}

void bora_perf_partner_open(struct bora_perf_partner *partner, bora_engine *engine,
                            const struct bora_perf_options *options,
                            const struct bora_perf_listeners *listeners)
{
    *partner = (struct bora_perf_partner){
        .participant = join(engine, (uint32_t)options->domain, listeners->on_data),
        .reliability = options->best_effort ? BORA_BEST_EFFORT : BORA_RELIABLE,
        .loans = options->loan,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    partner->consumer.listens = options->listener;
    if (options->app_thread)
        bora_perf_consumer_open(&partner->consumer, engine);
    bora_qos latest = {.reliability = partner->reliability};
    bora_topic *ping_topic = create_topic(partner, "Ping");
    partner->ping_writer = create_writer(ping_topic, &latest, false);
    partner->ping_reader = create_reader(partner, ping_topic, &latest, on_ping, partner);

    char partition[PARTITION_SIZE];
    name_partition(bora_participant_guid(partner->participant), partition);
    latest.partitions = (const char *[]){partition, NULL};
    partner->pong_topic = create_topic(partner, "Pong");
    partner->pong_reader = create_reader(partner, partner->pong_topic, &latest, listeners->on_pong,
                                         listeners->context);

    bora_qos all = {.reliability = partner->reliability, .history = BORA_KEEP_ALL};
    bora_topic *data_topic = create_topic(partner, "Data");
    partner->data_writer = create_writer(data_topic, &all, options->unpacked);
    if (listeners->on_data)
        partner->data_reader =
            create_reader(partner, data_topic, &all, listeners->on_data, listeners->context);
}

static bora_writer *create_pong_writer(const struct bora_perf_partner *partner, bora_guid peer)
{
    char partition[PARTITION_SIZE];
    name_partition(peer, partition);
    bora_qos qos = {.reliability = partner->reliability,
                    .partitions = (const char *[]){partition, NULL}};
    return create_writer(partner->pong_topic, &qos, false);
}

/* Fills the listing, and returns its length. */
static size_t list_participants(struct bora_perf_partner *partner)
{
    for (;;) {
        size_t count = (size_t)check(bora_participant_peers(partner->participant, partner->listing,
                                                            partner->listing_capacity));
        if (count <= partner->listing_capacity)
            return count;
        partner->listing_capacity = 2 * count;
        partner->listing =
            bora_bench_need(reallocarray(partner->listing, 2 * count, sizeof(bora_peer)));
    }
}

void bora_perf_partner_follow_peers(struct bora_perf_partner *partner)
{
    size_t listed = list_participants(partner), count = 0, old_count = partner->peer_count;
    struct bora_perf_peer *peers = bora_bench_need(calloc(listed + 1, sizeof *peers)),
                          *old = partner->peers;
    for (size_t i = 0; i < listed; i++) {
        const bora_peer *peer = &partner->listing[i];
        if (peer->user_data_size < strlen(SIGNATURE) ||
            memcmp(peer->user_data, SIGNATURE, strlen(SIGNATURE)) != 0)
            continue;
        const struct bora_perf_peer *known = find_peer(old, old_count, &peer->guid);
        peers[count++] = (struct bora_perf_peer){
            peer->guid, known ? known->pong_writer : create_pong_writer(partner, peer->guid)};
    }
    qsort(peers, count, sizeof *peers, by_participant);
    pthread_mutex_lock(&partner->lock);
    partner->peers = peers;
    partner->peer_count = count;
    pthread_mutex_unlock(&partner->lock);
    for (size_t i = 0; i < old_count; i++)
        if (!find_peer(peers, count, &old[i].guid))
            check(bora_writer_delete(old[i].pong_writer));
    free(old);
}

void bora_perf_partner_free(struct bora_perf_partner *partner)
{
    free(partner->peers);
    free(partner->listing);
}

bool bora_perf_partner_matched(const struct bora_perf_partner *partner)
{
    return bora_writer_match_status(partner->ping_writer).matched_total ||
           bora_reader_match_status(partner->ping_reader).matched_total ||
           bora_reader_match_status(partner->pong_reader).matched_total ||
           bora_writer_match_status(partner->data_writer).matched_total ||
           (partner->data_reader && bora_reader_match_status(partner->data_reader).matched_total);
}
