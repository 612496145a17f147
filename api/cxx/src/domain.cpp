#include "api/cxx/src/domain.hpp"

#include "api/cxx/src/builtin.hpp"
#include "api/cxx/src/cyclone_config.hpp"
#include "api/cxx/src/exit.hpp"

#include <bora/cxx/cyclone.hpp>
#include <bora/cxx/listener.hpp>

#include <algorithm>

using namespace bora::cxx;
using dds::core::status::StatusMask;

namespace bora::cxx
{
namespace
{

template <class Observer> void notify_group(void *object, Link &&entity, const bora_status &status)
{
    using namespace dds;
    auto *observer = static_cast<Observer *>(object);
    if constexpr (std::is_base_of_v<pub::PublisherListener, Observer>) {
        if (status.kind & writer_statuses)
            return notify_writer<Observer, pub::AnyDataWriter>(observer, std::move(entity), status);
    }
    if constexpr (std::is_base_of_v<topic::AnyTopicListener, Observer>) {
        if (status.kind == BORA_INCONSISTENT_TOPIC)
            return notify_topic<Observer, topic::AnyTopic>(observer, std::move(entity), status);
    }
    if constexpr (std::is_base_of_v<sub::SubscriberListener, Observer>) {
        if (status.kind != BORA_DATA_ON_READERS)
            return notify_reader<Observer, sub::AnyDataReader>(observer, std::move(entity), status);
        sub::Subscriber subscriber(std::move(entity));
        observer->on_data_on_readers(subscriber);
    }
}

/* Guarded by the tree's lock, and never destroyed. */
Policies &participant_defaults()
{
    static Policies &defaults = *new Policies;
    return defaults;
}

Link make_participant(uint32_t id, const Policies &initial, const Listener &observer,
                      const std::string &config)
{
    NativeQos native(initial, PARTICIPANTS);
    auto ignored = initial.get<policy::IgnoreLocal>().kind();
    if (ignored == policy::IgnoreLocalKind::PROCESS)
        throw dds::core::UnsupportedError(
            "IgnoreLocal can be for a participant, but not for a process");
    if (!Engine::is_open() && !ListenerCall::is_running())
        await_background(); /* the last engine may still have the port */
    auto create = [&](ParticipantCore &core, const bora_listener &listener) {
        core.engine = Engine::open(id, config);
        core.domain = id;
        bora_participant_options options{};
        options.user_data = native.qos.user_data.data;
        options.user_data_size = native.qos.user_data.size;
        options.manual_enable = native.qos.manual_enable;
        options.ignore_local = ignored == policy::IgnoreLocalKind::PARTICIPANT;
        options.listener = listener;
        options.exact = true;
        bora_participant *created;
        check(bora_participant_create(core.engine->handle, id, &options, &created));
        return created;
    };
    return EntityCore::make<ParticipantCore>(observer, create, initial);
}

Link make_filtered_topic(const dds::topic::AnyTopic &related, const std::string &name,
                         const dds::topic::Filter &filter)
{
    auto core = std::make_shared<FilteredTopicCore>(related, name, filter);
    auto &known = core_of<ParticipantCore>(related.domain_participant()).filtered_topics;
    Lock lock(tree_mutex());
    known.erase(
        std::remove_if(known.begin(), known.end(), [](const auto &one) { return one.expired(); }),
        known.end());
    known.push_back(core);
    return {std::move(core)};
}

FilteredTopicCore &open_filtered(const dds::topic::TopicDescription &description)
{
    topic_of(description);
    return core_of<FilteredTopicCore>(description);
}

} // namespace

template <class Observer> Listener group_listener(Observer *observer, const StatusMask &mask)
{
    return {observer, notify_group<Observer>, mask};
}
template Listener group_listener(dds::pub::PublisherListener *, const StatusMask &);
template Listener group_listener(dds::sub::SubscriberListener *, const StatusMask &);

Link make_topic(const dds::domain::DomainParticipant &participant, const std::string &name,
                const bora_type *type, const std::string &announced_type, const Policies &initial,
                const Listener &observer)
{
    NativeQos native(initial, TOPICS);
    auto create = [&](TopicCore &core, const bora_listener &listener) {
        auto *parent = open_core<EntityCore>(participant).as<bora_participant>();
        bora_topic *created = open_builtin_topic(parent, name, type);
        if ((core.is_builtin = created != nullptr))
            return created;
        bora_topic_options options{};
        options.qos = &native.qos;
        options.listener = listener;
        int result = bora_topic_create(parent, name.c_str(), &core.announced, &options, &created);
        if (result == -EEXIST)
            throw dds::core::InconsistentPolicyError(bora_last_error());
        check(result);
        return created;
    };
    return EntityCore::make<TopicCore>(observer, create, participant, name, type, announced_type,
                                       initial);
}

void check_ignore_local(const Policies &policies, const dds::domain::DomainParticipant &participant)
{
    const auto &wanted = policies.get<policy::IgnoreLocal>();
    if (wanted != policy::IgnoreLocal::None() &&
        wanted != participant.qos().policy<policy::IgnoreLocal>())
        throw dds::core::UnsupportedError("IgnoreLocal has to be set in the participant's QoS");
}

TopicCore::TopicCore(const dds::domain::DomainParticipant &participant, std::string topic_name,
                     const bora_type *of_type, const std::string &announced_type,
                     const Policies &initial)
    : ChildCore(participant, TOPICS, of_type, initial, BORA_INCONSISTENT_TOPIC, 0),
      name(std::move(topic_name)),
      type_name(announced_type.empty() ? of_type->name : announced_type), announced(*of_type)
{
    announced.name = type_name.c_str();
    if (!replaces_cyclone())
        return;
    Lock lock(tree_mutex());
    auto &shared = engine->last_writes[name];
    last_write = shared ? shared : shared = std::make_shared<LastWrite>();
}

TopicCore::~TopicCore()
{
    /* In a child of fork(), the lock may belong to a thread that is not there. */
    if (!last_write || is_forked())
        return;
    Lock lock(tree_mutex());
    if (last_write.use_count() == 2)
        engine->last_writes.erase(name);
    last_write.reset();
}

void TopicCore::check_closable() const
{
    bool used = false;
    for (const auto &endpoint : all(WRITERS | READERS))
        used |= bora_get_topic(endpoint->handle) == as<bora_topic>();
    for (const Reference &one : find_topics(parent, {}))
        used |= one.is(FILTERED_TOPICS) &&
                &core_of<TopicCore>(core_of<FilteredTopicCore>(one).related) == this;
    if (used)
        throw dds::core::PreconditionNotMetError("topic '" + name +
                                                 "' still has writers, readers or filtered topics");
}

FilteredTopicCore::FilteredTopicCore(const dds::topic::AnyTopic &topic, std::string topic_name,
                                     dds::topic::Filter initial)
    : Object(FILTERED_TOPICS, open_core<TopicCore>(topic).type), related(topic),
      name(std::move(topic_name)), filter(std::move(initial))
{
    NativeFilter native(filter);
    check(bora_filtered_topic_create(core_of<TopicCore>(related).as<bora_topic>(), name.c_str(),
                                     &native.filter, &handle));
}

FilteredTopicCore::~FilteredTopicCore()
{
    if (!is_forked())
        bora_filtered_topic_delete(handle);
}

TopicCore &topic_of(const dds::topic::TopicDescription &description)
{
    if (description.is(FILTERED_TOPICS))
        return open_core<TopicCore>(open_core<FilteredTopicCore>(description).related);
    return open_core<TopicCore>(description);
}

} // namespace bora::cxx

namespace dds::domain
{

DomainParticipant::DomainParticipant(uint32_t id) : DomainParticipant(id, default_participant_qos())
{
}

DomainParticipant::DomainParticipant(uint32_t id, const qos::DomainParticipantQos &initial,
                                     Listener *observer, const StatusMask &mask,
                                     const std::string &config)
    : Entity(make_participant(id, initial.policies(), group_listener(observer, mask), config))
{
}

qos::DomainParticipantQos DomainParticipant::qos() const
{
    return get_qos<qos::DomainParticipantQos>(open_core<EntityCore>(*this).qos);
}

void DomainParticipant::qos(const qos::DomainParticipantQos &replacement)
{
    open_core<EntityCore>(*this).set_qos(replacement.policies());
}

void DomainParticipant::listener(Listener *observer, const StatusMask &mask)
{
    set_listener(group_listener(observer, mask));
}

uint32_t DomainParticipant::domain_id() const
{
    return open_core<ParticipantCore>(*this).domain;
}

void DomainParticipant::assert_liveliness()
{
    check(bora_assert_liveliness(native()));
}

bool DomainParticipant::contains_entity(const core::InstanceHandle &handle) const
{
    for (const auto &child : open_core<EntityCore>(*this).children()) {
        EntityCore::Cores family = child->children();
        family.push_back(child);
        for (const auto &one : family)
            if (!handle.is_nil() && handle == bora_instance_of_entity(one->handle))
                return true;
    }
    return false;
}

core::Time DomainParticipant::current_time() const
{
    native();
    return to_time(dds_time());
}

qos::DomainParticipantQos DomainParticipant::default_participant_qos()
{
    return get_qos<qos::DomainParticipantQos>(participant_defaults());
}

void DomainParticipant::default_participant_qos(const qos::DomainParticipantQos &replacement)
{
    set_defaults(participant_defaults(), replacement.policies(), PARTICIPANTS);
}

pub::qos::PublisherQos DomainParticipant::default_publisher_qos() const
{
    return get_qos<pub::qos::PublisherQos>(open_core<ParticipantCore>(*this).publisher_defaults);
}

DomainParticipant &
DomainParticipant::default_publisher_qos(const pub::qos::PublisherQos &replacement)
{
    set_defaults(open_core<ParticipantCore>(*this).publisher_defaults, replacement.policies(),
                 PUBLISHERS);
    return *this;
}

sub::qos::SubscriberQos DomainParticipant::default_subscriber_qos() const
{
    return get_qos<sub::qos::SubscriberQos>(open_core<ParticipantCore>(*this).subscriber_defaults);
}

DomainParticipant &
DomainParticipant::default_subscriber_qos(const sub::qos::SubscriberQos &replacement)
{
    set_defaults(open_core<ParticipantCore>(*this).subscriber_defaults, replacement.policies(),
                 SUBSCRIBERS);
    return *this;
}

topic::qos::TopicQos DomainParticipant::default_topic_qos() const
{
    return get_qos<topic::qos::TopicQos>(open_core<ParticipantCore>(*this).topic_defaults);
}

DomainParticipant &DomainParticipant::default_topic_qos(const topic::qos::TopicQos &replacement)
{
    set_defaults(open_core<ParticipantCore>(*this).topic_defaults, replacement.policies(), TOPICS);
    return *this;
}

} // namespace dds::domain

namespace dds::topic
{

const std::string &TopicDescription::name() const
{
    return is(FILTERED_TOPICS) ? open_filtered(*this).name : topic_of(*this).name;
}

const std::string &TopicDescription::type_name() const
{
    return topic_of(*this).type_name;
}

const domain::DomainParticipant &TopicDescription::domain_participant() const
{
    return topic_of(*this).parent;
}

AnyTopic::AnyTopic(const domain::DomainParticipant &participant, const std::string &topic_name,
                   const bora_type *type, const std::string &announced_type,
                   const qos::TopicQos &initial, const Listener &observer)
    : Entity(
          make_topic(participant, topic_name, type, announced_type, initial.policies(), observer))
{
}

qos::TopicQos AnyTopic::qos() const
{
    return get_qos<qos::TopicQos>(open_core<EntityCore>(*this).qos);
}

void AnyTopic::qos(const qos::TopicQos &replacement)
{
    open_core<EntityCore>(*this).set_qos(replacement.policies());
}

bool AnyTopic::is_keyless() const
{
    return !open_core<TopicCore>(*this).type->keyed;
}

AnyFilteredTopic::AnyFilteredTopic(const AnyTopic &related, const std::string &topic_name,
                                   const Filter &filter)
    : TopicDescription(make_filtered_topic(related, topic_name, filter))
{
}

const std::string &AnyFilteredTopic::filter_expression() const
{
    return open_filtered(*this).filter.expression();
}

core::StringSeq AnyFilteredTopic::filter_parameters() const
{
    FilteredTopicCore &core = open_filtered(*this);
    Lock lock(tree_mutex());
    return core.filter.parameter_list();
}

void AnyFilteredTopic::set_parameters(const core::StringSeq &values)
{
    FilteredTopicCore &core = open_filtered(*this);
    Lock lock(tree_mutex());
    check(bora_filtered_topic_set_parameters(core.handle, to_array(values).data()));
    core.filter.parameter_list(values);
}

void AnyFilteredTopic::set_function(FilterFunction function)
{
    FilteredTopicCore &core = open_filtered(*this);
    Lock lock(tree_mutex());
    core.function.swap(function);
}

const AnyTopic &AnyFilteredTopic::related_topic() const
{
    return open_filtered(*this).related;
}

void AnyFilteredTopic::close()
{
    FilteredTopicCore &core = open_filtered(*this);
    check(bora_filtered_topic_delete(core.handle));
    core.closed = true;
}

} // namespace dds::topic
