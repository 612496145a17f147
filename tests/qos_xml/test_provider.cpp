/* QosProvider, from the text of a document to the policies that a program gets. */
#include <dds/dds.hpp>

#include <criterion/criterion.h>

using namespace dds::core;
using namespace dds::core::policy;
using dds::pub::qos::DataWriterQos;

namespace
{

const Reliability base_reliability = Reliability::BestEffort(Duration(2));

DataWriterQos base()
{
    return DataWriterQos() << History::KeepLast(7) << base_reliability;
}

std::string profile(const std::string &content)
{
    return "<dds><qos_profile name='p'>\n" + content + "</qos_profile></dds>";
}

std::string writer(const std::string &policies)
{
    return profile("<datawriter_qos>\n" + policies + "</datawriter_qos>");
}

void expect_refusal(const std::string &uri, const std::string &cause, const std::string &name = "",
                    const std::string &id = "")
{
    std::string said = "nothing";
    try {
        QosProvider(uri, name).datawriter_qos(id);
    } catch (const InvalidArgumentError &error) {
        said = error.what();
    }
    cr_expect(said.find(cause) != std::string::npos, "expected '%s', but it said: %s",
              cause.c_str(), said.c_str());
}

} // namespace

Test(provider, reads_every_policy)
{
    QosProvider provider("file://" PROFILES, "Common::Everything");
    cr_expect(provider.participant_qos() == dds::domain::qos::DomainParticipantQos()
                                                << UserData(ByteSeq{0, 1, 255})
                                                << EntityFactory::ManuallyEnable());
    cr_expect(provider.publisher_qos() == dds::pub::qos::PublisherQos()
                                              << Partition(StringSeq{"Küche", "arm/*"})
                                              << GroupData(ByteSeq{'g'})
                                              << Presentation::TopicAccessScope(true, true));
    cr_expect(provider.subscriber_qos() == dds::sub::qos::SubscriberQos() << Partition("one"));
    cr_expect(provider.topic_qos() == dds::topic::qos::TopicQos()
                                          << TopicData(ByteSeq{'t'})
                                          << DurabilityService(Duration(3), HistoryKind::KEEP_LAST,
                                                               4, 60, LENGTH_UNLIMITED, 6));
    cr_expect(provider.datawriter_qos() ==
              DataWriterQos() << Durability::TransientLocal() << Deadline(Duration(1, 500))
                              << LatencyBudget(Duration::from_millisecs(2500))
                              << Lifespan(Duration(8)) << Liveliness::ManualByTopic()
                              << Reliability::Reliable(Duration::zero())
                              << DestinationOrder::SourceTimestamp() << History::KeepAll()
                              << ResourceLimits(100, 10) << Ownership::Exclusive()
                              << OwnershipStrength(-5) << TransportPriority(16)
                              << WriterDataLifecycle(false)
                              << DataRepresentation({DataRepresentationId::XCDR2}));
    cr_expect(provider.datareader_qos() ==
              dds::sub::qos::DataReaderQos()
                  << TimeBasedFilter(Duration(0, 1000))
                  << ReaderDataLifecycle(Duration(5), Duration::zero())
                  << DataRepresentation({DataRepresentationId::XCDR1})
                  << TypeConsistencyEnforcement(TypeConsistencyKind::DISALLOW_TYPE_COERCION, true,
                                                false, false, false, true));
}

Test(provider, gives_the_defaults_for_what_is_left_out)
{
    QosProvider provider("\n  <?xml version='1.0'?>" + profile(""));
    cr_expect(provider.participant_qos() == dds::domain::qos::DomainParticipantQos());
    cr_expect(provider.publisher_qos() == dds::pub::qos::PublisherQos());
    cr_expect(provider.topic_qos() == dds::topic::qos::TopicQos());
    cr_expect(provider.datawriter_qos() == DataWriterQos());
    cr_expect(provider.datareader_qos() == dds::sub::qos::DataReaderQos());
    cr_expect(provider != null && QosProvider(null).is_nil());
}

Test(provider, inherits_field_by_field)
{
    QosProvider provider(PROFILES);
    DataWriterQos control = base() << Reliability::Reliable(Duration(2));
    cr_expect(provider.datawriter_qos() == control);
    cr_expect(provider.datawriter_qos("command") == base() << TransportPriority(3));
    cr_expect(provider.datawriter_qos("strong") == DataWriterQos() << OwnershipStrength(9));
    cr_expect(provider.datawriter_qos("backup") == DataWriterQos() << OwnershipStrength(9));

    DataWriterQos mixed = provider.datawriter_qos("Mixed");
    cr_expect(mixed.policy<History>() == History::KeepLast(7));
    cr_expect(mixed.policy<Durability>() == Durability::TransientLocal());
}

Test(provider, finds_qos_by_name_or_topic)
{
    QosProvider provider(PROFILES, "Control");
    cr_expect(provider.datawriter_qos("log/motor") == base() << History::KeepLast(100));
    cr_expect(provider.datawriter_qos("Common::Base") == base());
    cr_expect(provider.datawriter_qos("Common::Base::strong") == provider.datawriter_qos("strong"));
    cr_expect(provider.datawriter_qos("Deep") == DataWriterQos() << History::KeepLast(50));
    expect_refusal(PROFILES, "'comand' is no <datawriter_qos>", "", "comand");
    expect_refusal(PROFILES, "profiles.xml:2: there is no profile 'Robot::Base'", "Robot::Base");
}

Test(provider, names_the_line_and_cause_of_a_mistake)
{
    const std::string cases[][2] = {
        {"/no/such.xml", "cannot read /no/such.xml: No such file"},
        {"/", "cannot read /: Is a directory"},
        {"/dev/zero", "larger than 16 MiB"},
        {"<dds>\n</dd>", ":2: mismatched tag"},
        {"<profiles/>", ":1: expected <dds>, not <profiles>"},
        {"<!DOCTYPE dds [<!ENTITY e SYSTEM 'other.xml'>]>\n<dds>&e;</dds>",
         ":2: an entity from another"},
        {"<dds/>", "there is no <qos_profile>"},
        {"<dds><qos_profile name='a'/><qos_profile name='b'/></dds>", "no profile was named"},
        {"<dds><qos_profile name='a'/>\n<qos_profile name='a'/></dds>",
         ":2: this <qos_profile> has the same name as the one on line 1"},
        {profile("<topic_qos/>\n<topic_qos/>"), ":3: this <topic_qos> has the same name"},
        {profile("<datawriter_qos name='a'/><datawriter_qos name='b'/>"), "more than one"},
        {profile("<writer_qos/>"), ":2: <qos_profile> cannot have <writer_qos>"},
        {profile("<topic_qos basename='p'/>"), "cannot have the attribute basename"},
        {profile("<topic_qos base_name='q'/>"), ":2: there is no profile 'q' to inherit from"},
        {profile("<datawriter_qos base_name='p::x'/>"), "there is no <datawriter_qos> 'p::x'"},
        {profile("<datawriter_qos base_name='p'/>"), "'p' inherits from itself"},
        {writer("<partition/>"), ":3: <datawriter_qos> cannot have <partition>"},
        {writer("<history><deep>1</deep></history>"), "<history> cannot have <deep>"},
        {writer("<history/>\n<history/>"), ":4: <history> is also on line 3"},
        {writer("<history><depth>1,000</depth></history>"), "positive whole number, not '1,000'"},
        {writer("<history><depth>0</depth></history>"), "positive whole number, not '0'"},
        {writer("<reliability>RELIABLE</reliability>"), "takes elements, not the text 'RELIABLE'"},
        {writer("<ownership><kind>OWN</kind></ownership>"),
         "SHARED_OWNERSHIP_QOS EXCLUSIVE_OWNERSHIP_QOS, not 'OWN'"},
        {writer("<deadline><period>5</period></deadline>"), "takes <sec>, <nanosec> or both"},
        {writer("<deadline><period><sec>0.5</sec></period></deadline>"), "not '0.5'"},
        {writer("<lifespan><duration><sec>1</sec><nanosec>DURATION_INFINITY</nanosec></duration></"
                "lifespan>"),
         "but not in <sec>"},
        {writer("<user_data><value>1, 2</value></user_data>"), "must be base64"},
    };
    for (const auto &[uri, cause] : cases)
        expect_refusal(uri, cause);
}
