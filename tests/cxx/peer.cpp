/* bench/peers/peer.h on the C++ API, with Cyclone DDS's default for a late joiner's depth. */
#include "bench/peers/peer.h"

#include <dds/dds.hpp>

#include "keyed_seq.hpp"

using namespace dds::core::policy;

namespace
{
dds::domain::DomainParticipant participant = dds::core::null;
dds::pub::DataWriter<KeyedSeq> writer = dds::core::null;
dds::sub::DataReader<KeyedSeq> reader = dds::core::null;
} // namespace

void peer_open(const peer_config *config)
{
    dds::topic::qos::TopicQos qos;
    qos << (config->best_effort ? Reliability::BestEffort()
                                : Reliability::Reliable(dds::core::Duration(PEER_BLOCKING_SECONDS)))
        << (config->transient_local ? Durability::TransientLocal() : Durability::Volatile())
        << (config->depth ? History::KeepLast(config->depth) : History::KeepAll());
    participant = dds::domain::DomainParticipant(org::eclipse::cyclonedds::domain::default_id());
    dds::topic::Topic<KeyedSeq> topic(participant, config->topic, qos);
    if (config->writes)
        writer = dds::pub::DataWriter<KeyedSeq>(participant, topic, qos);
    else
        reader = dds::sub::DataReader<KeyedSeq>(participant, topic, qos);
}

peer_status peer_get_status()
{
    auto both = [](const auto &matched, const auto &refused) {
        return peer_status{static_cast<uint32_t>(matched.current_count()),
                           refused.last_policy_id()};
    };
    if (writer != dds::core::null)
        return both(writer.publication_matched_status(), writer.offered_incompatible_qos_status());
    return both(reader.subscription_matched_status(), reader.requested_incompatible_qos_status());
}

void peer_write(const peer_sample *sample)
{
    writer << KeyedSeq(sample->seq, sample->key,
                       {sample->baggage, sample->baggage + sample->length});
}

void peer_take()
{
    for (const auto &sample : reader.take()) {
        KeyedSeq data = sample.data();
        uint64_t instance = sample.info().instance_handle()->handle();
        peer_sample got{data.seq(), data.keyval(), data.baggage().data(),
                        static_cast<uint32_t>(data.baggage().size())};
        if (sample.info().valid())
            peer_received(&got, &instance, sizeof instance);
        else
            printf("gone key %u\n", got.key);
    }
}

void peer_delete_endpoint()
{
    writer = dds::core::null;
    reader = dds::core::null;
}

/* The globals' destructors close them. */
void peer_close()
{
}
