// The peer on Fast DDS, with its default transports.
#include "bench/fastdds/compat.hpp"
#include "bench/peers/peer.h"
#include "keyed_seq_fastdds.hpp"

#include <err.h>

using namespace fast;

namespace
{
DomainParticipant *participant;
DataWriter *writer;
DataReader *reader;

template <typename T> T require(T result, const char *action)
{
    if (!result)
        errx(EXIT_FAILURE, "cannot %s", action);
    return result;
}

template <typename Qos> Qos make_qos(const peer_config &config)
{
    Qos qos;
    qos.reliability().kind =
        config.best_effort ? BEST_EFFORT_RELIABILITY_QOS : RELIABLE_RELIABILITY_QOS;
    qos.reliability().max_blocking_time = {PEER_BLOCKING_SECONDS, 0};
    qos.durability().kind =
        config.transient_local ? TRANSIENT_LOCAL_DURABILITY_QOS : VOLATILE_DURABILITY_QOS;
    qos.history().kind = config.depth ? KEEP_LAST_HISTORY_QOS : KEEP_ALL_HISTORY_QOS;
    qos.history().depth = config.depth ? static_cast<int32_t>(config.depth) : 1;
    qos.endpoint().history_memory_policy = rtps::PREALLOCATED_WITH_REALLOC_MEMORY_MODE;
    return qos;
}
} // namespace

void peer_open(const peer_config *config)
{
    DomainParticipantFactory::get_instance()->load_profiles();
    DomainParticipantQos qos =
        DomainParticipantFactory::get_instance()->get_default_participant_qos();
    auto &discovery = qos.wire_protocol().builtin.discovery_config;
    discovery.leaseDuration = {static_cast<int32_t>(config->lease_seconds), 0};
    discovery.leaseDuration_announcementperiod =
        std::min(discovery.leaseDuration_announcementperiod, {config->lease_seconds / 4.0L});
    if (config->group) {
        rtps::Locator_t group(7401), usual_address;
        rtps::IPLocator::setIPv4(group, config->group);
        qos.wire_protocol().default_multicast_locator_list.push_back(group);
        qos.wire_protocol().default_unicast_locator_list.push_back(usual_address);
    }
    participant = require(DomainParticipantFactory::get_instance()->create_participant(0, qos),
                          "create a participant");
    TypeSupport type(new KeyedSeqPubSubType);
    type.register_type(participant);
    Topic *topic = require(participant->create_topic(config->topic, "KeyedSeq", TOPIC_QOS_DEFAULT),
                           "create a topic");
    if (config->writes)
        writer = require(participant->create_publisher(PUBLISHER_QOS_DEFAULT)
                             ->create_datawriter(topic, make_qos<DataWriterQos>(*config)),
                         "create a writer");
    else
        reader = require(participant->create_subscriber(SUBSCRIBER_QOS_DEFAULT)
                             ->create_datareader(topic, make_qos<DataReaderQos>(*config)),
                         "create a reader");
}

peer_status peer_get_status(void)
{
    IncompatibleQosStatus refused;
    PublicationMatchedStatus readers;
    SubscriptionMatchedStatus writers;
    if (writer) {
        writer->get_offered_incompatible_qos_status(refused);
        writer->get_publication_matched_status(readers);
    } else {
        reader->get_requested_incompatible_qos_status(refused);
        reader->get_subscription_matched_status(writers);
    }
    return {static_cast<uint32_t>(readers.current_count + writers.current_count),
            refused.last_policy_id};
}

void peer_write(const peer_sample *sample)
{
    KeyedSeq data;
    data.seq(sample->seq);
    data.keyval(sample->key);
    data.baggage().assign(sample->baggage, sample->baggage + sample->length);
    require(write(writer, &data), "write");
}

void peer_take(void)
{
    KeyedSeq data;
    SampleInfo info;
    while (reader->take_next_sample(&data, &info) == RETCODE_OK) {
        peer_sample sample = {data.seq(), data.keyval(), data.baggage().data(),
                              static_cast<uint32_t>(data.baggage().size())};
        if (info.valid_data)
            peer_received(&sample, &info.instance_handle.value[0], PEER_INSTANCE_SIZE);
    }
}

void peer_delete_endpoint(void)
{
    require(participant->delete_contained_entities() == RETCODE_OK, "delete the endpoint");
}

void peer_close(void)
{
    peer_delete_endpoint();
    DomainParticipantFactory::get_instance()->delete_participant(participant);
}
