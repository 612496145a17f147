/* Subscribers, readers, and the queries and conditions that choose a reader's samples. */
#pragma once

#include <bora/cxx/condition.hpp>
#include <bora/cxx/topic.hpp>

namespace bora::cxx
{

template <class Observer, class Reader>
Listener reader_listener(Observer *observer, const dds::core::status::StatusMask &mask);

/* Which samples a read or take is for. */
struct Selection {
    bool take = false;
    bool has_state = false; /* otherwise it is that of `query`, or the reader's default */
    dds::sub::status::DataState state;
    dds::core::InstanceHandle instance;
    bool one_instance = false, next_instance = false;
    uint32_t max_samples = UINT32_MAX;
    Link query;
};

} // namespace bora::cxx

namespace dds::sub
{

class SubscriberListener;
template <class T> class DataReaderListener;

class BORA_API Subscriber : public core::Entity
{
    BORA_CXX_REFERENCE(Subscriber, Entity)

    using Listener = SubscriberListener;

    Subscriber(const domain::DomainParticipant &parent);
    Subscriber(const domain::DomainParticipant &parent, const qos::SubscriberQos &initial,
               Listener *observer = nullptr,
               const core::status::StatusMask &mask = core::status::StatusMask::none());
    Subscriber(const Entity &any) : Entity(any.as(bora::cxx::SUBSCRIBERS))
    {
    }

    BORA_CXX_QOS_ACCESS(Subscriber, dds::sub::qos::SubscriberQos)
    dds::sub::qos::DataReaderQos default_datareader_qos() const;
    Subscriber &default_datareader_qos(const dds::sub::qos::DataReaderQos &replacement);

    void listener(Listener *observer, const core::status::StatusMask &mask);
    Listener *listener() const
    {
        return static_cast<Listener *>(get_listener());
    }

    void notify_datareaders();
    const domain::DomainParticipant &participant() const;
};

/* Until end(), or the end of this object, the subscriber's readers show only whole coherent sets.
 */
class BORA_API CoherentAccess
{
    Subscriber subscriber_; /* null once it has ended */

  public:
    explicit CoherentAccess(const Subscriber &subscriber);
    CoherentAccess(const CoherentAccess &) = delete;
    CoherentAccess &operator=(const CoherentAccess &) = delete;
    ~CoherentAccess();
    void end();
};

class BORA_API AnyDataReader : public core::Entity
{
    using Blobs = LoanedSamples<org::eclipse::cyclonedds::topic::CDRBlob>;

    BORA_CXX_REFERENCE(AnyDataReader, Entity)

    AnyDataReader(const Entity &any) : Entity(any.as(bora::cxx::READERS))
    {
    }

    const Subscriber &subscriber() const;
    const topic::TopicDescription &topic_description() const;
    BORA_CXX_QOS_ACCESS(AnyDataReader, dds::sub::qos::DataReaderQos)
    void wait_for_historical_data(const core::Duration &timeout);

    core::status::LivelinessChangedStatus liveliness_changed_status() const
    {
        return core::status::LivelinessChangedStatus(take_status(BORA_LIVELINESS_CHANGED));
    }
    core::status::SampleRejectedStatus sample_rejected_status() const
    {
        return core::status::SampleRejectedStatus(take_status(BORA_SAMPLE_REJECTED));
    }
    core::status::SampleLostStatus sample_lost_status() const
    {
        return core::status::SampleLostStatus(take_status(BORA_SAMPLE_LOST));
    }
    core::status::RequestedDeadlineMissedStatus requested_deadline_missed_status() const
    {
        return core::status::RequestedDeadlineMissedStatus(
            take_status(BORA_REQUESTED_DEADLINE_MISSED));
    }
    core::status::RequestedIncompatibleQosStatus requested_incompatible_qos_status() const
    {
        return core::status::RequestedIncompatibleQosStatus(
            take_status(BORA_REQUESTED_INCOMPATIBLE_QOS));
    }
    core::status::SubscriptionMatchedStatus subscription_matched_status() const
    {
        return core::status::SubscriptionMatchedStatus(take_status(BORA_SUBSCRIPTION_MATCHED));
    }

    /* Cyclone DDS's own. */
    bool is_loan_supported() const
    {
        return native() != nullptr;
    }
    Blobs read_cdr()
    {
        return select_blobs(false);
    }
    Blobs take_cdr()
    {
        return select_blobs(true);
    }

  protected:
    AnyDataReader(const Subscriber &parent, const topic::TopicDescription &of,
                  const dds::sub::qos::DataReaderQos &initial, const bora::cxx::Listener &observer,
                  bora::cxx::Batch *(*create_batch)());
    bora::cxx::SharedBatch select_all(bool take) const;
    bora::cxx::SharedBatch select_some(const bora::cxx::Selection &selection) const;
    status::DataState get_filter_state() const;
    void set_filter_state(const status::DataState &state);
    core::InstanceHandle find_key(const void *sample) const;
    void get_key(const core::InstanceHandle &handle, void *sample) const;

  private:
    Blobs select_blobs(bool take);
};

/* An expression as in a Filter, for one reader. A bad one throws InvalidArgumentError when it is
 * used, since its parameters may yet be added. A read condition converts to one. */
class BORA_API Query : public bora::cxx::Reference, public bora::cxx::Parameters<Query>
{
    BORA_CXX_REFERENCE(Query, Reference)

    Query(const AnyDataReader &reader, const std::string &text, const core::StringSeq &values = {});
    template <class Iterator>
    Query(const AnyDataReader &reader, const std::string &text, const Iterator &first,
          const Iterator &last)
        : Query(reader, text, core::StringSeq(first, last))
    {
    }
    Query(const core::cond::Condition &condition)
        : Reference(condition.as(bora::cxx::READ_CONDITIONS | bora::cxx::QUERY_CONDITIONS))
    {
    }

    const std::string &expression() const;
    void expression(const std::string &text);
    const core::StringSeq &parameter_list() const;
    void parameter_list(const core::StringSeq &values);
    const AnyDataReader &data_reader() const;
};

namespace cond
{

class BORA_API ReadCondition : public core::cond::Condition
{
    BORA_CXX_REFERENCE(ReadCondition, Condition)

    ReadCondition(const AnyDataReader &reader, const status::DataState &state);
    template <class Function>
    ReadCondition(const AnyDataReader &reader, const status::DataState &state, Function function)
        : ReadCondition(reader, state)
    {
        handler(std::move(function));
    }
    ReadCondition(const Condition &any) : Condition(Query(any).link())
    {
    }

    status::DataState state_filter() const;
    const AnyDataReader &data_reader() const
    {
        return Query(link()).data_reader();
    }
};

class BORA_API QueryCondition : public ReadCondition, public bora::cxx::Parameters<QueryCondition>
{
    BORA_CXX_REFERENCE(QueryCondition, ReadCondition)

    QueryCondition(const AnyDataReader &reader, const std::string &text,
                   const core::StringSeq &values, const status::DataState &state);
    QueryCondition(const AnyDataReader &reader, const status::DataState &state)
        : QueryCondition(reader, {}, {}, state)
    {
    }
    QueryCondition(const Query &query, const status::DataState &state)
        : QueryCondition(query.data_reader(), query.expression(), query.parameter_list(), state)
    {
    }
    template <class Function>
    QueryCondition(const AnyDataReader &reader, const std::string &text,
                   const core::StringSeq &values, const status::DataState &state, Function function)
        : QueryCondition(reader, text, values, state)
    {
        handler(std::move(function));
    }
    template <class Function>
    QueryCondition(const Query &query, const status::DataState &state, Function function)
        : QueryCondition(query, state)
    {
        handler(std::move(function));
    }
    QueryCondition(const Condition &any) : ReadCondition(any.as(bora::cxx::QUERY_CONDITIONS))
    {
    }

    const std::string &expression() const
    {
        return Query(link()).expression();
    }
    void expression(const std::string &text)
    {
        Query(link()).expression(text);
    }
    const core::StringSeq &parameter_list() const
    {
        return Query(link()).parameter_list();
    }
    void parameter_list(const core::StringSeq &values)
    {
        Query(link()).parameter_list(values);
    }
};

} // namespace cond

template <class T> class DataReader;

} // namespace dds::sub

namespace bora::cxx
{

/* What a Selector and a ManipulatorSelector share. */
template <class T, class Self> class SelectorOf
{
    dds::sub::DataReader<T> reader_;

  public:
    SelectorOf(const dds::sub::DataReader<T> &reader) : reader_(reader.link())
    {
        reader.check_not_null();
    }

    Self &instance(const dds::core::InstanceHandle &handle)
    {
        selection_.instance = handle;
        selection_.one_instance = true;
        selection_.next_instance = false;
        return self();
    }
    Self &next_instance(const dds::core::InstanceHandle &handle)
    {
        selection_.instance = handle;
        selection_.one_instance = false;
        selection_.next_instance = true;
        return self();
    }
    Self &state(const dds::sub::status::DataState &wanted)
    {
        selection_.state = wanted;
        selection_.has_state = true;
        return self();
    }
    Self &content(const dds::sub::Query &query)
    {
        return selection_.query = query.link(), self();
    }
    Self &max_samples(uint32_t most)
    {
        return selection_.max_samples = most, self();
    }

    dds::sub::LoanedSamples<T> read()
    {
        return select(false);
    }
    dds::sub::LoanedSamples<T> take()
    {
        return select(true);
    }
    /* These copy into Sample<T>s that exist, and return how many. */
    template <class Iterator> uint32_t read(Iterator into, uint32_t most)
    {
        return fill(select(false, most), into);
    }
    template <class Iterator> uint32_t take(Iterator into, uint32_t most)
    {
        return fill(select(true, most), into);
    }
    template <class Inserter> uint32_t read(Inserter into)
    {
        return insert(read(), into);
    }
    template <class Inserter> uint32_t take(Inserter into)
    {
        return insert(take(), into);
    }

  protected:
    Self &self()
    {
        return static_cast<Self &>(*this);
    }
    Selection selection_;

  private:
    dds::sub::LoanedSamples<T> select(bool takes, uint32_t most = UINT32_MAX) const
    {
        Selection chosen = selection_;
        chosen.take = takes;
        chosen.max_samples = most < chosen.max_samples ? most : chosen.max_samples;
        return dds::sub::LoanedSamples<T>(reader_.select_some(chosen));
    }
    template <class Iterator>
    static uint32_t fill(const dds::sub::LoanedSamples<T> &samples, Iterator into)
    {
        for (const auto &sample : samples)
            (*into++).data(sample.data()).info(sample.info());
        return samples.length();
    }
    template <class Inserter>
    static uint32_t insert(const dds::sub::LoanedSamples<T> &samples, Inserter into)
    {
        for (const auto &sample : samples)
            *into++ = dds::sub::Sample<T>(sample);
        return samples.length();
    }
};

} // namespace bora::cxx

namespace dds::sub
{

template <class T> class DataReader : public AnyDataReader
{
    template <class, class> friend class bora::cxx::SelectorOf;

    BORA_CXX_REFERENCE(DataReader, AnyDataReader)

    using Listener = DataReaderListener<T>;

    class Selector : public bora::cxx::SelectorOf<T, Selector>
    {
      public:
        using bora::cxx::SelectorOf<T, Selector>::SelectorOf;
    };

    /* Reads, unless it is told to take: `reader >> take >> max_samples(1) >> samples`. */
    class ManipulatorSelector : public bora::cxx::SelectorOf<T, ManipulatorSelector>
    {
      public:
        using bora::cxx::SelectorOf<T, ManipulatorSelector>::SelectorOf;

        bool read_mode() const
        {
            return !this->selection_.take;
        }
        void read_mode(bool reads)
        {
            this->selection_.take = !reads;
        }
        ManipulatorSelector &operator>>(LoanedSamples<T> &samples)
        {
            samples = read_mode() ? this->read() : this->take();
            return *this;
        }
        ManipulatorSelector &operator>>(ManipulatorSelector &(*manipulator)(ManipulatorSelector &))
        {
            return manipulator(*this);
        }
        template <class Function> ManipulatorSelector &operator>>(Function manipulator)
        {
            manipulator(*this);
            return *this;
        }
    };

    DataReader(const Subscriber &parent, const topic::Topic<T> &of)
        : DataReader(parent, of, parent.default_datareader_qos(), bora::cxx::Listener())
    {
    }
    DataReader(const Subscriber &parent, const topic::ContentFilteredTopic<T> &of)
        : DataReader(parent, of, parent.default_datareader_qos(), bora::cxx::Listener())
    {
    }
    DataReader(const Subscriber &parent, const topic::Topic<T> &of,
               const dds::sub::qos::DataReaderQos &initial, Listener *observer = nullptr,
               const core::status::StatusMask &mask = core::status::StatusMask::none())
        : DataReader(parent, of, initial,
                     bora::cxx::reader_listener<Listener, DataReader>(observer, mask))
    {
    }
    DataReader(const Subscriber &parent, const topic::ContentFilteredTopic<T> &of,
               const dds::sub::qos::DataReaderQos &initial, Listener *observer = nullptr,
               const core::status::StatusMask &mask = core::status::StatusMask::none())
        : DataReader(parent, of, initial,
                     bora::cxx::reader_listener<Listener, DataReader>(observer, mask))
    {
    }
    DataReader(const Entity &any)
        : AnyDataReader(any.as(bora::cxx::READERS, bora::cxx::type_of<T>()))
    {
    }

    LoanedSamples<T> read()
    {
        return LoanedSamples<T>(select_all(false));
    }
    LoanedSamples<T> take()
    {
        return LoanedSamples<T>(select_all(true));
    }
    template <class Iterator> uint32_t read(Iterator into, uint32_t most)
    {
        return select().read(into, most);
    }
    template <class Iterator> uint32_t take(Iterator into, uint32_t most)
    {
        return select().take(into, most);
    }
    template <class Inserter> uint32_t read(Inserter into)
    {
        return select().read(into);
    }
    template <class Inserter> uint32_t take(Inserter into)
    {
        return select().take(into);
    }
    Selector select()
    {
        return *this;
    }

    using AnyDataReader::operator>>;
    const DataReader &operator>>(dds::sub::qos::DataReaderQos &copy)
    {
        return copy = qos(), *this;
    }
    DataReader &operator>>(LoanedSamples<T> &samples)
    {
        return samples = read(), *this;
    }
    ManipulatorSelector operator>>(ManipulatorSelector &(*manipulator)(ManipulatorSelector &))
    {
        return ManipulatorSelector(*this) >> manipulator;
    }
    template <class Function> ManipulatorSelector operator>>(Function manipulator)
    {
        return ManipulatorSelector(*this) >> manipulator;
    }

    status::DataState default_filter_state() const
    {
        return get_filter_state();
    }
    DataReader &default_filter_state(const status::DataState &state)
    {
        return set_filter_state(state), *this;
    }

    /* Nil if the reader does not know the instance. */
    core::InstanceHandle lookup_instance(const T &key) const
    {
        return find_key(&key);
    }
    T &key_value(T &sample, const core::InstanceHandle &handle) const
    {
        return get_key(handle, &sample), sample;
    }
    topic::TopicInstance<T> key_value(const core::InstanceHandle &handle) const
    {
        topic::TopicInstance<T> instance(handle);
        get_key(handle, &instance.sample());
        return instance;
    }

    void listener(Listener *observer, const core::status::StatusMask &mask)
    {
        set_listener(bora::cxx::reader_listener<Listener, DataReader>(observer, mask));
    }
    Listener *listener() const
    {
        return static_cast<Listener *>(get_listener());
    }

  private:
    DataReader(const Subscriber &parent, const topic::TopicDescription &of,
               const dds::sub::qos::DataReaderQos &initial, const bora::cxx::Listener &observer)
        : AnyDataReader(parent, of, initial, observer, bora::cxx::BatchOf<T>::create)
    {
    }
};

/* The manipulators. */

template <class Selector> Selector &read(Selector &selector)
{
    return selector.read_mode(true), selector;
}

template <class Selector> Selector &take(Selector &selector)
{
    return selector.read_mode(false), selector;
}

inline auto max_samples(uint32_t most)
{
    return [most](auto &selector) { selector.max_samples(most); };
}

inline auto content(const Query &query)
{
    return [query](auto &selector) { selector.content(query); };
}

inline auto state(const status::DataState &wanted)
{
    return [wanted](auto &selector) { selector.state(wanted); };
}

inline auto instance(const core::InstanceHandle &handle)
{
    return [handle](auto &selector) { selector.instance(handle); };
}

inline auto next_instance(const core::InstanceHandle &handle)
{
    return [handle](auto &selector) { selector.next_instance(handle); };
}

} // namespace dds::sub
