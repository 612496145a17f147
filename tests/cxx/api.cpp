/* The standard's classes, one feature at a time. */
#include "harness.hpp"

#include <bora/group.h>
#include <bora/sample_array.h>
#include <dds/core/cond/WaitSet.hpp>
#include <dds/pub/ddspub.hpp>

#include <dlfcn.h>

TEST(api, times)
{
    CHECK(Duration::from_millisecs(1500) == Duration(1, 500000000));
    CHECK(Duration::from_secs(0.3).nanosec() == 300000000);
    CHECK(Duration(0, 500000000) + Duration(0, 500000000) == Duration(1));
    CHECK((Duration(3) - Duration::from_microsecs(1)).to_microsecs() == 2999999);
    CHECK(3 * Duration::from_millisecs(700) / 2 == Duration::from_millisecs(1050));
    CHECK(Duration(1) < Duration::infinite() && Duration::zero() != Duration(1));
    CHECK(Time(5, 1) - Duration(0, 2) == Time(4, 999999999));
    CHECK(Time::from_millisecs(-1).to_millisecs() == -1);
    THROWS(Error, Duration(-1));
    THROWS(Error, Duration(0, 1000000000));
    THROWS(Error, Duration(1) - Duration(2));
    THROWS(Error, Duration(1) * UINT64_MAX);
    THROWS(IllegalOperationError, Duration::infinite().to_secs());
    THROWS(IllegalOperationError, Time::invalid() + Duration(1));
}

TEST(api, policies)
{
    DataWriterQos writer;
    CHECK(writer.policy<Reliability>() == Reliability::Reliable());
    CHECK(DataReaderQos().policy<Reliability>().kind() == ReliabilityKind::BEST_EFFORT);
    writer << OwnershipStrength(4) << UserData({1, 2});
    writer.policy<History>().depth(3);
    History history;
    UserData data;
    writer >> history >> data;
    CHECK(history == History::KeepLast(3) && data.value() == ByteSeq{1, 2});
    CHECK(writer != DataWriterQos());

    writer = keep_all() << TopicData(ByteSeq{9});
    CHECK(writer.policy<History>().kind() == HistoryKind::KEEP_ALL);
    CHECK(writer.policy<OwnershipStrength>().value() == 4);
    CHECK(DataReaderQos(TopicQos() << Lifespan(Duration(1))) == DataReaderQos());
    CHECK(policy_id<Deadline>::value == 4 && policy_name<Deadline>::name() == "Deadline");
    CHECK((StatusMask::none() << StatusMask::sample_lost()) == StatusMask::sample_lost());
    CHECK((StatusMask::all() & StatusMask::data_available()).any());
}

TEST(api, bad_qos)
{
    Pair<Count> pair;
    auto reader_with = [&](const DataReaderQos &qos) {
        DataReader<Count>(pair.subscriber, pair.topic, qos).close();
    };
    THROWS(InconsistentPolicyError, reader_with(DataReaderQos() << History::KeepLast(0)));
    THROWS(InconsistentPolicyError,
           reader_with(DataReaderQos() << History::KeepLast(5) << ResourceLimits(2)));
    THROWS(InconsistentPolicyError,
           reader_with(DataReaderQos() << Deadline(Duration(1)) << TimeBasedFilter(Duration(2))));
    THROWS(InvalidArgumentError, reader_with(DataReaderQos() << ResourceLimits(0)));
    THROWS(UnsupportedError, reader_with(DataReaderQos() << IgnoreLocal::Participant()));
    THROWS(UnsupportedError, DomainParticipant(0, DomainParticipantQos() << Property().set(
                                                      {"dds.sec.auth.identity_ca", "file:ca"})));
    THROWS(InvalidArgumentError, DomainParticipant(233));

    DataWriterQos before = pair.writer.qos();
    THROWS(ImmutablePolicyError, pair.writer << (pair.writer.qos() << Reliability::BestEffort()));
    THROWS(ImmutablePolicyError, pair.topic.qos(keep_all()));
    CHECK(pair.writer.qos() == before);
    pair.writer << (before << Lifespan(Duration(9)));
    DataReaderQos got;
    pair.reader >> got;
    CHECK(pair.writer.qos() == before && got == DataReaderQos(keep_all()));
}

TEST(api, references)
{
    DataReader<Count> reader = null;
    CHECK(reader == null && null == reader && reader.is_nil());
    THROWS(NullReferenceError, reader.take());
    THROWS(NullReferenceError, reader->take());
    THROWS(NullReferenceError, Publisher(DomainParticipant(null)).close());

    Pair<Count> pair;
    AnyDataReader any = pair.reader;
    Entity entity = any;
    reader = entity;
    CHECK(reader == pair.reader && entity != pair.writer);
    CHECK(reader.subscriber().participant() == pair.participant);
    CHECK(reader.topic_description() == pair.topic && pair.writer.topic() == pair.topic);
    CHECK(pair.topic.type_name() == "test::Count" && pair.topic.name() == "Test");
    CHECK(pair.participant.contains_entity(reader.instance_handle()));
    CHECK(!DomainParticipant(0).contains_entity(reader.instance_handle()));
    THROWS(IllegalOperationError, DataReader<Joint>{any});
    THROWS(IllegalOperationError, Publisher{entity});
    THROWS(InvalidDowncastError, polymorphic_cast<DataWriter<Count>>(entity));

    WeakReference<DataReader<Count>> weak(reader);
    CHECK(weak.lock() == reader);
    pair.reader = reader = any = entity = null;
    CHECK(weak.expired() && weak.lock() == null);
    AWAIT(pair.writer.publication_matched_status().current_count() == 0);
}

TEST(api, samples)
{
    Pair<Joint> pair;
    CHECK(pair.reader.take().length() == 0);
    pair.writer.write(joint(1, 10), Time(7, 8));
    pair.settle();
    LoanedSamples<Joint> first = pair.reader.read();
    const SampleInfo &info = first.begin()->info();
    CHECK(first.length() == 1 && first[0].data() == joint(1, 10) && info.valid());
    CHECK(info.timestamp() == Time(7, 8));
    CHECK(info.state() ==
          DataState(SampleState::not_read(), ViewState::new_view(), InstanceState::alive()));
    CHECK(info.publication_handle() == pair.writer.instance_handle());
    CHECK(info.instance_handle() == pair.reader.lookup_instance(joint(1)));

    /* One read gives all, however many, each in the state that it had before. */
    for (int i = 0; i < 3000; i++)
        pair.writer << joint(2, i);
    pair.settle();
    int unread = 0;
    for (const auto &sample : pair.reader.read())
        unread += sample.info().state().sample_state() == SampleState::not_read();
    CHECK(unread == 3000 && first[0].data() == joint(1, 10));

    std::vector<Sample<Joint>> copies(2);
    CHECK(pair.reader.take(copies.begin(), 2) == 2 && copies[1].info().valid());
    CHECK(pair.reader.take(std::back_inserter(copies)) == 2999 && copies.size() == 3001);
}

TEST(api, samples_outlast_their_reader)
{
    std::vector<SharedSamples<Count>> held;
    SampleRef<Count> one;
    {
        Pair<Count> pair;
        pair.write({Count(-1)});
        one = *pair.reader.take().begin();
        for (int i = 0; i < 20; i++) {
            pair.write({Count(i)});
            held.emplace_back(pair.reader.take());
        }
    }
    CHECK(one.data().value() == -1);
    int expected = 0;
    for (const auto &samples : held)
        CHECK(samples.length() == 1 && samples.begin()->data().value() == expected++);
}

TEST(api, selectors)
{
    Pair<Joint> pair;
    DataReader<Joint> &reader = pair.reader;
    pair.write({joint(1, 10), joint(2, 20), joint(1, 11), joint(3, 30)});
    InstanceHandle one = reader.lookup_instance(joint(1));
    CHECK(angles(reader.select().instance(one).max_samples(1).read()) == Numbers{10});
    CHECK(angles(reader.select().state(SampleState::read()).read()) == Numbers{10});
    THROWS(PreconditionNotMetError, reader.select().instance(InstanceHandle::nil()).take());

    LoanedSamples<Joint> samples;
    int instances = 0;
    for (InstanceHandle last; (samples = reader.select().next_instance(last).read()).length();
         instances++)
        last = samples.begin()->info().instance_handle();
    CHECK(instances == 3);

    Query query(reader, "angle > %0");
    THROWS(InvalidArgumentError, reader.select().content(query).read());
    query.add_parameter("15");
    reader >> content(query) >> samples;
    CHECK(angles(samples) == Numbers{20, 30});
    reader >> take >> instance(one) >> state(DataState::any()) >> max_samples(5) >> samples;
    CHECK(angles(samples) == Numbers{10, 11});

    pair.write({joint(4, 40)});
    CHECK(angles(reader.default_filter_state(DataState::new_data()).take()) == Numbers{40});
    reader.default_filter_state(DataState::any()) >> samples;
    CHECK(angles(samples) == Numbers{20, 30});
}

TEST(api, instances)
{
    Pair<Joint> pair;
    CHECK(pair.writer.lookup_instance(joint(5)).is_nil() &&
          pair.reader.lookup_instance(joint(5)) == null);
    InstanceHandle handle = pair.writer.register_instance(joint(5));
    Joint key;
    CHECK(pair.writer.key_value(key, handle).id() == 5);
    THROWS(InvalidArgumentError, pair.writer.key_value(key, InstanceHandle(12345)));
    pair.writer.write(TopicInstance<Joint>(handle, joint(5, 50)));
    pair.settle();
    CHECK(pair.reader.key_value(pair.reader.take()[0].info().instance_handle()).sample().id() == 5);

    pair.writer.dispose_instance(handle).unregister_instance(joint(6));
    pair.settle();
    auto event = pair.reader.take();
    CHECK(event.length() == 1 && !event[0].info().valid() && event[0].data() == Joint(5, 0, ""));
    CHECK(event[0].info().state().instance_state() == InstanceState::not_alive_disposed());
    THROWS(PreconditionNotMetError, pair.writer.dispose_instance(InstanceHandle::nil()));

    pair.writer->writedispose(joint(7, 70));
    pair.settle();
    auto last = pair.reader.take();
    CHECK(last[0].data().angle() == 70 &&
          last[0].info().state().instance_state() == InstanceState::not_alive_disposed());
}

TEST(api, instance_handles_agree_within_a_participant)
{
    Pair<Joint> pair;
    DataReader<Joint> second(pair.subscriber, pair.topic, keep_all());
    AWAIT(pair.writer.publication_matched_status().current_count() == 2);
    InstanceHandle handle = pair.writer.register_instance(joint(1));
    pair.write({joint(2, 20), joint(1, 10)});
    CHECK(pair.reader.lookup_instance(joint(1)) == handle);
    CHECK(angles(second.select().instance(handle).take()) == Numbers{10});
}

TEST(api, unread_sample_stands_for_its_instances_end)
{
    Pair<Joint> pair;
    pair.write({joint(1, 10)});
    pair.reader.take();
    pair.writer << joint(2, 20);
    pair.writer.dispose_instance(joint(2)).dispose_instance(joint(1));
    pair.write({joint(3, 30)});
    auto samples = pair.reader.take();
    CHECK(angles(samples) == Numbers{-1, 20, 30});
    for (const auto &sample : samples) {
        CHECK(sample.info().valid() == (sample.data().id() != 1) &&
              sample.info().rank().sample() == 0);
        CHECK((sample.info().state().instance_state() == InstanceState::alive()) ==
              (sample.data().id() == 3));
    }
}

TEST(api, sample_without_data_shows_no_old_value)
{
    Pair<Count> pair;
    pair.write({Count(42)});
    pair.reader.take();
    pair.writer = null;
    LoanedSamples<Count> event;
    while (!(event = pair.reader.take()).length())
        event = {};
    CHECK(!event[0].info().valid() && event[0].data().value() == 0);
}

TEST(api, late_joiner_gets_the_durability_service_depth)
{
    Node<Count> node;
    TopicQos latched = keep_all() << Durability::TransientLocal();
    DurabilityService three = DurabilityService().history_depth(3);
    auto history = [&](const char *name, const TopicQos &of_topic, const DataWriterQos &of_writer) {
        Topic<Count> topic(node.participant, name, of_topic);
        DataWriter<Count> writer(node.publisher, topic, of_writer);
        writer << Count(1) << Count(2) << Count(3) << Count(4);
        writer.wait_for_acknowledgments(Duration::infinite());
        DataReader<Count> reader(node.subscriber, topic, latched);
        AWAIT(reader.subscription_matched_status().current_count() == 1);
        reader.wait_for_historical_data(Duration::infinite());
        return reader.take().length();
    };
    CHECK(history("Default", latched, latched) == 1);
    CHECK(history("Writer", latched, DataWriterQos(latched) << three) == 3);
    CHECK(history("Topic", TopicQos(latched) << three, latched) == 3);
}

TEST(api, partitions_and_statuses)
{
    Node<Count> node;
    node.publisher << (node.publisher.qos() << Partition("arm"));
    DataWriter<Count> writer(node.publisher, node.topic,
                             DataWriterQos() << Reliability::BestEffort());
    DataReader<Count> reader(node.subscriber, node.topic),
        demanding(node.subscriber, node.topic, keep_all());
    CHECK(reader.subscription_matched_status().total_count() == 0);
    node.subscriber << (SubscriberQos() << Partition(StringSeq{"leg", "a*"}));
    AWAIT((reader.status_changes() & StatusMask::subscription_matched()).any());
    SubscriptionMatchedStatus matched = reader.subscription_matched_status();
    CHECK(matched.current_count_change() == 1 &&
          matched.last_publication_handle() == writer.instance_handle());
    AWAIT(demanding.requested_incompatible_qos_status().total_count() == 1);
    AWAIT(writer.offered_incompatible_qos_status().last_policy_id() ==
          policy_id<Reliability>::value);
}

TEST(api, each_incompatible_policy_is_counted)
{
    Node<Count> node;
    DataWriter<Count> writer(node.publisher, node.topic,
                             DataWriterQos() << Reliability::BestEffort());
    DataReader<Count> one(node.subscriber, node.topic, keep_all()),
        two(node.subscriber, node.topic, keep_all() << Durability::TransientLocal());
    QosPolicyId durability = policy_id<Durability>::value,
                reliability = policy_id<Reliability>::value;
    AWAIT(writer.offered_incompatible_qos_status().policies() ==
          QosPolicyCountSeq{{durability, 1}, {reliability, 2}});
    AWAIT(two.requested_incompatible_qos_status().policies() ==
          QosPolicyCountSeq{{durability, 1}, {reliability, 1}});
    CHECK(OfferedIncompatibleQosStatus().policies().empty());
}

/* Held samples may go at any time, so this asks the C API, which resumes only what is suspended. */
TEST(api, suspended_publication)
{
    Pair<Count> pair;
    bora_entity *publisher = pair.publisher.native();
    auto is_suspended = [&] {
        return bora_resume_publications(publisher) == 0 &&
               bora_suspend_publications(publisher) == 0;
    };
    {
        SuspendedPublication outer(pair.publisher), inner(pair.publisher);
        pair.writer << Count(1);
        inner.resume();
        inner.resume();
        CHECK(is_suspended());
    }
    CHECK(!is_suspended());
    AWAIT(pair.reader.take().length() == 1);
    SuspendedPublication outlasting(pair.publisher);
    pair.publisher.close();
}

TEST(api, ordered_group_lists_readers_in_the_order_of_writing)
{
    Node<Count> node;
    Topic<Joint> joints(node.participant, "Joints");
    Presentation ordered = Presentation::GroupAccessScope(false, true);
    Publisher publisher(node.participant, PublisherQos() << ordered);
    Subscriber subscriber(node.participant, SubscriberQos() << ordered);
    DataWriter<Count> writer(publisher, node.topic, keep_all());
    DataWriter<Joint> joint_writer(publisher, joints, keep_all());
    DataReader<Count> reader(subscriber, node.topic, keep_all());
    DataReader<Joint> joint_reader(subscriber, joints, keep_all());
    AWAIT(writer.publication_matched_status().current_count() == 1);
    AWAIT(joint_writer.publication_matched_status().current_count() == 1);
    joint_writer << joint(1);
    writer << Count(1);
    joint_writer << joint(2);

    std::vector<AnyDataReader> found(3, null);
    AWAIT(dds::sub::find<AnyDataReader>(subscriber, DataState::any(), found.begin(), 3) == 3);
    CoherentAccess access(subscriber);
    CHECK(dds::sub::find<AnyDataReader>(subscriber, DataState::any(), found.begin(), 3) == 3);
    CHECK(found[0] == joint_reader && found[1] == reader && found[2] == joint_reader);
    CHECK(joint_reader.take().length() == 1);
}

TEST(api, coherent_sets)
{
    for (const Presentation &coherent :
         {Presentation::TopicAccessScope(true), Presentation::GroupAccessScope(true)}) {
        Node<Count> node;
        Topic<Joint> joints(node.participant, "Joints");
        Publisher publisher(node.participant, PublisherQos() << coherent);
        Subscriber subscriber(node.participant, SubscriberQos() << coherent);
        DataWriter<Count> writer(publisher, node.topic, keep_all());
        DataWriter<Joint> joint_writer(publisher, joints, keep_all());
        DataReader<Count> reader(subscriber, node.topic, keep_all());
        DataReader<Joint> joint_reader(subscriber, joints, keep_all());
        AWAIT(writer.publication_matched_status().current_count() == 1);
        AWAIT(joint_writer.publication_matched_status().current_count() == 1);

        CoherentAccess access(subscriber);
        {
            CoherentSet set(publisher);
            writer << Count(1) << Count(2);
            joint_writer << joint(1);
        }
        CHECK(reader.take().length() == 0);
        access.end();
        AWAIT(reader.read().length() == 2 && joint_reader.read().length() == 1);

        CoherentSet unfinished(publisher);
        writer << Count(3);
        CHECK(reader.take().length() == 2);
        unfinished.end();
        AWAIT(reader.take().length() == 1);
    }
}

TEST(api, array_that_cannot_grow_loses_nothing)
{
    Pair<Count> pair;
    pair.write({Count(1), Count(2)});
    bora_sample_array array{};
    array.grow = [](bora_sample_array *, size_t) { return -ENOMEM; };
    CHECK(bora_take_all(reinterpret_cast<bora_reader *>(pair.reader.native()), nullptr, &array,
                        9) == -ENOMEM);
    CHECK(pair.reader.select().state(DataState::new_data()).take().length() == 2);
}

TEST(api, manual_enable)
{
    Node<Count> node;
    Publisher publisher(node.participant, PublisherQos() << EntityFactory::ManuallyEnable());
    DataWriter<Count> writer(publisher, node.topic);
    THROWS(NotEnabledError, writer << Count(1));
    writer << DataWriterQos(keep_all());
    writer.enable();
    writer << Count(1);
}

TEST(api, full_writer_times_out)
{
    Pair<Count> pair(keep_all() << Reliability::Reliable(Duration::from_millisecs(1))
                                << ResourceLimits(2));
    THROWS(TimeoutError, for (int i = 0; i < 100; i++) pair.writer << Count(i));
}

TEST(api, best_effort_flood_never_throws)
{
    Pair<Count> pair(keep_all() << Reliability::BestEffort(Duration(60)));
    for (int i = 0; i < 20000; i++)
        pair.writer << Count(i);
    AWAIT(pair.reader.read().length() == 20000);
}

TEST(api, waitsets)
{
    Pair<Joint> pair;
    WaitSet waitset;
    GuardCondition guard;
    StatusCondition status(pair.reader);
    CHECK(status == StatusCondition(pair.reader) && status.entity() == pair.reader);
    waitset += guard;
    waitset.attach_condition(status).attach_condition(status);
    status.enabled_statuses(StatusMask::publication_matched()); /* which no reader has */
    pair.write({joint(1, 10)});
    THROWS(TimeoutError, waitset.wait(Duration::from_millisecs(1)));
    status.enabled_statuses(StatusMask::data_available());
    CHECK(status.trigger_value() && waitset.wait() == WaitSet::ConditionSeq{status});
    CHECK(waitset.conditions().size() == 2 && waitset.detach_condition(status) &&
          !waitset.detach_condition(status));

    int handled = 0;
    QueryCondition query(
        Query(pair.reader, "angle > %0", {"10"}), DataState::any(), [&](Condition &condition) {
            handled += static_cast<int>(pair.reader.select().content(condition).take().length());
        });
    waitset += query;
    THROWS(TimeoutError, waitset.dispatch(Duration::zero()));
    pair.write({joint(2, 20)});
    waitset.dispatch();
    CHECK(handled == 1 && !query.trigger_value());
    StringSeq lower{"5"};
    query.parameters(lower.begin(), lower.end());
    ReadCondition unread(pair.reader, DataState::new_data());
    CHECK(query.trigger_value() && unread.trigger_value());
    std::vector<Condition> triggered;
    CHECK(waitset.wait(triggered).size() == 1 && handled == 2 && !unread.trigger_value());

    /* Closing the reader detaches its condition, and the wait goes on. */
    std::thread other([&] {
        pair.reader.close();
        guard.trigger_value(true);
    });
    CHECK(waitset.wait(triggered)[0] == guard && waitset.conditions().size() == 1);
    other.join();
    THROWS(AlreadyClosedError, waitset += query);
}

TEST(api, many_guards_before_any_participant)
{
    WaitSet waitset;
    std::vector<GuardCondition> guards(300);
    for (GuardCondition &guard : guards) {
        guard.trigger_value(true);
        waitset += guard;
    }
    CHECK(waitset.wait().size() == guards.size());
}

TEST(api, filtered_topics)
{
    Pair<Joint> pair;
    THROWS(InvalidArgumentError,
           ContentFilteredTopic<Joint>(pair.topic, "Bad", Filter("nothing = 1")));
    ContentFilteredTopic<Joint> filtered(pair.topic, "Bent", Filter("angle > %0", {"10"}));
    filtered->filter_function([](const Joint &sample) { return sample.id() != 3; });
    DataReader<Joint> reader(pair.subscriber, filtered, keep_all());
    AWAIT(pair.writer.publication_matched_status().current_count() == 2);
    pair.write({joint(1, 10), joint(2, 20), joint(3, 30)});
    CHECK(angles(reader.take()) == Numbers{20});
    StringSeq lower{"5"};
    filtered.filter_parameters(lower.begin(), lower.end());
    pair.write({joint(1, 9)});
    CHECK(angles(reader.take()) == Numbers{9} && filtered.filter_parameters() == lower);
    CHECK(filtered.topic() == pair.topic && reader.topic_description().name() == "Bent");
    CHECK(dds::topic::find<ContentFilteredTopic<Joint>>(pair.participant, "Bent") == filtered);
    THROWS(PreconditionNotMetError, filtered.close());
}

TEST(api, loans_and_blobs)
{
    Pair<Count> pair;
    Count &lent = pair.writer.delegate()->loan_sample(), &unused = pair.writer->loan_sample();
    CHECK(&lent != &unused && pair.writer->is_loan_supported());
    lent.value(3);
    pair.writer.write(lent);
    pair.writer->write_flush();
    pair.writer->return_loan(unused);
    THROWS(InvalidArgumentError, pair.writer->return_loan(lent));
    pair.settle();

    auto blobs = pair.reader->take_cdr();
    CHECK(blobs.length() == 1 && blobs[0].data().payload() == ByteSeq{3, 0, 0, 0});
    pair.writer->write_cdr(blobs[0].data());
    pair.settle();
    CHECK(pair.reader.take()[0].data().value() == 3);
}

TEST(api, listeners_at_every_level)
{
    struct Everything : dds::domain::NoOpDomainParticipantListener {
        std::atomic<int> writers{0}, readers{0}, data{0}, subscribers{0};
        void on_publication_matched(AnyDataWriter &writer,
                                    const PublicationMatchedStatus &status) override
        {
            CHECK(writer.topic_description().name() == "Test");
            writers += status.current_count_change();
        }
        void on_subscription_matched(AnyDataReader &,
                                     const SubscriptionMatchedStatus &status) override
        {
            readers += status.current_count_change();
        }
        void on_data_available(AnyDataReader &reader) override
        {
            data += static_cast<int>(DataReader<Count>(reader).take().length());
        }
        void on_data_on_readers(Subscriber &subscriber) override
        {
            subscribers++;
            subscriber.notify_datareaders();
        }
    } top, middle;
    std::atomic<int> own{0};
    OnData<Count> bottom(
        [&](DataReader<Count> &reader) { own += static_cast<int>(reader.take().length()); });

    Node<Count> node;
    node.participant.listener(&top, StatusMask::subscription_matched() |
                                        StatusMask::publication_matched());
    node.publisher.listener(&middle, StatusMask::all());
    node.subscriber.listener(&middle, StatusMask::data_available());
    DataReader<Count> reader(node.subscriber, node.topic, keep_all());
    DataWriter<Count> writer(node.publisher, node.topic, keep_all());
    AWAIT(top.readers == 1 && middle.writers == 1);
    writer << Count(1);
    AWAIT(middle.data == 1);
    reader.listener(&bottom, StatusMask::data_available());
    writer << Count(2);
    AWAIT(own == 1);
    node.subscriber.listener(&middle, StatusMask::data_on_readers());
    writer << Count(3);
    AWAIT(own == 2);
    CHECK(middle.subscribers > 0 && middle.data == 1 && top.writers == 0 && middle.readers == 0);
    CHECK(reader.listener() == &bottom && node.participant.listener() == &top);
}

TEST(api, finding)
{
    CHECK(dds::domain::find(0) == null);
    Pair<Count> pair;
    CHECK(dds::domain::find(0) == pair.participant && dds::domain::find(1) == null);
    CHECK(dds::topic::find<Topic<Count>>(pair.participant, "Test") == pair.topic);
    CHECK(dds::topic::find<AnyTopic>(pair.participant, "Test") == pair.topic);
    CHECK(dds::topic::find<Topic<Joint>>(pair.participant, "Test") == null);
    std::vector<DataWriter<Count>> writers;
    CHECK(dds::pub::find<DataWriter<Count>>(pair.publisher, "Test", std::back_inserter(writers)) ==
          1);
    CHECK(writers[0] == pair.writer);
    std::vector<AnyDataReader> readers(1, null);
    CHECK(dds::sub::find<AnyDataReader>(pair.subscriber, "Other", readers.begin(), 1) == 0);
    CHECK(dds::sub::find<AnyDataReader>(pair.subscriber, DataState::any(), readers.begin(), 1) ==
          0);
    pair.write({Count(1)});
    CHECK(dds::sub::find<AnyDataReader>(pair.subscriber, DataState::any(), readers.begin(), 1) ==
          1);
    CHECK(readers[0] == pair.reader);
}

TEST(api, builtin_topics)
{
    Pair<Count> pair;
    pair.publisher << (PublisherQos() << Partition("arm"));
    std::vector<DataReader<PublicationBuiltinTopicData>> found;
    dds::sub::find<DataReader<PublicationBuiltinTopicData>>(
        builtin_subscriber(pair.participant), "DCPSPublication", std::back_inserter(found));
    CHECK(found.size() == 1 && found[0].subscriber() == builtin_subscriber(pair.participant));
    LoanedSamples<PublicationBuiltinTopicData> samples;
    AWAIT((samples = found[0].take()).length());
    const auto &data = samples[0].data();
    CHECK(data.topic_name() == "Test" && data.type_name() == "test::Count" &&
          data.partition() == Partition("arm"));
    CHECK(data.reliability().kind() == ReliabilityKind::RELIABLE && data.deadline() == Deadline());
    InstanceHandle handle = pair.writer.instance_handle();
    CHECK(samples[0].info().instance_handle() == handle &&
          found[0].lookup_instance(data) == handle);
    CHECK(found[0].key_value(handle).sample().key() == data.key());

    DataReader<TopicBuiltinTopicData> topics = null;
    dds::sub::find<DataReader<TopicBuiltinTopicData>>(found[0].subscriber(), "DCPSTopic", &topics,
                                                      1);
    CHECK(topics == null); /* nothing kept it */
    dds::sub::find<DataReader<TopicBuiltinTopicData>>(builtin_subscriber(pair.participant),
                                                      "DCPSTopic", &topics, 1);
    AWAIT(topics.read().length());
    CHECK(topics.read()[0].data().name() == "Test");

    pair.writer.close();
    LoanedSamples<PublicationBuiltinTopicData> gone;
    AWAIT((gone = found[0].take()).length());
    CHECK(!gone[0].info().valid() && gone[0].data().key() == data.key());
}

TEST(api, discovery)
{
    Pair<Count> pair;
    pair.writer << (pair.writer.qos() << UserData({7}));
    InstanceHandleSeq writers = matched_publications(pair.reader);
    CHECK(writers == InstanceHandleSeq{pair.writer.instance_handle()});
    CHECK(matched_publication_data(pair.reader, writers[0]).user_data().value() == ByteSeq{7});
    CHECK(matched_subscription_data(pair.writer, matched_subscriptions(pair.writer)[0])
              .topic_name() == "Test");
    THROWS(InvalidArgumentError,
           matched_publication_data(pair.reader, pair.reader.instance_handle()));

    DomainParticipant other(0);
    CHECK(discover<Topic<Count>>(other, "Absent", Duration::from_millisecs(1)) == null);
    DataReader<Count> reader(Subscriber(other), discover<Topic<Count>>(other, "Test"));
    AWAIT(reader.subscription_matched_status().current_count() == 1);
    dds::pub::ignore(other, writers.begin(), writers.end());
    AWAIT(reader.subscription_matched_status().current_count() == 0);
    CHECK(matched_publications(pair.reader).size() == 1);
}

TEST(api, steady_state_allocates_nothing)
{
    Pair<Joint> pair;
    std::atomic<int> heard{0};
    std::atomic<uint64_t> by_dispatcher{0};
    OnData<Joint> listener([&](DataReader<Joint> &reader) {
        int count = static_cast<int>(reader.take().length());
        by_dispatcher = allocations();
        heard += count;
    });
    DataReader<Joint> listening(pair.subscriber, pair.topic, keep_all(), &listener,
                                StatusMask::data_available());
    AWAIT(pair.writer.publication_matched_status().current_count() == 2);
    WaitSet waitset;
    waitset += ReadCondition(pair.reader, DataState::any());

    Joint sample = joint(1);
    LoanedSamples<Joint> kept;
    std::vector<Sample<Joint>> copies(1);
    int written = 0;
    auto exchange = [&] {
        pair.writer << sample;
        WaitSet::ConditionSeq triggered = waitset.wait(Duration(60));
        CHECK(triggered.size() == 1);
        written++;
        AWAIT(heard == written);
    };
    auto rounds = [&](int count) {
        for (int i = 0; i < count; i++) {
            exchange();
            kept = pair.reader.take();
            exchange();
            CHECK(pair.reader.select().max_samples(1).take().length() == 1);
            exchange();
            CHECK(pair.reader.take(copies.begin(), 1) == 1 && kept[0].data() == sample);
        }
    };
    rounds(5);
    uint64_t here = allocations(), there = by_dispatcher;
    CHECK(here > 0 && there > 0);
    rounds(100);
    CHECK(allocations() == here && by_dispatcher == there);
}

/* Programs that are built in Cyclone DDS's place. Its header would make all these tests such a
 * program, so they make its call themselves. */

namespace bora::cxx
{
BORA_API bool follow_cyclone_configuration() noexcept;
}

static bool worker_is_late, is_privileged;
static int waits;

/* These two stand in front of the libraries' own. */
BORA_API int bora_writer_wait_sent(bora_writer *writer, bora_duration timeout)
{
    static auto *const real = reinterpret_cast<decltype(&bora_writer_wait_sent)>(
        dlsym(RTLD_NEXT, "bora_writer_wait_sent"));
    waits += timeout > 0;
    return worker_is_late ? -ETIMEDOUT : real(writer, timeout);
}

BORA_API char *secure_getenv(const char *name) noexcept
{
    return is_privileged ? nullptr : getenv(name);
}

TEST(compat, only_such_a_program_waits_and_only_at_a_matched_reader)
{
    worker_is_late = true;
    for (int replaces_cyclone = 0; replaces_cyclone < 2; replaces_cyclone++) {
        if (replaces_cyclone)
            bora::cxx::follow_cyclone_configuration();
        Pair<Count> pair;
        DataReader<Count> apart(Subscriber(pair.participant, SubscriberQos() << Partition("arm")),
                                pair.topic);
        pair.writer << Count(1);
        apart.take();
        CHECK(waits == 0);
        pair.reader.take();
        pair.reader.take();
        CHECK(waits == replaces_cyclone);
    }
    worker_is_late = false;
}

TEST(compat, thread_reads_what_it_has_written)
{
    bora::cxx::follow_cyclone_configuration();
    Pair<Count> pair;
    for (int i = 0; i < 500; i++) {
        int64_t began = dds_time();
        pair.writer << Count(i) << Count(i);
        /* The wait is bounded, so a machine that stalls the worker for that long is excused. */
        CHECK(pair.reader.read().length() == 2 || dds_time() - began >= DDS_MSECS(99));
        pair.settle();
        pair.reader.take();
    }
}

TEST(compat, privileged_program_does_not_run_without_its_configuration)
{
    bora::cxx::follow_cyclone_configuration();
    setenv("CYCLONEDDS_URI", "<Discovery><Tag>arm</Tag></Discovery>", 1);
    is_privileged = true;
    THROWS(Error, DomainParticipant(0).close());
    is_privileged = false;
    DomainParticipant(0).close();
}

/* cxx.sh looks for the causes in what these print. */

TEST(mistakes, reliable_against_best_effort)
{
    Node<Count> node;
    DataWriter<Count> writer(node.publisher, node.topic,
                             DataWriterQos() << Reliability::BestEffort());
    DataReader<Count> reader(node.subscriber, node.topic, keep_all());
    AWAIT(reader.requested_incompatible_qos_status().total_count() == 1);
}

TEST(mistakes, another_type_name)
{
    Node<Count> node;
    Node<test::Tally> other;
    DataWriter<Count> writer(node.publisher, node.topic);
    DataReader<test::Tally> reader(other.subscriber, other.topic);
    AWAIT(reader.subscription_matched_status().current_count() == 1);
}

TEST(mistakes, another_type)
{
    Node<Count> node;
    Node<test::Label> other;
    DataWriter<Count> writer(node.publisher, node.topic);
    DataReader<test::Label> reader(other.subscriber, other.topic);
    AWAIT(other.topic.inconsistent_topic_status().total_count() == 1);
}
