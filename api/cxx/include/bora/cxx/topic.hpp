/* Topics and content-filtered topics. */
#pragma once

#include <bora/cxx/domain.hpp>
#include <bora/cxx/samples.hpp>
#include <dds/topic/TopicTraits.hpp>

#include <functional>

namespace bora::cxx
{

template <class T> const bora_type *type_of()
{
    return &Type<T>::descriptor();
}

/* The parameters of a Filter, Query or QueryCondition. `Self` has parameter_list() to get them, and
 * to replace them. */
template <class Self> class Parameters
{
    const Self &self() const
    {
        return static_cast<const Self &>(*this);
    }

  public:
    using const_iterator = dds::core::StringSeq::const_iterator;
    using iterator = const_iterator;

    const_iterator begin() const
    {
        return self().parameter_list().begin();
    }
    const_iterator end() const
    {
        return self().parameter_list().end();
    }
    uint32_t parameters_length() const
    {
        return static_cast<uint32_t>(end() - begin());
    }
    template <class Iterator> void parameters(const Iterator &first, const Iterator &last)
    {
        static_cast<Self *>(this)->parameter_list(dds::core::StringSeq(first, last));
    }
    void add_parameter(const std::string &parameter)
    {
        dds::core::StringSeq longer = self().parameter_list();
        longer.push_back(parameter);
        static_cast<Self *>(this)->parameter_list(longer);
    }
};

using FilterFunction = std::function<bool(const void *sample, const dds::sub::SampleInfo &info)>;

template <class Observer, class Topic>
Listener topic_listener(Observer *observer, const dds::core::status::StatusMask &mask);

} // namespace bora::cxx

namespace dds::topic
{

template <class T> class TopicListener;

template <class T> class TopicInstance
{
    BORA_CXX_FIELD(TopicInstance, core::InstanceHandle, handle)
    BORA_CXX_FIELD(TopicInstance, T, sample)

    TopicInstance() : sample_()
    {
    }
    explicit TopicInstance(const core::InstanceHandle &instance, T value = T())
        : handle_(instance), sample_(std::move(value))
    {
    }
    operator core::InstanceHandle() const
    {
        return handle_;
    }
    T &sample()
    {
        return sample_;
    }
};

class BORA_API TopicDescription : public bora::cxx::Reference
{
    BORA_CXX_REFERENCE(TopicDescription, Reference)

    TopicDescription(const core::Entity &topic) : Reference(topic.as(bora::cxx::TOPICS))
    {
    }

    const std::string &name() const;
    const std::string &type_name() const;
    const domain::DomainParticipant &domain_participant() const;
};

/* It converts to a TopicDescription, and back. */
class BORA_API AnyTopic : public core::Entity
{
    BORA_CXX_REFERENCE(AnyTopic, Entity)

    AnyTopic(const Entity &any) : Entity(any.as(bora::cxx::TOPICS))
    {
    }
    AnyTopic(const TopicDescription &any) : Entity(any.as(bora::cxx::TOPICS))
    {
    }

    const std::string &name() const
    {
        return TopicDescription(link()).name();
    }
    const std::string &type_name() const
    {
        return TopicDescription(link()).type_name();
    }
    const domain::DomainParticipant &domain_participant() const
    {
        return TopicDescription(link()).domain_participant();
    }
    BORA_CXX_QOS_ACCESS(AnyTopic, dds::topic::qos::TopicQos)
    core::status::InconsistentTopicStatus inconsistent_topic_status() const
    {
        return core::status::InconsistentTopicStatus(take_status(BORA_INCONSISTENT_TOPIC));
    }
    bool is_keyless() const;

  protected:
    /* An empty `announced_type` means the type's own name. */
    AnyTopic(const domain::DomainParticipant &participant, const std::string &topic_name,
             const bora_type *type, const std::string &announced_type,
             const dds::topic::qos::TopicQos &initial, const bora::cxx::Listener &observer);
};

template <class T> class Topic : public AnyTopic
{
    BORA_CXX_REFERENCE(Topic, AnyTopic)

    using DataType = T;
    using Listener = TopicListener<T>;

    Topic(const domain::DomainParticipant &participant, const std::string &topic_name,
          const std::string &announced_type = std::string())
        : AnyTopic(participant, topic_name, bora::cxx::type_of<T>(), announced_type,
                   participant.default_topic_qos(), {})
    {
    }
    Topic(const domain::DomainParticipant &participant, const std::string &topic_name,
          const dds::topic::qos::TopicQos &initial, Listener *observer = nullptr,
          const core::status::StatusMask &mask = core::status::StatusMask::none())
        : Topic(participant, topic_name, std::string(), initial, observer, mask)
    {
    }
    Topic(const domain::DomainParticipant &participant, const std::string &topic_name,
          const std::string &announced_type, const dds::topic::qos::TopicQos &initial,
          Listener *observer = nullptr,
          const core::status::StatusMask &mask = core::status::StatusMask::none())
        : AnyTopic(participant, topic_name, bora::cxx::type_of<T>(), announced_type, initial,
                   bora::cxx::topic_listener<Listener, Topic>(observer, mask))
    {
    }
    Topic(const Entity &any) : AnyTopic(any.as(bora::cxx::TOPICS, bora::cxx::type_of<T>()))
    {
    }
    Topic(const TopicDescription &any)
        : AnyTopic(any.as(bora::cxx::TOPICS, bora::cxx::type_of<T>()))
    {
    }

    void listener(Listener *observer, const core::status::StatusMask &mask)
    {
        set_listener(bora::cxx::topic_listener<Listener, Topic>(observer, mask));
    }
    Listener *listener() const
    {
        return static_cast<Listener *>(get_listener());
    }
};

/* An expression in the SQL subset of DDS, with the values of its %0, %1 and so on. */
class Filter : public bora::cxx::Parameters<Filter>, public bora::cxx::Value<Filter>
{
    BORA_CXX_FIELD(Filter, std::string, expression)
    BORA_CXX_FIELD(Filter, core::StringSeq, parameter_list)

    Filter(std::string text, core::StringSeq values = {})
        : expression_(std::move(text)), parameter_list_(std::move(values))
    {
    }
    template <class Iterator>
    Filter(std::string text, const Iterator &first, const Iterator &last)
        : expression_(std::move(text)), parameter_list_(first, last)
    {
    }
    bool operator==(const Filter &other) const
    {
        return expression_ == other.expression_ && parameter_list_ == other.parameter_list_;
    }
};

/* Bora's own: what a ContentFilteredTopic is whatever its type. */
class BORA_API AnyFilteredTopic : public TopicDescription
{
    BORA_CXX_REFERENCE(AnyFilteredTopic, TopicDescription)

    const std::string &filter_expression() const;
    core::StringSeq filter_parameters() const;
    /* Its readers use them for the samples that come from now on. */
    template <class Iterator> void filter_parameters(const Iterator &first, const Iterator &last)
    {
        set_parameters(core::StringSeq(first, last));
    }
    void close();

  protected:
    AnyFilteredTopic(const AnyTopic &related, const std::string &topic_name, const Filter &filter);
    const AnyTopic &related_topic() const;
    void set_function(bora::cxx::FilterFunction function);

  private:
    void set_parameters(const core::StringSeq &values);
};

template <class T> class ContentFilteredTopic : public AnyFilteredTopic
{
    BORA_CXX_REFERENCE(ContentFilteredTopic, AnyFilteredTopic)

    using DataType = T;

    /* An empty expression lets every sample pass. */
    ContentFilteredTopic(const Topic<T> &related, const std::string &topic_name,
                         const Filter &filter)
        : AnyFilteredTopic(related, topic_name, filter)
    {
    }
    ContentFilteredTopic(const TopicDescription &any)
        : AnyFilteredTopic(any.as(bora::cxx::FILTERED_TOPICS, bora::cxx::type_of<T>()))
    {
    }

    Topic<T> topic() const
    {
        return related_topic();
    }

    /* Cyclone DDS's own. Readers that are created from now on keep a sample only if the function,
     * which takes the sample, its info or both, returns true. It runs on the engine's worker. */
    template <class Function> void filter_function(Function function)
    {
        set_function([function](const void *sample, const sub::SampleInfo &info) mutable -> bool {
            [[maybe_unused]] const T &data = *static_cast<const T *>(sample);
            if constexpr (std::is_invocable_v<Function &, const T &, const sub::SampleInfo &>)
                return function(data, info);
            else if constexpr (std::is_invocable_v<Function &, const T &>)
                return function(data);
            else
                return function(info);
        });
    }
};

} // namespace dds::topic
