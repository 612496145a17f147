/* Each kind of entity's QoS: the policies that apply to it, with Cyclone DDS's defaults. */
#pragma once

#include <bora/cxx/policy.hpp>

namespace bora::cxx
{

namespace policy = dds::core::policy;

template <class Policy> struct PolicySlot {
    Policy value;
};

/* One of every policy, so that only the library compiles the code that copies them. */
#define BORA_CXX_SLOT(Policy, id) , PolicySlot<policy::Policy>
struct BORA_API Policies : Value<Policies> BORA_CXX_POLICIES(BORA_CXX_SLOT) {
    Policies();
    Policies(const Policies &other);
    Policies &operator=(const Policies &other);
    ~Policies();
    bool operator==(const Policies &other) const;

    template <class Policy> Policy &get()
    {
        return PolicySlot<Policy>::value;
    }
    template <class Policy> const Policy &get() const
    {
        return PolicySlot<Policy>::value;
    }

    /* Copies the policies whose ids are bits of `ids`. */
    void copy(const Policies &from, uint64_t ids);
};
#undef BORA_CXX_SLOT

template <class... Policy>
constexpr uint64_t policy_ids = ((uint64_t{1} << policy::policy_id<Policy>::value) | ...);

/* The policies whose ids are bits of `ids`. The others keep their defaults. */
template <class Self, uint64_t ids> class EntityQos : public Value<Self>
{
  public:
    static constexpr uint64_t applicable = ids;

    template <class Policy> const Policy &policy() const
    {
        static_assert((ids & policy_ids<Policy>) != 0, "this kind of QoS has no such policy");
        return policies_.get<Policy>();
    }
    template <class Policy> Policy &policy()
    {
        return const_cast<Policy &>(std::as_const(*this).template policy<Policy>());
    }
    template <class Policy> Self &policy(const Policy &replacement)
    {
        policy<Policy>() = replacement;
        return this->delegate();
    }
    template <class Policy> Self &operator<<(const Policy &replacement)
    {
        return policy(replacement);
    }
    template <class Policy> const Self &operator>>(Policy &copy) const
    {
        copy = policy<Policy>();
        return this->delegate();
    }
    friend bool operator==(const Self &one, const Self &other)
    {
        return one.policies() == other.policies();
    }

    /* Bora's own. */
    const Policies &policies() const
    {
        return policies_;
    }
    Self &policies(const Policies &from, uint64_t chosen = ids)
    {
        policies_.copy(from, chosen & ids);
        return this->delegate();
    }

  private:
    Policies policies_;
};

constexpr uint64_t naming_policies =
    policy_ids<policy::Property, policy::BinaryProperty, policy::EntityName>;
constexpr uint64_t participant_policies =
    naming_policies | policy_ids<policy::UserData, policy::EntityFactory, policy::IgnoreLocal>;
constexpr uint64_t group_policies =
    naming_policies | policy_ids<policy::Presentation, policy::Partition, policy::GroupData,
                                 policy::EntityFactory, policy::IgnoreLocal>;
constexpr uint64_t delivery_policies =
    policy_ids<policy::Durability, policy::Deadline, policy::LatencyBudget, policy::Liveliness,
               policy::Reliability, policy::DestinationOrder, policy::History,
               policy::ResourceLimits, policy::Ownership, policy::DataRepresentation,
               policy::TypeConsistencyEnforcement>;
constexpr uint64_t sending_policies =
    policy_ids<policy::DurabilityService, policy::TransportPriority, policy::Lifespan>;
constexpr uint64_t topic_policies =
    delivery_policies | sending_policies | policy_ids<policy::TopicData>;
constexpr uint64_t endpoint_policies =
    naming_policies | delivery_policies |
    policy_ids<policy::UserData, policy::PSMXInstances, policy::IgnoreLocal>;
constexpr uint64_t writer_policies =
    endpoint_policies | sending_policies |
    policy_ids<policy::OwnershipStrength, policy::WriterDataLifecycle, policy::WriterBatching>;
constexpr uint64_t reader_policies =
    endpoint_policies | policy_ids<policy::TimeBasedFilter, policy::ReaderDataLifecycle>;

} // namespace bora::cxx

namespace dds::domain::qos
{
class DomainParticipantQos
    : public bora::cxx::EntityQos<DomainParticipantQos, bora::cxx::participant_policies>
{
};
} // namespace dds::domain::qos

namespace dds::topic::qos
{
class TopicQos : public bora::cxx::EntityQos<TopicQos, bora::cxx::topic_policies>
{
};
} // namespace dds::topic::qos

namespace dds::pub::qos
{

class PublisherQos : public bora::cxx::EntityQos<PublisherQos, bora::cxx::group_policies>
{
};

/* A topic's QoS gives a writer's or reader's the policies that both have. */
class DataWriterQos : public bora::cxx::EntityQos<DataWriterQos, bora::cxx::writer_policies>
{
  public:
    DataWriterQos()
    {
        policy(core::policy::Reliability::Reliable());
    }
    DataWriterQos(const topic::qos::TopicQos &from)
    {
        *this = from;
    }
    DataWriterQos &operator=(const topic::qos::TopicQos &from)
    {
        return policies(from.policies(), bora::cxx::topic_policies);
    }
};

} // namespace dds::pub::qos

namespace dds::sub::qos
{

class SubscriberQos : public bora::cxx::EntityQos<SubscriberQos, bora::cxx::group_policies>
{
};

class DataReaderQos : public bora::cxx::EntityQos<DataReaderQos, bora::cxx::reader_policies>
{
  public:
    DataReaderQos() = default;
    DataReaderQos(const topic::qos::TopicQos &from)
    {
        *this = from;
    }
    DataReaderQos &operator=(const topic::qos::TopicQos &from)
    {
        return policies(from.policies(), bora::cxx::topic_policies);
    }
};

} // namespace dds::sub::qos
