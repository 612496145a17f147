#include "api/cxx/src/qos.hpp"

#include "api/cxx/src/error.hpp"

using namespace dds::core;
using namespace dds::core::policy;

#define DEFINE_NAME(Policy, id)                                     \
    const std::string &policy_name<Policy>::name()                  \
    {                                                               \
        static const std::string &text = *new std::string(#Policy); \
        return text;                                                \
    }
BORA_CXX_POLICIES(DEFINE_NAME)

namespace bora::cxx
{

Policies::Policies() = default;
Policies::Policies(const Policies &other) = default;
Policies &Policies::operator=(const Policies &other) = default;
Policies::~Policies() = default;

bool Policies::operator==(const Policies &other) const
{
#define EQUAL(Policy, id) get<Policy>() == other.get<Policy>() &&
    return BORA_CXX_POLICIES(EQUAL) true;
}

void Policies::copy(const Policies &from, uint64_t ids)
{
#define COPY(Policy, id) \
    if (ids >> (id)&1)   \
        get<Policy>() = from.get<Policy>();
    BORA_CXX_POLICIES(COPY)
}

std::vector<const char *> to_array(const StringSeq &strings)
{
    std::vector<const char *> array;
    array.reserve(strings.size() + 1);
    for (const std::string &text : strings)
        array.push_back(text.c_str());
    array.push_back(nullptr);
    return array;
}

namespace
{

template <class Policy> bora_bytes to_bytes(const Policies &policies)
{
    const ByteSeq &bytes = policies.get<Policy>().value();
    return {bytes.empty() ? nullptr : bytes.data(), bytes.size()};
}

/* For a duration whose default, 0 in the C API, is for ever. */
bora_duration to_period(const Duration &duration)
{
    return duration == Duration::infinite() ? 0 : to_timeout(duration);
}

uint32_t to_limit(int32_t limit)
{
    if (limit <= 0 && limit != LENGTH_UNLIMITED)
        throw InvalidArgumentError("a resource limit must be positive or LENGTH_UNLIMITED, not " +
                                   std::to_string(limit));
    return limit == LENGTH_UNLIMITED ? 0 : limit;
}

uint32_t to_depth(int32_t depth)
{
    if (depth <= 0)
        throw InconsistentPolicyError("KEEP_LAST needs a positive depth, not " +
                                      std::to_string(depth));
    if (depth <= BORA_MAX_DEPTH)
        return depth;
    warn("a history depth of %d is reduced to the most, %d: use KEEP_ALL for more", depth,
         BORA_MAX_DEPTH);
    return BORA_MAX_DEPTH;
}

/* A writer sends the first that is listed, and a reader accepts any. */
bora_representation to_representation(const DataRepresentationIdSeq &listed, Kinds kind)
{
    bora_representation chosen = BORA_REPRESENTATION_DEFAULT;
    for (const DataRepresentationId &id : listed) {
        if (id == DataRepresentationId::XML)
            throw UnsupportedError("the XML data representation is not supported");
        bora_representation next = id == DataRepresentationId::XCDR1 ? BORA_XCDR1 : BORA_XCDR2;
        if (chosen && chosen != next)
            return kind == WRITERS ? chosen : BORA_REPRESENTATION_DEFAULT;
        chosen = next;
    }
    return chosen;
}

uint32_t to_bits(const TypeConsistencyEnforcement &rules)
{
    return (rules.kind() == TypeConsistencyKind::DISALLOW_TYPE_COERCION
                ? BORA_DISALLOW_TYPE_COERCION
                : 0) |
           (rules.ignore_sequence_bounds() ? 0 : BORA_CHECK_SEQUENCE_BOUNDS) |
           (rules.ignore_string_bounds() ? 0 : BORA_CHECK_STRING_BOUNDS) |
           (rules.ignore_member_names() ? BORA_IGNORE_MEMBER_NAMES : 0) |
           (rules.prevent_type_widening() ? BORA_PREVENT_TYPE_WIDENING : 0) |
           (rules.force_type_validation() ? BORA_FORCE_TYPE_VALIDATION : 0);
}

/* A program that asks for DDS Security must not run without it. */
template <class Policy> void refuse_security(const Policies &policies)
{
    for (const auto &entry : policies.get<Policy>().get_all())
        if (entry.first.rfind("dds.sec.", 0) == 0)
            throw UnsupportedError("Bora has no DDS Security, which the property " + entry.first +
                                   " asks for");
}

void set_history(bora_qos &qos, const Policies &policies, Kinds kind)
{
    const auto &history = policies.get<History>();
    qos.history = static_cast<bora_history>(history.kind());
    qos.depth = qos.history == BORA_KEEP_LAST ? to_depth(history.depth()) : 0;

    const auto &limits = policies.get<ResourceLimits>();
    qos.max_samples = to_limit(limits.max_samples());
    qos.max_instances = to_limit(limits.max_instances());
    qos.max_samples_per_instance = to_limit(limits.max_samples_per_instance());
    if (qos.max_samples_per_instance && qos.max_samples_per_instance < qos.depth)
        throw InconsistentPolicyError("max_samples_per_instance is less than the history's depth");
    /* Cyclone DDS's writers never fail for their limits, so only one that can wait is given them.
     */
    if (kind == WRITERS && (qos.history != BORA_KEEP_ALL || qos.reliability != BORA_RELIABLE))
        qos.max_samples = qos.max_instances = qos.max_samples_per_instance = 0;
}

/* The C API numbers its kinds as the standard does, but for reliability. */
void set_delivery(bora_qos &qos, const Policies &policies, Kinds kind)
{
    const auto &reliability = policies.get<Reliability>();
    qos.reliability =
        reliability.kind() == ReliabilityKind::RELIABLE ? BORA_RELIABLE : BORA_BEST_EFFORT;
    qos.max_blocking_time = to_timeout(reliability.max_blocking_time());
    qos.durability = static_cast<bora_durability>(policies.get<Durability>().kind());
    qos.liveliness = static_cast<bora_liveliness>(policies.get<Liveliness>().kind());
    qos.liveliness_lease = to_period(policies.get<Liveliness>().lease_duration());
    qos.ownership = static_cast<bora_ownership>(policies.get<Ownership>().kind());
    qos.destination_order =
        static_cast<bora_destination_order>(policies.get<DestinationOrder>().kind());
    qos.deadline = to_period(policies.get<Deadline>().period());
    qos.latency_budget = to_nanoseconds(policies.get<LatencyBudget>().duration());
    qos.representation = to_representation(policies.get<DataRepresentation>().value(), kind);
    set_history(qos, policies, kind);
}

} // namespace

void NativeQos::set_service(const DurabilityService &service)
{
    qos.durability_depth = service.history_kind() == HistoryKind::KEEP_ALL
                               ? BORA_DEPTH_ALL
                               : to_depth(service.history_depth());
    qos.service_cleanup_delay = to_nanoseconds(service.service_cleanup_delay());
    /* Cyclone DDS accepts 0 here, and its programs give that for no limit. */
    auto limit = [](int32_t given) { return given ? to_limit(given) : 0; };
    qos.service_max_samples = limit(service.max_samples());
    qos.service_max_instances = limit(service.max_instances());
    qos.service_max_samples_per_instance = limit(service.max_samples_per_instance());
}

/* A policy that is not for this kind has its default, which is zero in the C API. */
NativeQos::NativeQos(const Policies &policies, Kinds kind)
{
    refuse_security<Property>(policies);
    refuse_security<BinaryProperty>(policies);
    qos.exact = true;
    qos.user_data = to_bytes<UserData>(policies);
    qos.topic_data = to_bytes<TopicData>(policies);
    qos.group_data = to_bytes<GroupData>(policies);
    qos.manual_enable = !policies.get<EntityFactory>().autoenable_created_entities();

    const auto &presentation = policies.get<Presentation>();
    qos.access_scope = static_cast<bora_access_scope>(presentation.access_scope());
    qos.coherent_access = presentation.coherent_access();
    qos.ordered_access = presentation.ordered_access();
    if (const auto &partition = policies.get<Partition>();
        partition != Partition() && !partition.name().empty()) {
        partitions_ = to_array(partition.name());
        qos.partitions = partitions_.data();
    }

    qos.ownership_strength = policies.get<OwnershipStrength>().value();
    qos.transport_priority = policies.get<TransportPriority>().value();
    qos.lifespan = to_period(policies.get<Lifespan>().duration());
    qos.no_autodispose = !policies.get<WriterDataLifecycle>().autodispose_unregistered_instances();

    const auto &purging = policies.get<ReaderDataLifecycle>();
    qos.autopurge_disposed = to_period(purging.autopurge_disposed_samples_delay());
    qos.autopurge_no_writers = to_period(purging.autopurge_nowriter_samples_delay());
    qos.minimum_separation = to_nanoseconds(policies.get<TimeBasedFilter>().minimum_separation());

    if (kind & (TOPICS | WRITERS | READERS))
        set_delivery(qos, policies, kind);
    if (kind & (TOPICS | WRITERS))
        set_service(policies.get<DurabilityService>());
    if (kind == READERS)
        qos.type_consistency = to_bits(policies.get<TypeConsistencyEnforcement>());
}

Policies to_policies(const bora_qos &qos)
{
    auto period = [](bora_duration given) { return to_duration(given ? given : BORA_FOREVER); };
    auto limit = [](uint32_t given) {
        return given ? static_cast<int32_t>(given) : LENGTH_UNLIMITED;
    };
    auto depth = [](uint32_t given) {
        return given && given != BORA_DEPTH_ALL ? static_cast<int32_t>(given) : 1;
    };
    auto bytes = [](bora_bytes given) {
        const auto *first = static_cast<const uint8_t *>(given.data);
        return ByteSeq(first, first + given.size);
    };
    Policies policies;
    auto set = [&](const auto &value) { policies.get<std::decay_t<decltype(value)>>() = value; };
    set(qos.reliability == BORA_RELIABLE ? Reliability::Reliable() : Reliability::BestEffort());
    if (qos.max_blocking_time)
        policies.get<Reliability>().max_blocking_time(to_duration(qos.max_blocking_time));
    set(Durability(static_cast<DurabilityKind::Type>(qos.durability)));
    set(History(static_cast<HistoryKind::Type>(qos.history), depth(qos.depth)));
    set(ResourceLimits(limit(qos.max_samples), limit(qos.max_instances),
                       limit(qos.max_samples_per_instance)));
    /* What is announced for a volatile endpoint has no meaningful history for late joiners. */
    if (qos.durability || qos.exact)
        set(DurabilityService(
            to_duration(qos.service_cleanup_delay),
            qos.durability_depth == BORA_DEPTH_ALL ? HistoryKind::KEEP_ALL : HistoryKind::KEEP_LAST,
            depth(qos.durability_depth), limit(qos.service_max_samples),
            limit(qos.service_max_instances), limit(qos.service_max_samples_per_instance)));
    set(Liveliness(static_cast<LivelinessKind::Type>(qos.liveliness),
                   period(qos.liveliness_lease)));
    set(Ownership(static_cast<OwnershipKind::Type>(qos.ownership)));
    set(OwnershipStrength(qos.ownership_strength));
    set(DestinationOrder(static_cast<DestinationOrderKind::Type>(qos.destination_order)));
    set(Presentation(static_cast<PresentationAccessScopeKind::Type>(qos.access_scope),
                     qos.coherent_access, qos.ordered_access));
    set(Deadline(period(qos.deadline)));
    set(LatencyBudget(to_duration(qos.latency_budget)));
    set(Lifespan(period(qos.lifespan)));
    set(TransportPriority(qos.transport_priority));
    set(TimeBasedFilter(to_duration(qos.minimum_separation)));
    set(UserData(bytes(qos.user_data)));
    set(TopicData(bytes(qos.topic_data)));
    set(GroupData(bytes(qos.group_data)));
    set(EntityFactory(!qos.manual_enable));
    set(WriterDataLifecycle(!qos.no_autodispose));
    set(ReaderDataLifecycle(period(qos.autopurge_no_writers), period(qos.autopurge_disposed)));
    if (qos.representation)
        set(DataRepresentation({qos.representation == BORA_XCDR1 ? DataRepresentationId::XCDR1
                                                                 : DataRepresentationId::XCDR2}));
    uint32_t rules = qos.type_consistency;
    set(TypeConsistencyEnforcement(
        rules & BORA_DISALLOW_TYPE_COERCION ? TypeConsistencyKind::DISALLOW_TYPE_COERCION
                                            : TypeConsistencyKind::ALLOW_TYPE_COERCION,
        !(rules & BORA_CHECK_SEQUENCE_BOUNDS), !(rules & BORA_CHECK_STRING_BOUNDS),
        rules & BORA_IGNORE_MEMBER_NAMES, rules & BORA_PREVENT_TYPE_WIDENING,
        rules & BORA_FORCE_TYPE_VALIDATION));
    StringSeq partitions;
    for (const char *const *name = qos.partitions; name && *name; name++)
        partitions.emplace_back(*name);
    if (!partitions.empty())
        set(Partition(partitions));
    return policies;
}

} // namespace bora::cxx
