/* The peer on Bora. BORA_PORT and BORA_PEERS configure it. */
#include "bench/common/check.h"
#include "bench/peers/peer.h"
#include "keyed_seq.h"

static bora_engine *engine;
static bora_writer *writer;
static bora_reader *reader;

void peer_open(const struct peer_config *config)
{
    bora_participant *participant;
    bora_topic *topic;
    check(bora_engine_open(&(bora_engine_options){.log_level = BORA_LOG_INFO}, &engine));
    bora_participant_options options = {.lease = BORA_SECONDS(config->lease_seconds)};
    check(bora_participant_create(engine, 0, &options, &participant));
    bora_topic_options fan_out = {.fan_out = config->always_multicast ? BORA_MULTICAST
                                                                      : BORA_FAN_OUT_DEFAULT,
                                  .multicast_group = config->group};
    check(bora_topic_create(participant, config->topic, &KeyedSeq_type, &fan_out, &topic));
    bora_qos qos = {.reliability = config->best_effort ? BORA_BEST_EFFORT : BORA_RELIABLE,
                    .durability = config->transient_local ? BORA_TRANSIENT_LOCAL : BORA_VOLATILE,
                    .history = config->depth ? BORA_KEEP_LAST : BORA_KEEP_ALL,
                    .depth = config->depth,
                    .max_blocking_time = BORA_SECONDS(PEER_BLOCKING_SECONDS)};
    if (config->writes)
        check(bora_writer_create(topic, &(bora_writer_options){.qos = qos}, &writer));
    else
        check(bora_reader_create(topic, &(bora_reader_options){.qos = qos}, &reader));
}

struct peer_status peer_get_status(void)
{
    bora_match_status status =
        writer ? bora_writer_match_status(writer) : bora_reader_match_status(reader);
    return (struct peer_status){status.matched, status.last_policy};
}

void peer_write(const struct peer_sample *sample)
{
    KeyedSeq data = {.seq = sample->seq,
                     .keyval = sample->key,
                     .baggage = {._length = sample->length, ._buffer = sample->baggage}};
    check(KeyedSeq_write(writer, &data));
}

void peer_take(void)
{
    KeyedSeq data = {0};
    bora_sample_info info;
    while (check(KeyedSeq_take(reader, &data, &info, 1))) {
        struct peer_sample sample = {data.seq, data.keyval, data.baggage._buffer,
                                     data.baggage._length};
        peer_received(&sample, info.key_hash, sizeof info.key_hash);
    }
    KeyedSeq_free(&data);
}

void peer_delete_endpoint(void)
{
    check(writer ? bora_writer_delete(writer) : bora_reader_delete(reader));
}

void peer_close(void)
{
    check(bora_engine_close(engine));
}
