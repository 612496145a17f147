/* Participants. They share one engine, which is opened with the first and closed with the last. */
#pragma once

#include <bora/cxx/qos.hpp>
#include <bora/cxx/reference.hpp>

#if __has_include(<bora/cxx/cyclone_compat.hpp>)
#include <bora/cxx/cyclone_compat.hpp>
#endif

/* The standard's four ways to get and set an entity's QoS. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define BORA_CXX_QOS_ACCESS(Class, Qos)       \
    Qos qos() const;                          \
    void qos(const Qos &replacement);         \
    Class &operator<<(const Qos &replacement) \
    {                                         \
        return qos(replacement), *this;       \
    }                                         \
    const Class &operator>>(Qos &copy) const  \
    {                                         \
        return copy = qos(), *this;           \
    }
// NOLINTEND(bugprone-macro-parentheses)

namespace dds::domain
{

class DomainParticipantListener;

class BORA_API DomainParticipant : public core::Entity
{
    BORA_CXX_REFERENCE(DomainParticipant, Entity)

    using Listener = DomainParticipantListener;

    DomainParticipant(uint32_t id);
    /* `config` is a Cyclone DDS configuration, as CYCLONEDDS_URI would give it. */
    DomainParticipant(uint32_t id, const qos::DomainParticipantQos &initial,
                      Listener *observer = nullptr,
                      const core::status::StatusMask &mask = core::status::StatusMask::none(),
                      const std::string &config = std::string());
    DomainParticipant(const Entity &any) : Entity(any.as(bora::cxx::PARTICIPANTS))
    {
    }

    BORA_CXX_QOS_ACCESS(DomainParticipant, dds::domain::qos::DomainParticipantQos)

    void listener(Listener *observer, const core::status::StatusMask &mask);
    Listener *listener() const
    {
        return static_cast<Listener *>(get_listener());
    }

    uint32_t domain_id() const;
    void assert_liveliness();
    bool contains_entity(const core::InstanceHandle &handle) const;
    core::Time current_time() const;

    static dds::domain::qos::DomainParticipantQos default_participant_qos();
    static void default_participant_qos(const dds::domain::qos::DomainParticipantQos &replacement);
    pub::qos::PublisherQos default_publisher_qos() const;
    DomainParticipant &default_publisher_qos(const pub::qos::PublisherQos &replacement);
    sub::qos::SubscriberQos default_subscriber_qos() const;
    DomainParticipant &default_subscriber_qos(const sub::qos::SubscriberQos &replacement);
    topic::qos::TopicQos default_topic_qos() const;
    DomainParticipant &default_topic_qos(const topic::qos::TopicQos &replacement);
};

} // namespace dds::domain
