/* Fast DDS's generated code reads seeded samples from Bora and writes them again. The bytes must
 * come back the same. Usage: fastdds-bytes IDL...
 *
 * Version 2 has only classic CDR, so its payloads are converted as they are on the wire. */

#include <cfloat>

#include "assorted.h"
#include "assorted_fastdds.hpp"
#include "bench/fastdds/compat.hpp"
#include "tests/types/support/require.h"
#if FASTDDS_VERSION_MAJOR > 2
#include "extensible_fastdds.hpp"
#include <fastdds/dds/xtypes/type_representation/ITypeObjectRegistry.hpp>
#endif

extern "C" {
#include "tests/types/support/catalog.h"
#include "tests/types/support/value.h"
#include "tests/xtypes/fastdds/inside.h"
}

namespace
{

using Bytes = std::vector<uint8_t>;
#if FASTDDS_VERSION_MAJOR == 2
using Payload = eprosima::fastrtps::rtps::SerializedPayload_t;
#else
using Payload = fast::rtps::SerializedPayload_t;
#endif

constexpr bool is_classic = FASTDDS_VERSION_MAJOR == 2;

/* Without the padding at the end, which Fast DDS does not count in the header. */
Bytes unpadded(const uint8_t *payload, size_t size)
{
    Bytes bytes(payload, payload + size - (payload[3] & 3));
    bytes[3] = 0;
    return bytes;
}

Bytes take(const bora_test_type &type, bora_test_payload payload)
{
    BORA_REQUIRE(payload.bytes, type.bora->name);
    Bytes bytes = unpadded(payload.bytes, payload.size);
    free(payload.bytes);
    return bytes;
}

Bytes encode(const bora_test_type &type, const void *sample, bora_representation representation)
{
    Bytes bytes = take(type, bora_test_encode(type.bora, sample, representation));
    return is_classic ? take(type, bora_test_classic(type.model, bytes.data(), bytes.size(), true))
                      : bytes;
}

int decode(const bora_test_type &type, Bytes bytes, void *sample)
{
    if (is_classic)
        bytes = take(type, bora_test_classic(type.model, bytes.data(), bytes.size(), false));
    return type.bora->decode(bytes.data(), bytes.size(), sample);
}

template <typename Support> std::unique_ptr<typename Support::type> deserialise(const Bytes &bytes)
{
    auto sample = std::make_unique<typename Support::type>();
    Payload in(bytes.size());
    std::copy(bytes.begin(), bytes.end(), in.data);
    in.length = bytes.size();
#if FASTDDS_VERSION_MAJOR == 2
    BORA_REQUIRE(Support().deserialize(&in, sample.get()), "Fast DDS");
#else
    BORA_REQUIRE(Support().deserialize(in, sample.get()), "Fast DDS");
#endif
    return sample;
}

template <typename Support> Bytes rewrite(const Bytes &bytes)
{
    auto sample = deserialise<Support>(bytes);
    Payload out(2 * bytes.size() + 1024);
#if FASTDDS_VERSION_MAJOR == 2
    BORA_REQUIRE(Support().serialize(sample.get(), &out), "Fast DDS");
#else
    BORA_REQUIRE(Support().serialize(sample.get(), out,
                                     bytes[1] < 6 ? fast::XCDR_DATA_REPRESENTATION
                                                  : fast::XCDR2_DATA_REPRESENTATION),
                 "Fast DDS");
#endif
    return unpadded(out.data, out.length);
}

const bora_test_type &find(const bora_test_catalog &catalog, const char *name)
{
    const bora_model_type *model = bora_idl_find(catalog.model, name);
    BORA_REQUIRE(model, name);
    return *std::find_if(catalog.types, catalog.types + catalog.count,
                         [&](const bora_test_type &type) { return type.model == model; });
}

/* Fast DDS sorts a map and drops repeated keys, so a sample that has one is first passed through
 * it. */
template <typename Support>
void compare(const bora_test_catalog &catalog, const char *name, bool has_map)
{
    const bora_test_type &type = find(catalog, name);
    for (unsigned round = 0; round < bora_test_rounds(40); round++) {
        bora_representation representation = round % 2 && !is_classic ? BORA_XCDR2 : BORA_XCDR1;
        std::string where = std::string(name) + ", round " + std::to_string(round);
        void *sample = bora_test_sample(&type, round, round);
        void *decoded = bora_test_blank(&type);
        if (has_map)
            BORA_REQUIRE(
                decode(type, rewrite<Support>(encode(type, sample, representation)), sample) == 0,
                where.c_str());
        Bytes ours = encode(type, sample, representation);
        Bytes theirs = rewrite<Support>(ours);
        BORA_REQUIRE(decode(type, theirs, decoded) == 0, where.c_str());
        BORA_REQUIRE_EQUAL(&type, sample, decoded, where.c_str());
        /* XCDR2 has several ways to give a mutable member's size. */
        BORA_REQUIRE(representation == BORA_XCDR2 || ours == theirs, where.c_str());
        bora_test_free(&type, decoded);
        bora_test_free(&type, sample);
    }
}

void fields_and_entries_mean_the_same(const bora_test_catalog &catalog)
{
    assorted_Bits bits = {};
    bits.first.mode = 5;
    bits.first.trim = 9;
    bits.second.armed = 1;
    bits.second.count = 0x12345;
    auto flags = deserialise<assorted::BitsPubSubType>(
        encode(find(catalog, "assorted::Bits"), &bits, BORA_XCDR1));
#if FASTDDS_VERSION_MAJOR == 2
    BORA_REQUIRE(flags->first().mode() == 5 && flags->first().trim() == 9, "Flags");
    BORA_REQUIRE(flags->second().armed() && flags->second().count() == 0x12345, "Wider");
#else
    BORA_REQUIRE(flags->first().mode == 5 && flags->first().trim == 9, "Flags");
    BORA_REQUIRE(flags->second().armed && flags->second().count == 0x12345, "Wider");
#endif

    char knee[] = "knee";
    assorted_Maps_gains_entry gain = {knee, 2.5};
    assorted_Maps maps = {};
    maps.gains = {1, 1, &gain, false};
    auto gains = deserialise<assorted::MapsPubSubType>(
        encode(find(catalog, "assorted::Maps"), &maps, BORA_XCDR1));
    BORA_REQUIRE(gains->gains().size() == 1 && gains->gains()["knee"] == 2.5, "Maps");
}

/* On x86, Fast DDS leaves whatever its stack held in the last 6 bytes of a long double. */
void long_doubles_are_exact(const bora_test_catalog &catalog)
{
    constexpr size_t stray = 4 + 8 + 10;
    const bora_test_type &type = find(catalog, "assorted::Orbit");
    for (long double radius : {0.0L, 1.5L, -1 / 3.0L, 1e4000L}) {
        assorted_Orbit sent = {1, radius, 7}, received;
        Bytes ours = encode(type, &sent, BORA_XCDR1);
        auto orbit = deserialise<assorted::OrbitPubSubType>(ours);
        BORA_REQUIRE(orbit->radius() == radius && orbit->after() == 7, "Orbit");
        Bytes theirs = rewrite<assorted::OrbitPubSubType>(ours);
        std::fill_n(theirs.begin() + stray, 6, 0);
        BORA_REQUIRE(decode(type, theirs, &received) == 0, "Orbit");
        BORA_REQUIRE(received.radius == radius && received.after == 7, "Orbit");
    }
}

#if FASTDDS_VERSION_MAJOR > 2
fast::xtypes::ITypeObjectRegistry &registry()
{
    return fast::DomainParticipantFactory::get_instance()->type_object_registry();
}

Bytes serialise(const fast::xtypes::TypeObject &object)
{
    Bytes bytes(8192);
    eprosima::fastcdr::FastBuffer buffer(reinterpret_cast<char *>(bytes.data()), bytes.size());
    eprosima::fastcdr::Cdr out(buffer);
    out << object;
    bytes.resize(out.get_serialized_data_length());
    return bytes;
}

const uint8_t *their_object(const bora_type_id *id, size_t *size)
{
    static Bytes bytes;
    fast::xtypes::EquivalenceHash hash;
    std::copy_n(id->hash, hash.size(), hash.begin());
    fast::xtypes::TypeIdentifier identifier;
    identifier.equivalence_hash(hash);
    identifier._d(id->equivalence);
    fast::xtypes::TypeObject object;
    BORA_REQUIRE(registry().get_type_object(identifier, object) == fast::RETCODE_OK, "Fast DDS");
    bytes = serialise(object);
    *size = bytes.size();
    return bytes.data();
}

/* Each side can read the other's type objects, minimal and complete. */
template <typename Support>
void descriptions_agree(const bora_test_catalog &catalog, const char *name)
{
    const bora_test_type &type = find(catalog, name);
    Support support;
    support.register_type_object_representation();
    const fast::xtypes::TypeIdentifierPair &pair = support.type_identifiers();
    for (const auto &identifier : {pair.type_identifier1(), pair.type_identifier2()}) {
        bora_type_id id = {identifier._d(), {}, 0, 0, 0};
        std::copy_n(identifier.equivalence_hash().begin(), sizeof id.hash, id.hash);
        bora_test_require_assignable(type.model, id, their_object);
    }

    const bora_type_library *library = type.bora->information->library;
    for (const bora_type_object *ours = library->objects; ours < library->objects + library->count;
         ours++) {
        Bytes bytes(library->bytes + ours->offset, library->bytes + ours->offset + ours->size);
        eprosima::fastcdr::FastBuffer buffer(reinterpret_cast<char *>(bytes.data()), bytes.size());
        fast::xtypes::TypeObject object;
        eprosima::fastcdr::Cdr(buffer) >> object;
        BORA_REQUIRE(serialise(object) == bytes, name);
    }
}
#endif

} // namespace

#define COMPARE(name) compare<name##PubSubType>(catalog, #name, false)

int main(int, char **argv)
{
    bora_test_catalog catalog = bora_test_catalog_load(argv + 1);
    COMPARE(assorted::Bits);
    compare<assorted::MapsPubSubType>(catalog, "assorted::Maps", true);
    fields_and_entries_mean_the_same(catalog);
    if (LDBL_MANT_DIG == 64)
        long_doubles_are_exact(catalog);
#if FASTDDS_VERSION_MAJOR > 2
    compare<extensible::TablesPubSubType>(catalog, "extensible::Tables", true);
    descriptions_agree<assorted::BitsPubSubType>(catalog, "assorted::Bits");
    descriptions_agree<assorted::MapsPubSubType>(catalog, "assorted::Maps");
    descriptions_agree<assorted::OrbitPubSubType>(catalog, "assorted::Orbit");
    descriptions_agree<extensible::ChosenPubSubType>(catalog, "extensible::Chosen");
    COMPARE(extensible::Chosen);
    COMPARE(extensible::Loose);
    COMPARE(extensible::Maybe);
    COMPARE(extensible::Ordered);
    COMPARE(extensible::Listed);
    COMPARE(extensible::Large);
    COMPARE(extensible::Growing);
#endif
    bora_test_catalog_free(&catalog);
    return EXIT_SUCCESS;
}
