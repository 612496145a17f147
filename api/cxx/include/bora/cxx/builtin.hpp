/* The samples of the built-in topics. */
#pragma once

#include <bora/cxx/qos.hpp>
#include <bora/cxx/type.hpp>

namespace dds::topic
{

/* A GUID. */
class BuiltinTopicKey : public bora::cxx::Value<BuiltinTopicKey>
{
    using Bytes = std::array<uint8_t, 16>;
    BORA_CXX_FIELD(BuiltinTopicKey, Bytes, value)

    BuiltinTopicKey() : value_()
    {
    }
    bool operator==(const BuiltinTopicKey &other) const
    {
        return value_ == other.value_;
    }
};

} // namespace dds::topic

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a type
#define BORA_CXX_ANNOUNCED(Policy, name)                                    \
    const ::dds::core::policy::Policy &name() const                         \
    {                                                                       \
        return fields.policies.template get<::dds::core::policy::Policy>(); \
    }
// NOLINTEND(bugprone-macro-parentheses)

namespace bora::cxx
{

class Announcement
{
  public:
    const dds::topic::BuiltinTopicKey &key() const
    {
        return fields.key;
    }

    /* Bora's own. A policy that is not announced has its default. */
    struct Fields {
        dds::topic::BuiltinTopicKey key, participant;
        std::string topic_name, type_name;
        Policies policies;
    } fields;
};

class TopicAnnouncement : public Announcement
{
  public:
    const std::string &type_name() const
    {
        return fields.type_name;
    }
    BORA_CXX_ANNOUNCED(Durability, durability)
    BORA_CXX_ANNOUNCED(DurabilityService, durability_service)
    BORA_CXX_ANNOUNCED(Deadline, deadline)
    BORA_CXX_ANNOUNCED(LatencyBudget, latency_budget)
    BORA_CXX_ANNOUNCED(Liveliness, liveliness)
    BORA_CXX_ANNOUNCED(Reliability, reliability)
    BORA_CXX_ANNOUNCED(TransportPriority, transport_priority)
    BORA_CXX_ANNOUNCED(Lifespan, lifespan)
    BORA_CXX_ANNOUNCED(DestinationOrder, destination_order)
    BORA_CXX_ANNOUNCED(History, history)
    BORA_CXX_ANNOUNCED(ResourceLimits, resource_limits)
    BORA_CXX_ANNOUNCED(Ownership, ownership)
    BORA_CXX_ANNOUNCED(TopicData, topic_data)
};

template <class Base> class WithUserData : public Base
{
  public:
    using Base::fields;
    BORA_CXX_ANNOUNCED(UserData, user_data)
    BORA_CXX_ANNOUNCED(Property, property)
    BORA_CXX_ANNOUNCED(BinaryProperty, binary_property)
    BORA_CXX_ANNOUNCED(EntityName, entity_name)
};

class EndpointAnnouncement : public WithUserData<TopicAnnouncement>
{
  public:
    const dds::topic::BuiltinTopicKey &participant_key() const
    {
        return fields.participant;
    }
    const std::string &topic_name() const
    {
        return fields.topic_name;
    }
    BORA_CXX_ANNOUNCED(Presentation, presentation)
    BORA_CXX_ANNOUNCED(Partition, partition)
    BORA_CXX_ANNOUNCED(GroupData, group_data)
};

} // namespace bora::cxx

namespace dds::topic
{

class ParticipantBuiltinTopicData : public bora::cxx::WithUserData<bora::cxx::Announcement>
{
};

class TopicBuiltinTopicData : public bora::cxx::TopicAnnouncement
{
  public:
    const std::string &name() const
    {
        return fields.topic_name;
    }
};

class PublicationBuiltinTopicData : public bora::cxx::EndpointAnnouncement
{
  public:
    BORA_CXX_ANNOUNCED(OwnershipStrength, ownership_strength)
};

class SubscriptionBuiltinTopicData : public bora::cxx::EndpointAnnouncement
{
  public:
    BORA_CXX_ANNOUNCED(TimeBasedFilter, time_based_filter)
};

} // namespace dds::topic

#undef BORA_CXX_ANNOUNCED

/* These descriptors only tell the classes apart: the topics have the C API's types. */
#define BORA_CXX_BUILTIN_TYPE(Data)                                 \
    template <> struct BORA_API bora::cxx::Type<dds::topic::Data> { \
        static const bora_type &descriptor();                       \
        static constexpr const char *name = "DDS::" #Data;          \
        static constexpr bool keyed = true;                         \
    }
BORA_CXX_BUILTIN_TYPE(ParticipantBuiltinTopicData);
BORA_CXX_BUILTIN_TYPE(TopicBuiltinTopicData);
BORA_CXX_BUILTIN_TYPE(PublicationBuiltinTopicData);
BORA_CXX_BUILTIN_TYPE(SubscriptionBuiltinTopicData);
#undef BORA_CXX_BUILTIN_TYPE
