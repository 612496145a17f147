/* What participants and topics hold. */
#pragma once

#include "api/cxx/src/entity.hpp"

#include <bora/cxx/topic.hpp>
#include <bora/query.h>

namespace bora::cxx
{

class ParticipantCore : public EntityCore
{
  public:
    explicit ParticipantCore(const Policies &initial)
        : EntityCore(PARTICIPANTS, nullptr, initial, 0,
                     writer_statuses | reader_statuses | BORA_DATA_ON_READERS |
                         BORA_INCONSISTENT_TOPIC)
    {
    }

    uint32_t domain = 0;
    /* These are guarded by the tree's lock. */
    Policies publisher_defaults, subscriber_defaults, topic_defaults;
    std::vector<std::weak_ptr<Object>> filtered_topics;
    std::weak_ptr<Object> builtin_subscriber;
};

class TopicCore : public ChildCore<dds::domain::DomainParticipant>
{
  public:
    TopicCore(const dds::domain::DomainParticipant &participant, std::string topic_name,
              const bora_type *of_type, const std::string &announced_type, const Policies &initial);
    ~TopicCore() override;
    void check_closable() const override;

    const std::string name, type_name;
    bora_type announced; /* `type`, with `type_name` */
    bool is_builtin = false;
    std::shared_ptr<LastWrite> last_write; /* null unless reads are to wait for it */
};

/* An empty `announced_type` means the type's own name. */
Link make_topic(const dds::domain::DomainParticipant &participant, const std::string &name,
                const bora_type *type, const std::string &announced_type, const Policies &initial,
                const Listener &observer);

/* A filter as the C API has it, which points into that. */
class NativeFilter
{
    std::vector<const char *> parameters_;

  public:
    explicit NativeFilter(const dds::topic::Filter &source)
        : parameters_(to_array(source.parameter_list()))
    {
        if (source.expression().empty())
            return;
        filter.expression = source.expression().c_str();
        filter.parameters = parameters_.data();
    }

    bora_content_filter filter{};
};

class FilteredTopicCore : public Object
{
  public:
    FilteredTopicCore(const dds::topic::AnyTopic &topic, std::string topic_name,
                      dds::topic::Filter initial);
    ~FilteredTopicCore() override;

    const dds::topic::AnyTopic related;
    const std::string name;
    bora_filtered_topic *handle = nullptr;
    /* These are guarded by the tree's lock. */
    dds::topic::Filter filter;
    FilterFunction function;
};

/* The topic itself, or the one that it filters. Throws if that has been closed. */
TopicCore &topic_of(const dds::topic::TopicDescription &description);

/* A writer or a reader. */
template <class Group> class EndpointCore : public ChildCore<Group>
{
  public:
    EndpointCore(const Group &group, const dds::topic::TopicDescription &of, Kinds of_kind,
                 const Policies &initial, uint32_t own)
        : ChildCore<Group>(group, of_kind, topic_of(of).type, initial, own, 0), topic(of),
          last_write(topic_of(of).last_write.get())
    {
    }

    const dds::topic::TopicDescription topic;
    LastWrite *const last_write;
};

/* Throws unless an endpoint's IgnoreLocal, or its group's, is what its participant gives anyway. */
void check_ignore_local(const Policies &policies,
                        const dds::domain::DomainParticipant &participant);

/* Makes a publisher or a subscriber with the C API's function for it. */
template <class Handle>
Link make_group(const dds::domain::DomainParticipant &participant, Kinds kind,
                const Policies &initial, const Listener &observer,
                int (*create_native)(bora_participant *, const bora_group_options *, Handle **))
{
    check_ignore_local(initial, participant);
    NativeQos native(initial, kind);
    auto create = [&](GroupCore &, const bora_listener &listener) {
        bora_group_options options{};
        options.qos = native.qos;
        options.listener = listener;
        Handle *created;
        check_qos(create_native(open_core<EntityCore>(participant).as<bora_participant>(), &options,
                                &created));
        return created;
    };
    bool publishes = kind == PUBLISHERS;
    return EntityCore::make<GroupCore>(observer, create, participant, kind, nullptr, initial,
                                       publishes ? 0 : BORA_DATA_ON_READERS,
                                       publishes ? writer_statuses : reader_statuses);
}

/* Passes a status of a child to a listener of a publisher, subscriber or participant. */
template <class Observer>
Listener group_listener(Observer *observer, const dds::core::status::StatusMask &mask);

} // namespace bora::cxx
