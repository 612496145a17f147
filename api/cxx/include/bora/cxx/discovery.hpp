/* Finding this process's entities, and learning of and ignoring other processes'. A function that
 * finds several puts them at an iterator, up to a most if it has one, and returns how many. */
#pragma once

#include <bora/cxx/builtin.hpp>
#include <bora/cxx/listener.hpp>

namespace bora::cxx
{

using References = std::vector<Reference>;

/* Those of that topic's name, oldest first. */
BORA_API References find_endpoints(const dds::core::Entity &group, const std::string &topic_name);
BORA_API References find_readers(const dds::sub::Subscriber &subscriber,
                                 const dds::sub::status::DataState &state);
/* Filtered topics are included. An empty name finds all. */
BORA_API References find_topics(const dds::domain::DomainParticipant &participant,
                                const std::string &name);
/* Waits until the participant or a peer has that topic. If the participant has not, this makes
 * it with `type`, or else with the type that another participant of this process gives it. */
BORA_API References discover_topic(const dds::domain::DomainParticipant &participant,
                                   const std::string &name, const bora_type *type,
                                   const dds::core::Duration &timeout);
BORA_API dds::core::InstanceHandleSeq matched(const dds::core::Entity &endpoint);
BORA_API void describe_matched(const dds::core::Entity &endpoint,
                               const dds::core::InstanceHandle &handle, Announcement &data);
BORA_API void ignore(const dds::domain::DomainParticipant &participant,
                     const dds::core::InstanceHandle &handle, Kinds kind);

/* The kinds and the type of the objects that a class of reference can hold. */
template <class Class> struct Holds {
    static constexpr uint32_t kinds = std::is_same_v<Class, dds::topic::AnyTopic> ? TOPICS : ~0u;
    static const bora_type *type()
    {
        return nullptr;
    }
};
template <template <class> class Class, class T> struct Holds<Class<T>> {
    static constexpr uint32_t kinds = std::is_same_v<Class<T>, dds::topic::ContentFilteredTopic<T>>
                                          ? FILTERED_TOPICS
                                          : TOPICS | WRITERS | READERS;
    static const bora_type *type()
    {
        return type_of<T>();
    }
};

template <class Class, class Iterator>
uint32_t put(const References &found, Iterator into, uint32_t most = UINT32_MAX)
{
    uint32_t count = 0;
    for (const Reference &one : found) {
        if (count < most && one.is(Holds<Class>::kinds, Holds<Class>::type())) {
            *into++ = Class(one.link());
            count++;
        }
    }
    return count;
}

/* The first that fits, or null. */
template <class Class> Class first(const References &found)
{
    Class result = dds::core::null;
    put<Class>(found, &result, 1);
    return result;
}

template <class Iterator>
uint32_t put_matched(const dds::core::Entity &endpoint, Iterator into, uint32_t most)
{
    dds::core::InstanceHandleSeq handles = matched(endpoint);
    uint32_t count = 0;
    for (; count < most && count < handles.size(); count++)
        *into++ = handles[count];
    return count;
}

} // namespace bora::cxx

/* Each namespace ignores its own kind of entity, by one handle or by a range of them. */
#define BORA_CXX_IGNORE(kind)                                                                \
    inline void ignore(const domain::DomainParticipant &participant,                         \
                       const core::InstanceHandle &handle)                                   \
    {                                                                                        \
        bora::cxx::ignore(participant, handle, bora::cxx::kind);                             \
    }                                                                                        \
    template <class Iterator>                                                                \
    void ignore(const domain::DomainParticipant &participant, Iterator first, Iterator last) \
    {                                                                                        \
        for (; first != last; ++first)                                                       \
            bora::cxx::ignore(participant, *first, bora::cxx::kind);                         \
    }

namespace dds::domain
{

/* A participant of this process in that domain, or null. */
BORA_API DomainParticipant find(uint32_t id);

BORA_CXX_IGNORE(PARTICIPANTS)

} // namespace dds::domain

namespace dds::topic
{

/* Null if the participant has no such topic. */
template <class Class>
Class find(const domain::DomainParticipant &participant, const std::string &name)
{
    return name.empty() ? core::null
                        : bora::cxx::first<Class>(bora::cxx::find_topics(participant, name));
}

/* Null if the time runs out. */
template <class Class>
Class discover(const domain::DomainParticipant &participant, const std::string &name,
               const core::Duration &timeout = core::Duration::infinite())
{
    return bora::cxx::first<Class>(
        bora::cxx::discover_topic(participant, name, bora::cxx::Holds<Class>::type(), timeout));
}

template <class Class, class Iterator>
uint32_t discover(const domain::DomainParticipant &participant, Iterator into, uint32_t most)
{
    return bora::cxx::put<Class>(bora::cxx::find_topics(participant, {}), into, most);
}

template <class Class, class Inserter>
uint32_t discover_all(const domain::DomainParticipant &participant, Inserter into)
{
    return discover<Class>(participant, into, UINT32_MAX);
}

BORA_CXX_IGNORE(TOPICS)

} // namespace dds::topic

namespace dds::pub
{

template <class Writer, class Iterator>
uint32_t find(const Publisher &publisher, const std::string &topic_name, Iterator into,
              uint32_t most = UINT32_MAX)
{
    return bora::cxx::put<Writer>(bora::cxx::find_endpoints(publisher, topic_name), into, most);
}

template <class T> core::InstanceHandleSeq matched_subscriptions(const DataWriter<T> &writer)
{
    return bora::cxx::matched(writer);
}

template <class T, class Iterator>
uint32_t matched_subscriptions(const DataWriter<T> &writer, Iterator into, uint32_t most)
{
    return bora::cxx::put_matched(writer, into, most);
}

template <class T>
topic::SubscriptionBuiltinTopicData matched_subscription_data(const DataWriter<T> &writer,
                                                              const core::InstanceHandle &handle)
{
    topic::SubscriptionBuiltinTopicData data;
    bora::cxx::describe_matched(writer, handle, data);
    return data;
}

/* As the standard has it, this namespace's ignores writers, and dds::sub's readers. */
BORA_CXX_IGNORE(WRITERS)

} // namespace dds::pub

namespace dds::sub
{

/* It has a reader for each built-in topic. Those last while the result or a copy does, or while the
 * program has its own reference to them. */
BORA_API Subscriber builtin_subscriber(const domain::DomainParticipant &participant);

template <class Reader, class Iterator>
uint32_t find(const Subscriber &subscriber, const std::string &topic_name, Iterator into,
              uint32_t most = UINT32_MAX)
{
    return bora::cxx::put<Reader>(bora::cxx::find_endpoints(subscriber, topic_name), into, most);
}

template <class Reader, class T = void, class Iterator>
uint32_t find(const Subscriber &subscriber, const topic::TopicDescription &topic, Iterator into,
              uint32_t most = UINT32_MAX)
{
    return find<Reader>(subscriber, topic.name(), into, most);
}

/* The readers that have a sample in that state. */
template <class Reader, class Iterator>
uint32_t find(const Subscriber &subscriber, const status::DataState &wanted, Iterator into,
              uint32_t most = UINT32_MAX)
{
    return bora::cxx::put<Reader>(bora::cxx::find_readers(subscriber, wanted), into, most);
}

template <class T> core::InstanceHandleSeq matched_publications(const DataReader<T> &reader)
{
    return bora::cxx::matched(reader);
}

template <class T, class Iterator>
uint32_t matched_publications(const DataReader<T> &reader, Iterator into, uint32_t most)
{
    return bora::cxx::put_matched(reader, into, most);
}

template <class T>
topic::PublicationBuiltinTopicData matched_publication_data(const DataReader<T> &reader,
                                                            const core::InstanceHandle &handle)
{
    topic::PublicationBuiltinTopicData data;
    bora::cxx::describe_matched(reader, handle, data);
    return data;
}

BORA_CXX_IGNORE(READERS)

} // namespace dds::sub

#undef BORA_CXX_IGNORE
