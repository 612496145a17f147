/* Exchanges the core types with Fast DDS over RTPS, both ways, with instances and disposes.
 * Usage: fastdds-wire CORE_IDL
 *
 * Fast DDS 2.9 departs from the standard in two ways that show here. Its wide characters take 4
 * bytes, so Bora's side is compiled with --wchar32. Its key hashes align 8-byte members to 8. */

#include "bench/fastdds/compat.hpp"
#include "core.h"
#include "core_fastdds.hpp"
#include "tests/types/support/node.h"
#include "tests/types/support/require.h"

extern "C" {
#include "tests/types/support/catalog.h"
}

namespace
{

constexpr unsigned samples = 24;
constexpr unsigned keys = 4;

core::Joint convert(const core_Joint &from)
{
    core::Joint to;
    to.mode(from.mode);
    to.angle(from.angle);
    to.heat(from.heat);
    return to;
}

template <typename Sequence, typename Element>
void copy_sequence(const Sequence &from, std::vector<Element> &to)
{
    to.assign(from._buffer, from._buffer + from._length);
}

core::State convert(const core_State &from)
{
    core::State to;
    to.robot(from.robot);
    to.on(from.on);
    to.grade(from.grade);
    to.raw(from.raw);
    to.s(from.s);
    to.us(from.us);
    to.ul(from.ul);
    to.ll(from.ll);
    to.ull(from.ull);
    to.f(from.f);
    to.d(from.d);
    to.gait(static_cast<core::Mode>(from.gait));
    to.lit(static_cast<core::Lamps>(from.lit));
    if (from.target._d == 1)
        to.target().speed(from.target._u.speed);
    else
        to.target().place(from.target._u.place);
    to.text(from.text);
    to.brief(from.brief);
    to.letter(from.letter);
    to.wide(from.wide);
    for (size_t i = 0; i < 2; i++) {
        std::copy_n(from.grid[i], 3, to.grid()[i].begin());
        to.arm()[i] = convert(from.arm[i]);
    }
    for (size_t i = 0; i < from.legs._length; i++)
        to.legs().push_back(convert(from.legs._buffer[i]));
    copy_sequence(from.reals, to.reals());
    copy_sequence(from.names, to.names());
    copy_sequence(from.bytes, to.bytes());
    return to;
}

core::Named convert(const core_Named &from)
{
    core::Named to;
    to.name(from.name);
    to.value(from.value);
    return to;
}

core::Paired convert(const core_Paired &from)
{
    core::Paired to;
    to.first(from.first);
    to.second(from.second);
    to.value(from.value);
    return to;
}

/* Fast DDS's classes cannot hold a union with no member, and a NaN never equals itself. */
template <typename Ours> bool is_comparable(const Ours &)
{
    return true;
}

template <> bool is_comparable(const core_State &state)
{
    return (state.target._d == 1 || state.target._d == 2) && convert(state) == convert(state);
}

template <typename Qos> Qos lossless(Qos qos)
{
    qos.reliability().kind = fast::RELIABLE_RELIABILITY_QOS;
    qos.history().kind = fast::KEEP_ALL_HISTORY_QOS;
    qos.data_sharing().off();
    qos.endpoint().history_memory_policy = fast::rtps::DYNAMIC_REUSABLE_MEMORY_MODE;
    return qos;
}

template <typename Ours, typename Support> class Exchange
{
  public:
    Exchange(bora_test_node node, fast::DomainParticipant *peer, const bora_test_type &tested)
        : type(tested), where(tested.bora->name)
    {
        std::string out = std::string("out/") + where;
        std::string in = std::string("in/") + where;
        bora_qos qos = bora_test_qos(BORA_REPRESENTATION_DEFAULT);
        writer = bora_test_writer(node, out.c_str(), type.bora, qos);
        reader = bora_test_reader(node, in.c_str(), type.bora, qos);

        fast::TypeSupport support(new Support);
#if FASTDDS_VERSION_MAJOR == 2
        /* Its type information predates the standard, and must not stop a match by name. */
        support->type_information(eprosima::fastrtps::types::TypeInformation());
#endif
        support.register_type(peer);
        their_writer =
            peer->create_publisher(fast::PUBLISHER_QOS_DEFAULT)
                ->create_datawriter(peer->create_topic(in, where, fast::TOPIC_QOS_DEFAULT),
                                    lossless(fast::DataWriterQos()));
        their_reader =
            peer->create_subscriber(fast::SUBSCRIBER_QOS_DEFAULT)
                ->create_datareader(peer->create_topic(out, where, fast::TOPIC_QOS_DEFAULT),
                                    lossless(fast::DataReaderQos()));
        BORA_REQUIRE(their_writer && their_reader, where);
    }

    void run()
    {
        meet();
        for (unsigned done = 0, seed = 0; done < samples; seed++) {
            auto *sample = static_cast<Ours *>(bora_test_sample(&type, done % keys, seed));
            if (is_comparable(*sample)) {
                bora_test_payload payload = bora_test_encode(type.bora, sample, BORA_XCDR1);
                Hash hash(payload.key_hash, payload.key_hash + BORA_KEY_HASH_SIZE);
                free(payload.bytes);
                to_peer(*sample, hash);
                from_peer(*sample, hash);
                done++;
            }
            bora_test_free(&type, sample);
        }
    }

  private:
    using Theirs = typename Support::type;
    using Hash = std::vector<uint8_t>;

    void meet()
    {
        BORA_REQUIRE(bora_writer_wait_matched(writer, 1, BORA_TEST_PATIENCE) == 0,
                     bora_last_error());
        BORA_REQUIRE(bora_reader_wait_matched(reader, 1, BORA_TEST_PATIENCE) == 0,
                     bora_last_error());
#if FASTDDS_VERSION_MAJOR == 2
        BORA_REQUIRE(bora_reader_wait_matched(reader, 2, 0) == -ETIMEDOUT &&
                         strstr(bora_last_error(), "its type information cannot be parsed"),
                     bora_last_error());
#endif
        fast::PublicationMatchedStatus status;
        for (unsigned polls = 0; status.current_count == 0; bora_test_poll(&polls, where))
            their_writer->get_publication_matched_status(status);
    }

    void to_peer(const Ours &sample, const Hash &hash)
    {
        BORA_REQUIRE(bora_write(writer, &sample) == 0, bora_last_error());
        Theirs received;
        fast::SampleInfo info;
        for (unsigned polls = 0;
             their_reader->take_next_sample(&received, &info) != fast::RETCODE_OK;)
            bora_test_poll(&polls, where);
        BORA_REQUIRE(info.valid_data && received == convert(sample), where);
        for (const auto &[other, handle] : instances)
            BORA_REQUIRE((other == hash) == (handle == info.instance_handle), where);
        instances.emplace_back(hash, info.instance_handle);
    }

    /* Fast DDS disposes by hash alone, and by its own hash where that differs. */
    void from_peer(const Ours &sample, const Hash &hash)
    {
        Theirs sent = convert(sample);
        auto *received = static_cast<Ours *>(bora_test_blank(&type));
        BORA_REQUIRE(fast::write(their_writer, &sent), where);
        bora_sample_info info = bora_test_take(reader, received);
        BORA_REQUIRE(info.kind == BORA_SAMPLE_DATA && convert(*received) == sent, where);
        BORA_REQUIRE(std::equal(hash.begin(), hash.end(), info.key_hash), where);

        BORA_REQUIRE(their_writer->dispose(&sent, fast::HANDLE_NIL) == fast::RETCODE_OK, where);
        info = bora_test_take(reader, received);
        BORA_REQUIRE(info.kind == BORA_SAMPLE_DISPOSED, where);
        BORA_REQUIRE(std::equal(hash.begin(), hash.end(), info.key_hash), where);
        bora_test_free(&type, received);
    }

    bora_test_type type;
    const char *where;
    bora_writer *writer;
    bora_reader *reader;
    fast::DataWriter *their_writer;
    fast::DataReader *their_reader;
    std::vector<std::pair<Hash, fast::InstanceHandle_t>> instances;
};

} // namespace

int main(int, char **argv)
{
    bora_test_catalog catalog = bora_test_catalog_load(argv + 1);
    auto find = [&](const char *name) {
        const bora_model_type *model = bora_idl_find(catalog.model, name);
        return *std::find_if(catalog.types, catalog.types + catalog.count,
                             [&](const bora_test_type &type) { return type.model == model; });
    };
    bora_test_node node = bora_test_node_open();

    fast::DomainParticipantFactory *factory = fast::DomainParticipantFactory::get_instance();
    fast::DomainParticipant *peer = factory->create_participant(0, fast::only_udp());
    BORA_REQUIRE(peer, "participant");

    Exchange<core_State, core::StatePubSubType>(node, peer, find("core::State")).run();
    Exchange<core_Named, core::NamedPubSubType>(node, peer, find("core::Named")).run();
    Exchange<core_Paired, core::PairedPubSubType>(node, peer, find("core::Paired")).run();

    peer->delete_contained_entities();
    factory->delete_participant(peer);
    bora_test_node_close(node);
    bora_test_catalog_free(&catalog);
    return EXIT_SUCCESS;
}
