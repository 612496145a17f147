#include "api/dcps/identity.h"

#include "api/dcps/sample_info.h"
#include "engine/wire/emit.h"

#define SEQUENCENUMBER_UNKNOWN (UINT64_MAX << 32)

static bool store(uint8_t *at, const bora_sample_identity *identity)
{
    at = bora_store(at, identity->writer.bytes, BORA_GUID_SIZE);
    bora_emit_sequence(at, identity->sequence ? identity->sequence : SEQUENCENUMBER_UNKNOWN);
    return memcmp(&identity->writer, &(bora_guid){0}, sizeof(bora_guid)) != 0;
}

int bora_writer_finish_with(struct bora_dcps_writer *writer, struct bora_change *change,
                            const bora_sample_identities *identities, uint64_t *sequence)
{
    if (identities) {
        uint8_t *at = change->payload + bora_change_identities_offset(change);
        change->traits |=
            (store(at, &identities->related) ? BORA_HAS_RELATED : 0) |
            (store(at + BORA_IDENTITY_SIZE, &identities->original) ? BORA_HAS_ORIGINAL : 0);
    }
    uint64_t number = 0;
    int result = bora_data_writer_finish_numbered(&writer->core, change, &number);
    if (result == 0 && sequence)
        *sequence = number;
    return bora_write_result(writer, result);
}

static bora_sample_identity load(const uint8_t *at, uint32_t traits)
{
    uint64_t sequence = bora_identity_sequence(at, traits);
    bora_sample_identity identity = {.sequence = sequence <= INT64_MAX ? sequence : 0};
    memcpy(identity.writer.bytes, at, BORA_GUID_SIZE);
    return identity;
}

bora_sample_identities bora_loan_identities(const bora_loan *loan)
{
    bora_sample_identities identities = {0};
    const struct bora_sample *sample = bora_sample_in_loan(loan);
    if (sample && sample->traits & BORA_HAS_RELATED)
        identities.related = load(bora_identities_of(sample).related, sample->traits);
    if (sample && sample->traits & BORA_HAS_ORIGINAL)
        identities.original = load(bora_identities_of(sample).original, sample->traits);
    return identities;
}
