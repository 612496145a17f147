/* QoS from an XML document of profiles. Any thread may use a provider. */
#pragma once

#include <bora/cxx/qos.hpp>

#include <memory>

struct bora_qos_profiles;

namespace dds::core
{

class BORA_API QosProvider
{
    std::shared_ptr<const bora_qos_profiles> profiles_;

  public:
    QosProvider(null_type)
    {
    }
    /* `uri` is a path, a file:// URI or the XML itself. With no `profile`, it uses the document's
     * default. A mistake throws InvalidArgumentError, which gives its file and line. */
    explicit QosProvider(const std::string &uri, const std::string &profile = {});

    /* `id` names a QoS element or another profile, or is a topic that a topic_filter matches. */
    domain::qos::DomainParticipantQos participant_qos(const std::string &id = {}) const;
    topic::qos::TopicQos topic_qos(const std::string &id = {}) const;
    pub::qos::PublisherQos publisher_qos(const std::string &id = {}) const;
    pub::qos::DataWriterQos datawriter_qos(const std::string &id = {}) const;
    sub::qos::SubscriberQos subscriber_qos(const std::string &id = {}) const;
    sub::qos::DataReaderQos datareader_qos(const std::string &id = {}) const;

    bool is_nil() const
    {
        return !profiles_;
    }
    friend bool operator==(const QosProvider &one, const QosProvider &other)
    {
        return one.profiles_ == other.profiles_;
    }
    friend bool operator!=(const QosProvider &one, const QosProvider &other)
    {
        return !(one == other);
    }
};

} // namespace dds::core
