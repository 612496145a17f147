#include <bora/cxx/qos_provider.hpp>

#include "api/cxx/qos_xml/profiles.h"
#include "api/cxx/src/qos.hpp"

#include <cerrno>

namespace dds::core
{

namespace
{

void check(int result, const bora_xml_error &error)
{
    if (result == -ENOMEM)
        throw OutOfResourcesError(error.text);
    if (result < 0)
        throw InvalidArgumentError(error.text);
}

template <class Qos>
Qos get(const bora_qos_profiles *profiles, bora_qos_xml_kind kind, const std::string &id)
{
    if (!profiles)
        throw NullReferenceError("the QosProvider is null");
    bora_qos_xml found{};
    std::unique_ptr<bora_qos_xml, void (*)(bora_qos_xml *)> release(&found, bora_qos_xml_release);
    bora_xml_error error;
    check(bora_qos_profiles_get(profiles, kind, id.c_str(), &found, &error), error);
    if (kind == BORA_QOS_XML_WRITER && found.qos.reliability == BORA_RELIABILITY_DEFAULT)
        found.qos.reliability = BORA_RELIABLE;
    return Qos().policies(bora::cxx::to_policies(found.qos));
}

} // namespace

QosProvider::QosProvider(const std::string &uri, const std::string &profile)
{
    bora_qos_profiles *loaded;
    bora_xml_error error;
    check(bora_qos_profiles_load(uri.c_str(), profile.c_str(), &loaded, &error), error);
    profiles_.reset(loaded, bora_qos_profiles_free);
}

domain::qos::DomainParticipantQos QosProvider::participant_qos(const std::string &id) const
{
    return get<domain::qos::DomainParticipantQos>(profiles_.get(), BORA_QOS_XML_PARTICIPANT, id);
}

topic::qos::TopicQos QosProvider::topic_qos(const std::string &id) const
{
    return get<topic::qos::TopicQos>(profiles_.get(), BORA_QOS_XML_TOPIC, id);
}

pub::qos::PublisherQos QosProvider::publisher_qos(const std::string &id) const
{
    return get<pub::qos::PublisherQos>(profiles_.get(), BORA_QOS_XML_PUBLISHER, id);
}

pub::qos::DataWriterQos QosProvider::datawriter_qos(const std::string &id) const
{
    return get<pub::qos::DataWriterQos>(profiles_.get(), BORA_QOS_XML_WRITER, id);
}

sub::qos::SubscriberQos QosProvider::subscriber_qos(const std::string &id) const
{
    return get<sub::qos::SubscriberQos>(profiles_.get(), BORA_QOS_XML_SUBSCRIBER, id);
}

sub::qos::DataReaderQos QosProvider::datareader_qos(const std::string &id) const
{
    return get<sub::qos::DataReaderQos>(profiles_.get(), BORA_QOS_XML_READER, id);
}

} // namespace dds::core
