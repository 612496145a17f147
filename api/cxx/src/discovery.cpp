/* The find and discovery functions, and the built-in topics. */
#include "api/cxx/src/builtin.hpp"
#include "api/cxx/src/sub.hpp"

#include <bora/builtin.h>
#include <bora/cxx/cyclone.hpp>
#include <bora/discovery.h>

#include <cstring>

using namespace dds::core::policy;
using namespace dds::topic;
using dds::core::InstanceHandle;
using dds::domain::DomainParticipant;

#define DEFINE_DESCRIPTOR(Data)                                     \
    const bora_type &bora::cxx::Type<Data>::descriptor()            \
    {                                                               \
        static constexpr bora_type type{name, keyed, sizeof(Data)}; \
        return type;                                                \
    }
DEFINE_DESCRIPTOR(ParticipantBuiltinTopicData)
DEFINE_DESCRIPTOR(TopicBuiltinTopicData)
DEFINE_DESCRIPTOR(PublicationBuiltinTopicData)
DEFINE_DESCRIPTOR(SubscriptionBuiltinTopicData)

namespace bora::cxx
{
namespace
{

const struct BuiltinTopic {
    const char *name;
    const bora_type *(*type)();
    bora_builtin_kind kind;
} builtin_topics[] = {
    {"DCPSParticipant", type_of<ParticipantBuiltinTopicData>, BORA_DCPS_PARTICIPANTS},
    {"DCPSPublication", type_of<PublicationBuiltinTopicData>, BORA_DCPS_PUBLICATIONS},
    {"DCPSSubscription", type_of<SubscriptionBuiltinTopicData>, BORA_DCPS_SUBSCRIPTIONS},
    {"DCPSTopic", type_of<TopicBuiltinTopicData>, BORA_DCPS_TOPICS},
};

BuiltinTopicKey to_key(const uint8_t *guid)
{
    std::array<uint8_t, sizeof(bora_guid)> bytes{};
    memcpy(bytes.data(), guid, bytes.size());
    return BuiltinTopicKey().value(bytes);
}

template <class Sequence> bora_bytes bytes_of(const Sequence &octets)
{
    return {octets._buffer, octets._length};
}

/* It points into `announced`, and leaves the partitions out. `data` has the service's policy. */
template <class Data> bora_qos to_qos(const bora_AnnouncedQos &announced, const Data &data)
{
    bora_qos qos{};
#define TAKE(field) qos.field = static_cast<decltype(qos.field)>(announced.field)
    TAKE(reliability), TAKE(durability), TAKE(history), TAKE(depth), TAKE(durability_depth);
    TAKE(liveliness), TAKE(liveliness_lease), TAKE(ownership), TAKE(ownership_strength);
    TAKE(destination_order), TAKE(access_scope), TAKE(coherent_access), TAKE(ordered_access);
    TAKE(transport_priority), TAKE(deadline), TAKE(latency_budget), TAKE(lifespan);
    TAKE(minimum_separation);
    qos.service_cleanup_delay = data.service_cleanup_delay;
    qos.service_max_samples = data.service_max_samples;
    qos.service_max_instances = data.service_max_instances;
    qos.service_max_samples_per_instance = data.service_max_samples_per_instance;
    qos.user_data = bytes_of(announced.user_data);
    qos.topic_data = bytes_of(announced.topic_data);
    qos.group_data = bytes_of(announced.group_data);
    return qos;
}

/* A sample of the C API's, decoded from a loan. */
template <class Data> class Decoded
{
    const bora_type &type_;

  public:
    Decoded(const bora_type &type, const bora_loan &loan) : type_(type)
    {
        if (type.decode(loan.payload, loan.size, &data) < 0) {
            type.release(&data);
            throw dds::core::OutOfResourcesError("out of memory");
        }
    }
    Decoded(const Decoded &) = delete;
    Decoded &operator=(const Decoded &) = delete;
    ~Decoded()
    {
        type_.release(&data);
    }

    Data data{};
};

void describe(const bora_ParticipantData &data, Announcement::Fields &fields)
{
    const uint8_t *bytes = data.user_data._buffer;
    fields.policies.get<UserData>() = UserData(bytes, bytes + data.user_data._length);
}

void describe(const bora_EndpointDetails &details, Announcement::Fields &fields)
{
    const bora_EndpointData &data = details.endpoint;
    fields.participant = to_key(data.participant);
    fields.topic_name = data.topic_name;
    fields.type_name = data.type_name;
    std::vector<const char *> partitions(data.qos.partitions._buffer,
                                         data.qos.partitions._buffer + data.qos.partitions._length);
    partitions.push_back(nullptr);
    bora_qos qos = to_qos(data.qos, details);
    qos.partitions = partitions.data();
    fields.policies = to_policies(qos);
}

void describe(const bora_TopicData &data, Announcement::Fields &fields)
{
    fields.topic_name = data.name;
    fields.type_name = data.type_name;
    bora_qos qos = to_qos(data.qos, data);
    qos.max_blocking_time = data.max_blocking_time;
    qos.max_samples = data.max_samples;
    qos.max_instances = data.max_instances;
    qos.max_samples_per_instance = data.max_samples_per_instance;
    fields.policies = to_policies(qos);
}

/* Adds a reference to the object, unless it is being closed. */
void add(References &found, Link link)
{
    if (link.object && !link.object->closed)
        found.emplace_back(std::move(link));
}

/* What a C function lists, which is given an array and its size, and returns how many there are. */
template <class Item, class List> std::vector<Item> list(List fill)
{
    std::vector<Item> items;
    for (size_t room = 0;; room = items.size()) {
        items.resize(check(fill(items.data(), room)));
        if (items.size() <= room)
            return items;
    }
}

bora_participant *native_participant(const DomainParticipant &participant)
{
    return open_core<EntityCore>(participant).as<bora_participant>();
}

bora_guid guid_of(const DomainParticipant &participant, const InstanceHandle &handle)
{
    bora_guid guid;
    check_key(bora_guid_of_instance(native_participant(participant), handle.handle(), &guid));
    return guid;
}

template <class Data>
void add_builtin_reader(const dds::sub::Subscriber &subscriber, const char *name, References &kept)
{
    References found = find_endpoints(subscriber, name);
    if (!found.empty())
        return kept.push_back(found.front());
    dds::sub::qos::DataReaderQos qos;
    qos << Reliability::Reliable() << Durability::TransientLocal();
    dds::sub::DataReader<Data> reader(
        subscriber, Topic<Data>(subscriber.participant(), name, dds::topic::qos::TopicQos()), qos);
    reader.enable();
    kept.push_back(reader);
}

} // namespace

bora_topic *open_builtin_topic(bora_participant *participant, const std::string &name,
                               const bora_type *type)
{
    bora_topic *created = nullptr;
    for (const BuiltinTopic &topic : builtin_topics) {
        if (topic.type() != type)
            continue;
        if (name != topic.name)
            throw dds::core::InvalidArgumentError(std::string(type->name) +
                                                  " is only for the topic " + topic.name);
        check(bora_builtin_topic(participant, topic.kind, &created));
    }
    return created;
}

void decode_builtin(const bora_type *type, const bora_loan &loan, void *sample)
{
    Announcement::Fields &fields = static_cast<Announcement *>(sample)->fields;
    fields = {};
    fields.key = to_key(loan.info.key_hash); /* a key of 16 bytes is its own hash */
    if (!loan.payload)
        return;
    if (type == type_of<ParticipantBuiltinTopicData>())
        describe(Decoded<bora_ParticipantData>(bora_ParticipantData_type, loan).data, fields);
    else if (type == type_of<TopicBuiltinTopicData>())
        describe(Decoded<bora_TopicData>(bora_TopicData_type, loan).data, fields);
    else
        describe(Decoded<bora_EndpointDetails>(bora_EndpointDetails_type, loan).data, fields);
}

int get_builtin_key(bora_reader *reader, bora_instance instance, void *sample)
{
    const bora_type *type = bora_reader_type(reader);
    std::vector<uint64_t> data(type ? type->sample_size / sizeof(uint64_t) + 1 : 0);
    int result = bora_reader_key(reader, instance, data.data());
    if (result < 0 || !type)
        return result;
    static_cast<Announcement *>(sample)->fields.key =
        to_key(reinterpret_cast<uint8_t *>(data.data()));
    type->release(data.data());
    return 0;
}

References find_endpoints(const dds::core::Entity &group, const std::string &topic_name)
{
    References found;
    for (const auto &child : open_core<EntityCore>(group).children()) {
        const TopicDescription &topic =
            child->kind == READERS ? static_cast<EndpointCore<dds::sub::Subscriber> &>(*child).topic
                                   : static_cast<EndpointCore<dds::pub::Publisher> &>(*child).topic;
        if (topic.name() == topic_name)
            add(found, child->share());
    }
    return found;
}

References find_readers(const dds::sub::Subscriber &subscriber,
                        const dds::sub::status::DataState &state)
{
    auto *native = open_core<EntityCore>(subscriber).as<bora_subscriber>();
    References found;
    for (bora_reader *reader : list<bora_reader *>([&](bora_reader **readers, size_t room) {
             return bora_subscriber_readers(native, to_states(state), readers, room);
         }))
        if (auto core = EntityCore::find(reader))
            add(found, core->share());
    return found;
}

References find_topics(const DomainParticipant &participant, const std::string &name)
{
    auto &core = open_core<ParticipantCore>(participant);
    References all, found;
    for (const auto &child : core.children())
        if (child->kind == TOPICS)
            add(all, child->share());
    std::vector<std::weak_ptr<Object>> filtered_topics;
    {
        Lock lock(tree_mutex());
        filtered_topics = core.filtered_topics;
    }
    for (const auto &filtered : filtered_topics)
        add(all, {filtered.lock()});
    for (const Reference &topic : all)
        if (name.empty() || name == (topic.is(TOPICS) ? core_of<TopicCore>(topic).name
                                                      : core_of<FilteredTopicCore>(topic).name))
            found.push_back(topic);
    return found;
}

/* The C API's topic is only asked for its QoS, since a C++ topic makes its own. */
References discover_topic(const DomainParticipant &participant, const std::string &name,
                          const bora_type *type, const dds::core::Duration &timeout)
{
    bora_topic *topic;
    int result = bora_find_topic(native_participant(participant), name.c_str(), type,
                                 to_timeout(timeout), &topic);
    if (result == -ETIMEDOUT)
        return {};
    check(result);
    bora_qos *qos = nullptr;
    result = bora_get_qos(BORA_ENTITY(topic), &qos);
    std::unique_ptr<bora_qos, void (*)(bora_qos *)> owned(qos, bora_qos_free);
    bora_topic_delete(topic);
    check(result);
    References found = find_topics(participant, name);
    for (const auto &other : EntityCore::all(TOPICS))
        if (!type && static_cast<TopicCore &>(*other).name == name)
            type = other->type;
    if (found.empty() && type)
        found.emplace_back(
            make_topic(participant, name, type, {},
                       dds::topic::qos::TopicQos().policies(to_policies(*qos)).policies(), {}));
    return found;
}

dds::core::InstanceHandleSeq matched(const dds::core::Entity &endpoint)
{
    dds::core::InstanceHandleSeq handles;
    for (const bora_guid &guid : list<bora_guid>([&](bora_guid *guids, size_t room) {
             return bora_matched(endpoint.native(), guids, room);
         }))
        handles.emplace_back(bora_instance_of_guid(guid));
    return handles;
}

void describe_matched(const dds::core::Entity &endpoint, const InstanceHandle &handle,
                      Announcement &announcement)
{
    auto *participant =
        reinterpret_cast<bora_participant *>(bora_get_parent(bora_get_parent(endpoint.native())));
    bora_guid guid;
    bora_entity_data *data;
    check_key(bora_guid_of_instance(participant, handle.handle(), &guid));
    check_key(bora_matched_data(endpoint.native(), guid, &data));
    std::unique_ptr<bora_entity_data, void (*)(bora_entity_data *)> owned(data,
                                                                          bora_entity_data_free);
    announcement.fields = {to_key(data->guid.bytes), to_key(data->participant.bytes),
                           data->topic_name, data->type_name, to_policies(*data->qos)};
}

void ignore(const DomainParticipant &participant, const InstanceHandle &handle, Kinds kind)
{
    auto call = kind == PARTICIPANTS ? bora_ignore_participant
                : kind == TOPICS     ? bora_ignore_topic
                : kind == WRITERS    ? bora_ignore_publication
                                     : bora_ignore_subscription;
    check(call(native_participant(participant), guid_of(participant, handle)));
}

} // namespace bora::cxx

using namespace bora::cxx;

DomainParticipant dds::domain::find(uint32_t id)
{
    References found;
    for (const auto &core : EntityCore::all(PARTICIPANTS))
        if (id == DDS_DOMAIN_DEFAULT || id == static_cast<ParticipantCore &>(*core).domain)
            add(found, core->share());
    return first<DomainParticipant>(found);
}

/* Readers keep their subscriber open, so it cannot keep them: the result shares both. */
dds::sub::Subscriber dds::sub::builtin_subscriber(const DomainParticipant &participant)
{
    auto &core = open_core<ParticipantCore>(participant);
    auto kept = std::make_shared<References>();
    Subscriber subscriber = core::null;
    Lock lock(tree_mutex());
    add(*kept, {core.builtin_subscriber.lock()});
    subscriber = kept->empty() ? Subscriber(participant, qos::SubscriberQos())
                               : Subscriber(kept->front().link());
    subscriber.enable();
    core.builtin_subscriber = subscriber.link().object;
    kept->push_back(subscriber);
    add_builtin_reader<ParticipantBuiltinTopicData>(subscriber, builtin_topics[0].name, *kept);
    add_builtin_reader<PublicationBuiltinTopicData>(subscriber, builtin_topics[1].name, *kept);
    add_builtin_reader<SubscriptionBuiltinTopicData>(subscriber, builtin_topics[2].name, *kept);
    add_builtin_reader<TopicBuiltinTopicData>(subscriber, builtin_topics[3].name, *kept);
    return Subscriber(Link{{kept, subscriber.link().object.get()}});
}
