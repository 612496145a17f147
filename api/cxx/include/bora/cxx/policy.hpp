/* The QoS policies. They are plain values, which are checked when an entity is given them. */
#pragma once

#include <bora/cxx/time.hpp>
#include <dds/core/Exception.hpp>

#include <map>

namespace bora::cxx
{

/* What UserData, TopicData and GroupData are. */
template <class Self> class Octets : public Value<Self>
{
    dds::core::ByteSeq value_;

  public:
    Octets() = default;
    explicit Octets(dds::core::ByteSeq bytes) : value_(std::move(bytes))
    {
    }
    Octets(const uint8_t *first, const uint8_t *last) : value_(first, last)
    {
    }

    const dds::core::ByteSeq &value() const
    {
        return value_;
    }
    Self &value(const dds::core::ByteSeq &bytes)
    {
        return value(bytes.begin(), bytes.end());
    }
    template <class Iterator> Self &value(Iterator first, Iterator last)
    {
        value_ = dds::core::ByteSeq(first, last);
        return this->delegate();
    }
    const uint8_t *begin() const
    {
        return value_.data();
    }
    const uint8_t *end() const
    {
        return value_.data() + value_.size();
    }
    friend bool operator==(const Self &one, const Self &other)
    {
        return one.value() == other.value();
    }
};

/* What Property and BinaryProperty are. */
template <class Content> class Properties : public Value<Properties<Content>>
{
    std::map<std::string, Content> contents_;
    std::map<std::string, bool> propagated_;

  public:
    using Entry = std::pair<std::string, Content>;
    using BinaryEntry = Entry;

    Properties() = default;
    explicit Properties(std::initializer_list<Entry> entries, bool propagated = false)
    {
        for (const Entry &entry : entries)
            set(entry, propagated);
    }
    Properties &set(const Entry &entry, bool propagated = false)
    {
        contents_[entry.first] = entry.second;
        propagated_[entry.first] = propagated;
        return *this;
    }
    bool remove(const std::string &key)
    {
        propagated_.erase(key);
        return contents_.erase(key) != 0;
    }
    Content get(const std::string &key) const
    {
        return exists(key) ? contents_.at(key) : Content();
    }
    const std::map<std::string, Content> &get_all() const
    {
        return contents_;
    }
    size_t size() const
    {
        return contents_.size();
    }
    bool exists(const std::string &key) const
    {
        return contents_.count(key) != 0;
    }
    bool propagate(const std::string &key) const
    {
        return exists(key) && propagated_.at(key);
    }
    bool operator==(const Properties &other) const
    {
        return contents_ == other.contents_ && propagated_ == other.propagated_;
    }
};

} // namespace bora::cxx

namespace dds::core::policy
{

using QosPolicyId = uint32_t;

struct DataRepresentationId_def {
    enum Type : int16_t {
        XCDR1,
        XML,
        XCDR2
    };
};
using DataRepresentationId = safe_enum<DataRepresentationId_def>;

using DataRepresentationIdSeq = std::vector<DataRepresentationId>;

struct DestinationOrderKind_def {
    enum Type {
        BY_RECEPTION_TIMESTAMP,
        BY_SOURCE_TIMESTAMP
    };
};
using DestinationOrderKind = safe_enum<DestinationOrderKind_def>;

struct DurabilityKind_def {
    enum Type {
        VOLATILE,
        TRANSIENT_LOCAL,
        TRANSIENT,
        PERSISTENT
    };
};
using DurabilityKind = safe_enum<DurabilityKind_def>;

struct HistoryKind_def {
    enum Type {
        KEEP_LAST,
        KEEP_ALL
    };
};
using HistoryKind = safe_enum<HistoryKind_def>;

struct IgnoreLocalKind_def {
    enum Type {
        NONE,
        PARTICIPANT,
        PROCESS
    };
};
using IgnoreLocalKind = safe_enum<IgnoreLocalKind_def>;

struct LivelinessKind_def {
    enum Type {
        AUTOMATIC,
        MANUAL_BY_PARTICIPANT,
        MANUAL_BY_TOPIC
    };
};
using LivelinessKind = safe_enum<LivelinessKind_def>;

struct OwnershipKind_def {
    enum Type {
        SHARED,
        EXCLUSIVE
    };
};
using OwnershipKind = safe_enum<OwnershipKind_def>;

struct PresentationAccessScopeKind_def {
    enum Type {
        INSTANCE,
        TOPIC,
        GROUP
    };
};
using PresentationAccessScopeKind = safe_enum<PresentationAccessScopeKind_def>;

struct ReliabilityKind_def {
    enum Type {
        BEST_EFFORT,
        RELIABLE
    };
};
using ReliabilityKind = safe_enum<ReliabilityKind_def>;

struct TypeConsistencyKind_def {
    enum Type {
        DISALLOW_TYPE_COERCION,
        ALLOW_TYPE_COERCION
    };
};
using TypeConsistencyKind = safe_enum<TypeConsistencyKind_def>;

class UserData : public bora::cxx::Octets<UserData>
{
  public:
    using Octets::Octets;
};

class TopicData : public bora::cxx::Octets<TopicData>
{
  public:
    using Octets::Octets;
};

class GroupData : public bora::cxx::Octets<GroupData>
{
  public:
    using Octets::Octets;
};

class Durability : public bora::cxx::Value<Durability>
{
    BORA_CXX_FIELD(Durability, DurabilityKind::Type, kind)

    explicit Durability(DurabilityKind::Type chosen = DurabilityKind::VOLATILE) : kind_(chosen)
    {
    }
    static Durability Volatile()
    {
        return Durability(DurabilityKind::VOLATILE);
    }
    static Durability TransientLocal()
    {
        return Durability(DurabilityKind::TRANSIENT_LOCAL);
    }
    static Durability Transient()
    {
        return Durability(DurabilityKind::TRANSIENT);
    }
    static Durability Persistent()
    {
        return Durability(DurabilityKind::PERSISTENT);
    }
    bool operator==(const Durability &other) const
    {
        return kind_ == other.kind_;
    }
};

class Presentation : public bora::cxx::Value<Presentation>
{
    BORA_CXX_FIELD(Presentation, PresentationAccessScopeKind::Type, access_scope)
    BORA_CXX_FIELD(Presentation, bool, coherent_access)
    BORA_CXX_FIELD(Presentation, bool, ordered_access)

    Presentation(PresentationAccessScopeKind::Type chosen = PresentationAccessScopeKind::INSTANCE,
                 bool coherent = false, bool ordered = false)
        : access_scope_(chosen), coherent_access_(coherent), ordered_access_(ordered)
    {
    }
    static Presentation InstanceAccessScope(bool coherent = false, bool ordered = false)
    {
        return {PresentationAccessScopeKind::INSTANCE, coherent, ordered};
    }
    static Presentation TopicAccessScope(bool coherent = false, bool ordered = false)
    {
        return {PresentationAccessScopeKind::TOPIC, coherent, ordered};
    }
    static Presentation GroupAccessScope(bool coherent = false, bool ordered = false)
    {
        return {PresentationAccessScopeKind::GROUP, coherent, ordered};
    }
    bool operator==(const Presentation &other) const
    {
        return access_scope_ == other.access_scope_ && coherent_access_ == other.coherent_access_ &&
               ordered_access_ == other.ordered_access_;
    }
};

class Deadline : public bora::cxx::Value<Deadline>
{
    BORA_CXX_FIELD(Deadline, Duration, period)

    explicit Deadline(const Duration &longest = Duration::infinite()) : period_(longest)
    {
    }
    bool operator==(const Deadline &other) const
    {
        return period_ == other.period_;
    }
};

class LatencyBudget : public bora::cxx::Value<LatencyBudget>
{
    BORA_CXX_FIELD(LatencyBudget, Duration, duration)

    explicit LatencyBudget(const Duration &budget = Duration::zero()) : duration_(budget)
    {
    }
    bool operator==(const LatencyBudget &other) const
    {
        return duration_ == other.duration_;
    }
};

class Ownership : public bora::cxx::Value<Ownership>
{
    BORA_CXX_FIELD(Ownership, OwnershipKind::Type, kind)

    explicit Ownership(OwnershipKind::Type chosen = OwnershipKind::SHARED) : kind_(chosen)
    {
    }
    static Ownership Shared()
    {
        return Ownership(OwnershipKind::SHARED);
    }
    static Ownership Exclusive()
    {
        return Ownership(OwnershipKind::EXCLUSIVE);
    }
    bool operator==(const Ownership &other) const
    {
        return kind_ == other.kind_;
    }
};

class OwnershipStrength : public bora::cxx::Value<OwnershipStrength>
{
    BORA_CXX_FIELD(OwnershipStrength, int32_t, value)

    explicit OwnershipStrength(int32_t strength = 0) : value_(strength)
    {
    }
    bool operator==(const OwnershipStrength &other) const
    {
        return value_ == other.value_;
    }
};

class Liveliness : public bora::cxx::Value<Liveliness>
{
    BORA_CXX_FIELD(Liveliness, LivelinessKind::Type, kind)
    BORA_CXX_FIELD(Liveliness, Duration, lease_duration)

    Liveliness(LivelinessKind::Type chosen = LivelinessKind::AUTOMATIC,
               const Duration &lease = Duration::infinite())
        : kind_(chosen), lease_duration_(lease)
    {
    }
    static Liveliness Automatic(const Duration &lease = Duration::infinite())
    {
        return {LivelinessKind::AUTOMATIC, lease};
    }
    static Liveliness ManualByParticipant(const Duration &lease = Duration::infinite())
    {
        return {LivelinessKind::MANUAL_BY_PARTICIPANT, lease};
    }
    static Liveliness ManualByTopic(const Duration &lease = Duration::infinite())
    {
        return {LivelinessKind::MANUAL_BY_TOPIC, lease};
    }
    bool operator==(const Liveliness &other) const
    {
        return kind_ == other.kind_ && lease_duration_ == other.lease_duration_;
    }
};

class TimeBasedFilter : public bora::cxx::Value<TimeBasedFilter>
{
    BORA_CXX_FIELD(TimeBasedFilter, Duration, minimum_separation)

    explicit TimeBasedFilter(const Duration &least = Duration::zero()) : minimum_separation_(least)
    {
    }
    bool operator==(const TimeBasedFilter &other) const
    {
        return minimum_separation_ == other.minimum_separation_;
    }
};

class Partition : public bora::cxx::Value<Partition>
{
    BORA_CXX_FIELD(Partition, StringSeq, name)

    explicit Partition(const std::string &only = "") : name_(1, only)
    {
    }
    explicit Partition(StringSeq names) : name_(std::move(names))
    {
    }
    Partition &name(const std::string &only)
    {
        return name(StringSeq(1, only));
    }
    bool operator==(const Partition &other) const
    {
        return name_ == other.name_;
    }
};

class Reliability : public bora::cxx::Value<Reliability>
{
    BORA_CXX_FIELD(Reliability, ReliabilityKind::Type, kind)
    BORA_CXX_FIELD(Reliability, Duration, max_blocking_time)

    Reliability(ReliabilityKind::Type chosen = ReliabilityKind::BEST_EFFORT,
                const Duration &blocking = Duration::from_millisecs(100))
        : kind_(chosen), max_blocking_time_(blocking)
    {
    }
    static Reliability Reliable(const Duration &blocking = Duration::from_millisecs(100))
    {
        return {ReliabilityKind::RELIABLE, blocking};
    }
    static Reliability BestEffort(const Duration &blocking = Duration::from_millisecs(100))
    {
        return {ReliabilityKind::BEST_EFFORT, blocking};
    }
    bool operator==(const Reliability &other) const
    {
        return kind_ == other.kind_ && max_blocking_time_ == other.max_blocking_time_;
    }
};

class DestinationOrder : public bora::cxx::Value<DestinationOrder>
{
    BORA_CXX_FIELD(DestinationOrder, DestinationOrderKind::Type, kind)

    explicit DestinationOrder(
        DestinationOrderKind::Type chosen = DestinationOrderKind::BY_RECEPTION_TIMESTAMP)
        : kind_(chosen)
    {
    }
    static DestinationOrder ReceptionTimestamp()
    {
        return DestinationOrder(DestinationOrderKind::BY_RECEPTION_TIMESTAMP);
    }
    static DestinationOrder SourceTimestamp()
    {
        return DestinationOrder(DestinationOrderKind::BY_SOURCE_TIMESTAMP);
    }
    bool operator==(const DestinationOrder &other) const
    {
        return kind_ == other.kind_;
    }
};

class History : public bora::cxx::Value<History>
{
    BORA_CXX_FIELD(History, HistoryKind::Type, kind)
    BORA_CXX_FIELD(History, int32_t, depth)

    History(HistoryKind::Type chosen = HistoryKind::KEEP_LAST, int32_t samples = 1)
        : kind_(chosen), depth_(samples)
    {
    }
    static History KeepAll()
    {
        return {HistoryKind::KEEP_ALL, 1};
    }
    static History KeepLast(uint32_t samples)
    {
        return {HistoryKind::KEEP_LAST, static_cast<int32_t>(samples)};
    }
    bool operator==(const History &other) const
    {
        return kind_ == other.kind_ && depth_ == other.depth_;
    }
};

class ResourceLimits : public bora::cxx::Value<ResourceLimits>
{
    BORA_CXX_FIELD(ResourceLimits, int32_t, max_samples)
    BORA_CXX_FIELD(ResourceLimits, int32_t, max_instances)
    BORA_CXX_FIELD(ResourceLimits, int32_t, max_samples_per_instance)

    ResourceLimits(int32_t samples = LENGTH_UNLIMITED, int32_t instances = LENGTH_UNLIMITED,
                   int32_t per_instance = LENGTH_UNLIMITED)
        : max_samples_(samples), max_instances_(instances), max_samples_per_instance_(per_instance)
    {
    }
    bool operator==(const ResourceLimits &other) const
    {
        return max_samples_ == other.max_samples_ && max_instances_ == other.max_instances_ &&
               max_samples_per_instance_ == other.max_samples_per_instance_;
    }
};

class EntityFactory : public bora::cxx::Value<EntityFactory>
{
    BORA_CXX_FIELD(EntityFactory, bool, autoenable_created_entities)

    explicit EntityFactory(bool enables = true) : autoenable_created_entities_(enables)
    {
    }
    static EntityFactory AutoEnable()
    {
        return EntityFactory(true);
    }
    static EntityFactory ManuallyEnable()
    {
        return EntityFactory(false);
    }
    bool operator==(const EntityFactory &other) const
    {
        return autoenable_created_entities_ == other.autoenable_created_entities_;
    }
};

class WriterDataLifecycle : public bora::cxx::Value<WriterDataLifecycle>
{
    BORA_CXX_FIELD(WriterDataLifecycle, bool, autodispose_unregistered_instances)

    explicit WriterDataLifecycle(bool disposes = true)
        : autodispose_unregistered_instances_(disposes)
    {
    }
    static WriterDataLifecycle AutoDisposeUnregisteredInstances()
    {
        return WriterDataLifecycle(true);
    }
    static WriterDataLifecycle ManuallyDisposeUnregisteredInstances()
    {
        return WriterDataLifecycle(false);
    }
    bool operator==(const WriterDataLifecycle &other) const
    {
        return autodispose_unregistered_instances_ == other.autodispose_unregistered_instances_;
    }
};

class ReaderDataLifecycle : public bora::cxx::Value<ReaderDataLifecycle>
{
    BORA_CXX_FIELD(ReaderDataLifecycle, Duration, autopurge_nowriter_samples_delay)
    BORA_CXX_FIELD(ReaderDataLifecycle, Duration, autopurge_disposed_samples_delay)

    ReaderDataLifecycle(const Duration &no_writers = Duration::infinite(),
                        const Duration &disposed = Duration::infinite())
        : autopurge_nowriter_samples_delay_(no_writers), autopurge_disposed_samples_delay_(disposed)
    {
    }
    static ReaderDataLifecycle NoAutoPurgeDisposedSamples()
    {
        return {};
    }
    static ReaderDataLifecycle AutoPurgeDisposedSamples(const Duration &delay)
    {
        return {Duration::infinite(), delay};
    }
    bool operator==(const ReaderDataLifecycle &other) const
    {
        return autopurge_nowriter_samples_delay_ == other.autopurge_nowriter_samples_delay_ &&
               autopurge_disposed_samples_delay_ == other.autopurge_disposed_samples_delay_;
    }
};

class TransportPriority : public bora::cxx::Value<TransportPriority>
{
    BORA_CXX_FIELD(TransportPriority, int32_t, value)

    explicit TransportPriority(int32_t priority = 0) : value_(priority)
    {
    }
    bool operator==(const TransportPriority &other) const
    {
        return value_ == other.value_;
    }
};

class Lifespan : public bora::cxx::Value<Lifespan>
{
    BORA_CXX_FIELD(Lifespan, Duration, duration)

    explicit Lifespan(const Duration &longest = Duration::infinite()) : duration_(longest)
    {
    }
    bool operator==(const Lifespan &other) const
    {
        return duration_ == other.duration_;
    }
};

/* Its history is what late joiners get, whatever the writer's History. */
class DurabilityService : public bora::cxx::Value<DurabilityService>
{
    BORA_CXX_FIELD(DurabilityService, Duration, service_cleanup_delay)
    BORA_CXX_FIELD(DurabilityService, HistoryKind::Type, history_kind)
    BORA_CXX_FIELD(DurabilityService, int32_t, history_depth)
    BORA_CXX_FIELD(DurabilityService, int32_t, max_samples)
    BORA_CXX_FIELD(DurabilityService, int32_t, max_instances)
    BORA_CXX_FIELD(DurabilityService, int32_t, max_samples_per_instance)

    DurabilityService(const Duration &delay = Duration::zero(),
                      HistoryKind::Type chosen = HistoryKind::KEEP_LAST, int32_t depth = 1,
                      int32_t samples = LENGTH_UNLIMITED, int32_t instances = LENGTH_UNLIMITED,
                      int32_t per_instance = LENGTH_UNLIMITED)
        : service_cleanup_delay_(delay), history_kind_(chosen), history_depth_(depth),
          max_samples_(samples), max_instances_(instances), max_samples_per_instance_(per_instance)
    {
    }
    bool operator==(const DurabilityService &other) const
    {
        return service_cleanup_delay_ == other.service_cleanup_delay_ &&
               history_kind_ == other.history_kind_ && history_depth_ == other.history_depth_ &&
               max_samples_ == other.max_samples_ && max_instances_ == other.max_instances_ &&
               max_samples_per_instance_ == other.max_samples_per_instance_;
    }
};

class DataRepresentation : public bora::cxx::Value<DataRepresentation>
{
    BORA_CXX_FIELD(DataRepresentation, DataRepresentationIdSeq, value)

    explicit DataRepresentation(DataRepresentationIdSeq allowed = {}) : value_(std::move(allowed))
    {
    }
    bool operator==(const DataRepresentation &other) const
    {
        return value_ == other.value_;
    }
};

class TypeConsistencyEnforcement : public bora::cxx::Value<TypeConsistencyEnforcement>
{
    BORA_CXX_FIELD(TypeConsistencyEnforcement, TypeConsistencyKind::Type, kind)
    BORA_CXX_FIELD(TypeConsistencyEnforcement, bool, ignore_sequence_bounds)
    BORA_CXX_FIELD(TypeConsistencyEnforcement, bool, ignore_string_bounds)
    BORA_CXX_FIELD(TypeConsistencyEnforcement, bool, ignore_member_names)
    BORA_CXX_FIELD(TypeConsistencyEnforcement, bool, prevent_type_widening)
    BORA_CXX_FIELD(TypeConsistencyEnforcement, bool, force_type_validation)

    explicit TypeConsistencyEnforcement(
        TypeConsistencyKind::Type chosen = TypeConsistencyKind::ALLOW_TYPE_COERCION,
        bool any_sequence_bounds = true, bool any_string_bounds = true, bool any_names = false,
        bool no_widening = false, bool validates = false)
        : kind_(chosen), ignore_sequence_bounds_(any_sequence_bounds),
          ignore_string_bounds_(any_string_bounds), ignore_member_names_(any_names),
          prevent_type_widening_(no_widening), force_type_validation_(validates)
    {
    }
    bool operator==(const TypeConsistencyEnforcement &other) const
    {
        return kind_ == other.kind_ && ignore_sequence_bounds_ == other.ignore_sequence_bounds_ &&
               ignore_string_bounds_ == other.ignore_string_bounds_ &&
               ignore_member_names_ == other.ignore_member_names_ &&
               prevent_type_widening_ == other.prevent_type_widening_ &&
               force_type_validation_ == other.force_type_validation_;
    }
};

/* The policies from here on are Cyclone DDS's own. */

/* Changes nothing: samples that are waiting together always share a datagram. */
class WriterBatching : public bora::cxx::Value<WriterBatching>
{
    BORA_CXX_FIELD(WriterBatching, bool, batch_updates)

    explicit WriterBatching(bool batches = false) : batch_updates_(batches)
    {
    }
    static WriterBatching BatchUpdates()
    {
        return WriterBatching(true);
    }
    static WriterBatching DoNotBatchUpdates()
    {
        return WriterBatching(false);
    }
    bool operator==(const WriterBatching &other) const
    {
        return batch_updates_ == other.batch_updates_;
    }
};

using Property = bora::cxx::Properties<std::string>;
using BinaryProperty = bora::cxx::Properties<ByteSeq>;

class EntityName : public bora::cxx::Value<EntityName>
{
    BORA_CXX_FIELD(EntityName, std::string, name)

    explicit EntityName(std::string given = {}) : name_(std::move(given))
    {
    }
    bool operator==(const EntityName &other) const
    {
        return name_ == other.name_;
    }
};

/* Changes nothing: the engine's port decides whether memory is shared. */
class PSMXInstances : public bora::cxx::Value<PSMXInstances>
{
    BORA_CXX_FIELD(PSMXInstances, StringSeq, instances)

    explicit PSMXInstances(StringSeq names = {}) : instances_(std::move(names))
    {
    }
    bool operator==(const PSMXInstances &other) const
    {
        return instances_ == other.instances_;
    }
};

class IgnoreLocal : public bora::cxx::Value<IgnoreLocal>
{
    BORA_CXX_FIELD(IgnoreLocal, IgnoreLocalKind::Type, kind)

    explicit IgnoreLocal(IgnoreLocalKind::Type chosen = IgnoreLocalKind::NONE) : kind_(chosen)
    {
    }
    static IgnoreLocal None()
    {
        return IgnoreLocal(IgnoreLocalKind::NONE);
    }
    static IgnoreLocal Participant()
    {
        return IgnoreLocal(IgnoreLocalKind::PARTICIPANT);
    }
    static IgnoreLocal Process()
    {
        return IgnoreLocal(IgnoreLocalKind::PROCESS);
    }
    bool operator==(const IgnoreLocal &other) const
    {
        return kind_ == other.kind_;
    }
};

/* Every policy, with its id. */
// clang-format off
#define BORA_CXX_POLICIES(X) \
    X(UserData, 1) X(Durability, 2) X(Presentation, 3) \
    X(Deadline, 4) X(LatencyBudget, 5) X(Ownership, 6) \
    X(OwnershipStrength, 7) X(Liveliness, 8) X(TimeBasedFilter, 9) \
    X(Partition, 10) X(Reliability, 11) X(DestinationOrder, 12) \
    X(History, 13) X(ResourceLimits, 14) X(EntityFactory, 15) \
    X(WriterDataLifecycle, 16) X(ReaderDataLifecycle, 17) X(TopicData, 18) \
    X(GroupData, 19) X(TransportPriority, 20) X(Lifespan, 21) \
    X(DurabilityService, 22) X(DataRepresentation, 23) X(TypeConsistencyEnforcement, 24) \
    X(WriterBatching, 25) X(Property, 29) X(BinaryProperty, 30) \
    X(EntityName, 31) X(PSMXInstances, 34) X(IgnoreLocal, 35)
// clang-format on

template <class Policy> class policy_id;
template <class Policy> class policy_name;

#define BORA_CXX_POLICY_TRAITS(Policy, id)         \
    template <> class policy_id<Policy>            \
    {                                              \
      public:                                      \
        static constexpr QosPolicyId value = id;   \
    };                                             \
    template <> class BORA_API policy_name<Policy> \
    {                                              \
      public:                                      \
        static const std::string &name();          \
    };
BORA_CXX_POLICIES(BORA_CXX_POLICY_TRAITS)
#undef BORA_CXX_POLICY_TRAITS

class QosPolicyCount : public bora::cxx::Value<QosPolicyCount>
{
    BORA_CXX_FIELD(QosPolicyCount, QosPolicyId, policy_id)
    BORA_CXX_FIELD(QosPolicyCount, int32_t, count)

    QosPolicyCount(QosPolicyId id, int32_t times) : policy_id_(id), count_(times)
    {
    }
    bool operator==(const QosPolicyCount &other) const
    {
        return policy_id_ == other.policy_id_ && count_ == other.count_;
    }
};
using QosPolicyCountSeq = std::vector<QosPolicyCount>;

} // namespace dds::core::policy
