#include "bench/fastdds/compat.hpp"
#include "tests/encodings/kinds.h"
#include "tests/encodings/stack.h"
#include "types_fastdds.hpp"
#include "wide_fastdds.hpp"

#include <cstring>
#include <err.h>

using namespace fast;

struct endpoint {
    DataWriter *writer;
    DataReader *reader;
    void (*act)(DataWriter *writer, action action, int32_t serial);
    bool (*take)(DataReader *reader, arrival *arrival);
};

namespace
{
DomainParticipant *participant;

// Fast CDR 2 sends the low 2 bytes of each wchar_t, so its programs hold UTF-16.
const std::wstring wide_text =
    FASTDDS_VERSION_MAJOR < 3 ? WIDE_TEXT : L"gr\u00fc\u00df \u4e16\xd83e\xdd16!";

template <typename T> T require(T result, const char *action)
{
    if (!result)
        errx(EXIT_FAILURE, "cannot %s", action);
    return result;
}

template <typename T> void make_common(T &s, int32_t serial)
{
    s.a() = static_cast<uint8_t>(INSTANCE_OF(serial) + 1);
    s.b() = KEY_B(serial);
    s.c() = KEY_C(serial);
    s.d() = s.identity().z() = KEY_D(serial);
    s.name() = "instance number " + std::to_string(INSTANCE_OF(serial));
    s.identity().w() = 1;
    s.identity().x() = 2;
    s.identity().y() = 3;
    s.inner().small() = 7;
    s.inner().real() = serial + 0.5;
    s.colors() = {Color::BLUE, Color::GREEN};
    s.parts().resize(2);
    for (uint8_t i = 0; i < 2; i++) {
        s.parts()[i].small() = i;
        s.parts()[i].real() = serial + i + 0.25;
    }
    for (int i = 0; i < BLOB_SIZE(serial); i++)
        s.blob().push_back(BLOB_BYTE(serial, i));
    s.last() = -serial - 0.75;
}

template <typename T> void make_with_optionals(T &s, int32_t serial)
{
    make_common(s, serial);
    if (HAS_EXTRA(serial))
        s.extra() = serial + 0.125;
    if (HAS_MAYBE(serial))
        s.maybe() = s.parts()[1];
}

void make_wide(Wide &s, int32_t)
{
    s.letter() = WIDE_LETTER;
    s.text() = wide_text;
    s.more() = {L"", L"odd"};
}

void make_note(demo::msg::dds_::Note_ &s, int32_t)
{
    s.text() = wide_text;
}

// Only a sample that is sent says that its stack knows no optional members.
template <typename T> auto mark(T &s, int) -> decltype(void(s.always_present()))
{
    s.always_present() = FASTDDS_VERSION_MAJOR < 3;
}

template <typename T> void mark(T &, long)
{
}

template <typename T, void make(T &, int32_t)>
void act(DataWriter *writer, action action, int32_t serial)
{
    T s;
    make(s, s.serial() = serial);
    mark(s, 0);
    require(action == WRITE     ? write(writer, &s)
            : action == DISPOSE ? writer->dispose(&s, HANDLE_NIL) == RETCODE_OK
                                : writer->unregister_instance(&s, HANDLE_NIL) == RETCODE_OK,
            "write");
}

template <typename T, void make(T &, int32_t)> bool take(DataReader *reader, arrival *arrival)
{
    T s, expected;
    SampleInfo info;
    if (reader->take_next_sample(&s, &info) != RETCODE_OK)
        return false;
    *arrival = {info.valid_data,
                false,
                info.instance_state == NOT_ALIVE_DISPOSED_INSTANCE_STATE,
                s.serial(),
                {}};
    for (size_t i = 0; i < sizeof arrival->instance; i++)
        arrival->instance[i] = info.instance_handle.value[i];
    make(expected, expected.serial() = s.serial());
    arrival->is_right =
        s == expected && (!IS_KEYED(reader->get_topicdescription()->get_name().c_str()) ||
                          reader->lookup_instance(&s) == info.instance_handle);
    return true;
}

struct kind {
    std::string name;
    TypeSupport type;
    endpoint operations;
};

#define KIND(name, T, make) \
    {name, TypeSupport(new T##PubSubType), {{}, {}, act<T, make>, take<T, make>}},
#define WITHOUT_OPTIONALS(T) KIND(#T, T, make_common<T>)
#define WITH_OPTIONALS(T) KIND(#T, T, make_with_optionals<T>)

kind &find_kind(const char *name)
{
    // clang-format off
    static kind kinds[] = {
        KEYLESS_TYPES(WITHOUT_OPTIONALS)
        KEYED_TYPES(WITHOUT_OPTIONALS)
        TYPES_WITH_OPTIONALS(WITH_OPTIONALS)
        KIND("Wide", Wide, make_wide)
        KIND("Note", demo::msg::dds_::Note_, make_note)
        {"Clash", TypeSupport(new ClashPubSubType), {}},
        {"Renamed", TypeSupport(new RenamedPubSubType), {}},
    };
    // clang-format on
    for (kind &each : kinds)
        if (each.name == name)
            return each;
    errx(EXIT_FAILURE, "no type %s", name);
}

template <typename Qos> Qos make_qos(Qos qos, const settings &settings)
{
    // Fast DDS 2 would otherwise refuse a sequence of more than 100 elements.
    qos.endpoint().history_memory_policy = rtps::PREALLOCATED_WITH_REALLOC_MEMORY_MODE;
    if (!settings.reliable)
        return qos;
    qos.reliability().kind = RELIABLE_RELIABILITY_QOS;
    qos.history().kind = KEEP_ALL_HISTORY_QOS;
    qos.durability().kind =
        settings.durable ? TRANSIENT_LOCAL_DURABILITY_QOS : VOLATILE_DURABILITY_QOS;
    return qos;
}
} // namespace

endpoint *stack_open(const char *type, const settings *settings)
{
    if (!participant)
        participant = require(DomainParticipantFactory::get_instance()->create_participant(
                                  0, PARTICIPANT_QOS_DEFAULT),
                              "create a participant");
    kind &kind = find_kind(type);
    kind.type.register_type(participant);
    Topic *topic =
        require(participant->create_topic(type, kind.type.get_type_name(), TOPIC_QOS_DEFAULT),
                "create a topic");
    auto writer_qos = make_qos(DATAWRITER_QOS_DEFAULT, *settings);
    auto reader_qos = make_qos(DATAREADER_QOS_DEFAULT, *settings);
    if (settings->reliable)
        writer_qos.reliable_writer_qos().times.heartbeat_period = {0, 100000000};
#if FASTDDS_VERSION_MAJOR >= 3
    if (settings->xcdr2)
        writer_qos.representation().m_value =
            reader_qos.representation().m_value = {XCDR2_DATA_REPRESENTATION};
#endif
    if (settings->writes)
        kind.operations.writer = require(participant->create_publisher(PUBLISHER_QOS_DEFAULT)
                                             ->create_datawriter(topic, writer_qos),
                                         "create a writer");
    else
        kind.operations.reader = require(participant->create_subscriber(SUBSCRIBER_QOS_DEFAULT)
                                             ->create_datareader(topic, reader_qos),
                                         "create a reader");
    return &kind.operations;
}

int stack_matches(endpoint *endpoint)
{
    PublicationMatchedStatus status;
    endpoint->writer->get_publication_matched_status(status);
    return status.current_count;
}

void stack_act(endpoint *endpoint, action action, int32_t serial)
{
    if (endpoint->act)
        endpoint->act(endpoint->writer, action, serial);
}

bool stack_take(endpoint *endpoint, arrival *arrival)
{
    return endpoint->take && endpoint->take(endpoint->reader, arrival);
}

void stack_close()
{
    participant->delete_contained_entities();
    DomainParticipantFactory::get_instance()->delete_participant(participant);
}
