/* The find and discovery functions, and the built-in topics. */
#include "api/cxx/src/builtin.hpp"
#include "api/cxx/src/sub.hpp"

#include <bora/builtin.h>
#include <bora/cxx/cyclone.hpp>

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

/* It points into `announced`, and leaves the partitions out. */
bora_qos to_qos(const bora_AnnouncedQos &announced)
{
    bora_qos qos{};
#define TAKE(field) qos.field = static_cast<decltype(qos.field)>(announced.field)
    TAKE(reliability), TAKE(durability), TAKE(history), TAKE(depth), TAKE(durability_depth);
    TAKE(liveliness), TAKE(liveliness_lease), TAKE(ownership), TAKE(ownership_strength);
    TAKE(destination_order), TAKE(access_scope), TAKE(coherent_access), TAKE(ordered_access);
    TAKE(transport_priority), TAKE(deadline), TAKE(latency_budget), TAKE(lifespan);
    TAKE(minimum_separation), TAKE(service_cleanup_delay), TAKE(service_max_samples);
    TAKE(service_max_instances), TAKE(service_max_samples_per_instance);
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

void describe(const bora_EndpointData &data, Announcement::Fields &fields)
{
    fields.participant = to_key(data.participant);
    fields.topic_name = data.topic_name;
    fields.type_name = data.type_name;
    std::vector<const char *> partitions(data.qos.partitions._buffer,
                                         data.qos.partitions._buffer + data.qos.partitions._length);
    partitions.push_back(nullptr);
    bora_qos qos = to_qos(data.qos);
    qos.partitions = partitions.data();
    fields.policies = to_policies(qos);
}

/* Adds a reference to the object, unless it is being closed. */
void add(References &found, const std::weak_ptr<Object> &owner)
{
    if (auto object = owner.lock(); object && !object->closed)
        found.emplace_back(Link{std::move(object)});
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
    if (type == type_of<TopicBuiltinTopicData>())
        throw dds::core::UnsupportedError(
            "there is no DCPSTopic: DCPSPublication and DCPSSubscription name their topics");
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
    else
        describe(Decoded<bora_EndpointData>(bora_EndpointData_type, loan).data, fields);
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
            add(found, child->owner);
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
            add(found, core->owner);
    return found;
}

References find_topics(const DomainParticipant &participant, const std::string &name)
{
    auto &core = open_core<ParticipantCore>(participant);
    References all, found;
    for (const auto &child : core.children())
        if (child->kind == TOPICS)
            add(all, child->owner);
    {
        Lock lock(tree_mutex());
        for (const auto &filtered : core.filtered_topics)
            add(all, filtered);
    }
    for (const Reference &topic : all)
        if (name.empty() || name == (topic.is(TOPICS) ? core_of<TopicCore>(topic).name
                                                      : core_of<FilteredTopicCore>(topic).name))
            found.push_back(topic);
    return found;
}

} // namespace bora::cxx

using namespace bora::cxx;

DomainParticipant dds::domain::find(uint32_t id)
{
    References found;
    for (const auto &core : EntityCore::all(PARTICIPANTS))
        if (id == DDS_DOMAIN_DEFAULT || id == static_cast<ParticipantCore &>(*core).domain)
            add(found, core->owner);
    return first<DomainParticipant>(found);
}

/* Readers keep their subscriber open, so it cannot keep them: the result shares both. */
dds::sub::Subscriber dds::sub::builtin_subscriber(const DomainParticipant &participant)
{
    auto &core = open_core<ParticipantCore>(participant);
    auto kept = std::make_shared<References>();
    Subscriber subscriber = core::null;
    Lock lock(tree_mutex());
    add(*kept, core.builtin_subscriber);
    subscriber = kept->empty() ? Subscriber(participant, qos::SubscriberQos())
                               : Subscriber(kept->front().link());
    subscriber.enable();
    core.builtin_subscriber = subscriber.link().object;
    kept->push_back(subscriber);
    add_builtin_reader<ParticipantBuiltinTopicData>(subscriber, builtin_topics[0].name, *kept);
    add_builtin_reader<PublicationBuiltinTopicData>(subscriber, builtin_topics[1].name, *kept);
    add_builtin_reader<SubscriptionBuiltinTopicData>(subscriber, builtin_topics[2].name, *kept);
    return Subscriber(Link{{kept, subscriber.link().object.get()}});
}
