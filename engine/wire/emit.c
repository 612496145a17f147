#include "engine/wire/emit.h"

#include "engine/wire/parameter_list.h"

#define UNKNOWN_SEQUENCE (UINT64_MAX << 32)

uint8_t *bora_emit_header(uint8_t *at, const struct bora_prefix *source)
{
    static const uint8_t start[] = {
        'R', 'T', 'P', 'S', BORA_VERSION_MAJOR, BORA_VERSION_MINOR, BORA_VENDOR_BYTES};
    return bora_store(bora_store(at, start, sizeof start), source, BORA_PREFIX_SIZE);
}

uint8_t *bora_emit_info_dst(uint8_t *at, const struct bora_prefix *destination)
{
    at = bora_emit_submessage_header(at, BORA_INFO_DST, 0, BORA_INFO_DST_SIZE);
    return bora_store(at, destination, BORA_PREFIX_SIZE);
}

static uint8_t *emit_number(uint8_t *at, uint16_t id, uint64_t sequence)
{
    return bora_emit_sequence(bora_store16(bora_store16(at, id), 8), sequence);
}

static uint8_t *emit_group_info(uint8_t *at, const struct bora_data *data)
{
    const struct bora_group_info *group = &data->group;
    at = emit_number(at, BORA_PID_GROUP_SEQ_NUM, group->sequence);
    if (data->traits & (BORA_IN_SET | BORA_ENDS_SET))
        at = emit_number(at, BORA_PID_GROUP_COHERENT_SET,
                         group->set ? group->set : UNKNOWN_SEQUENCE);
    at = bora_store16(bora_store16(at, BORA_PID_WRITER_GROUP_INFO), 4);
    at = bora_store32_big(at, group->writer_set);
    return emit_number(at, BORA_PID_PREVIOUS_MEMBER, group->previous_member);
}

static uint8_t *emit_identity(uint8_t *at, uint16_t id, uint16_t length, const uint8_t *identity)
{
    return bora_store(bora_store16(bora_store16(at, id), length), identity, BORA_IDENTITY_SIZE);
}

/* Older releases of Fast DDS know only their own id for the related sample. Later ones stop reading
 * the list when another vendor uses that id, so it must be the last parameter. */
BORA_NOINLINE static uint8_t *emit_identities(uint8_t *at, const struct bora_data *data)
{
    if (data->traits & BORA_HAS_ORIGINAL) {
        at = emit_identity(at, BORA_PID_ORIGINAL_WRITER_INFO, BORA_IDENTITY_SIZE + 4,
                           data->identities.original);
        at = bora_store32(at, BORA_PID_SENTINEL); /* an empty originalWriterQos */
    }
    if (!(data->traits & BORA_HAS_RELATED))
        return at;
    const uint8_t *related = data->identities.related;
    at = emit_identity(at, BORA_PID_RELATED_SAMPLE_IDENTITY, BORA_IDENTITY_SIZE, related);
    return emit_identity(at, BORA_PID_FAST_DDS_RELATED_IDENTITY, BORA_IDENTITY_SIZE, related);
}

uint8_t *bora_emit_inline_qos(uint8_t *at, const struct bora_data *data)
{
    if (data->traits & BORA_HAS_KEY_HASH) {
        at = bora_store16(bora_store16(at, BORA_PID_KEY_HASH), sizeof data->key_hash);
        at = bora_store(at, &data->key_hash, sizeof data->key_hash);
    }
    if (data->traits & BORA_NOT_ALIVE) {
        at = bora_store16(bora_store16(at, BORA_PID_STATUS_INFO), 4);
        at = bora_store32_big(at, data->traits & BORA_NOT_ALIVE);
    }
    if (data->traits & BORA_IN_SET)
        at = emit_number(at, BORA_PID_COHERENT_SET, data->coherent_set);
    else if ((data->traits & (BORA_ENDS_SET | BORA_IN_GROUP)) == BORA_ENDS_SET)
        at = emit_number(at, BORA_PID_COHERENT_SET, UNKNOWN_SEQUENCE);
    if (data->traits & BORA_IN_GROUP)
        at = emit_group_info(at, data);
    if (data->traits & BORA_HAS_WRITE_TIME)
        at = bora_time_store(bora_store16(bora_store16(at, BORA_PID_WRITE_TIME), 8),
                             data->write_time.ns);
    if (data->traits & BORA_HAS_IDENTITIES)
        at = emit_identities(at, data);
    return bora_store32(at, BORA_PID_SENTINEL);
}

static size_t bitmap_size(const struct bora_number_set *set)
{
    return 4 + (bora_set_length(set) + 31) / 32 * 4;
}

static uint8_t *emit_bitmap(uint8_t *at, const struct bora_number_set *set)
{
    uint32_t length = bora_set_length(set);
    at = bora_store32(at, length);
    for (uint32_t word = 0; word * 32 < length; word++)
        at = bora_store32(at, set->words[word]);
    return at;
}

size_t bora_submessage_size(const struct bora_submessage *submessage)
{
    switch (submessage->kind) {
    case BORA_DATA:
        return bora_data_size(&submessage->data);
    case BORA_DATA_FRAG:
        return bora_data_size(&submessage->data) + BORA_DATA_FRAG_HEADER_SIZE -
               BORA_DATA_HEADER_SIZE;
    case BORA_HEARTBEAT:
        return submessage->heartbeat.group.current ? 64 : 32;
    case BORA_HEARTBEAT_FRAG:
        return 28;
    case BORA_ACKNACK:
        return 24 + bitmap_size(&submessage->acknack.missing);
    case BORA_NACK_FRAG:
        return 28 + bitmap_size(&submessage->nack_frag.missing);
    default:
        return 28 + bitmap_size(&submessage->gap.set) + (submessage->gap.group.end ? 16 : 0);
    }
}

static uint8_t *emit_data_frag(uint8_t *at, const struct bora_submessage *submessage)
{
    const struct bora_data *data = &submessage->data;
    unsigned flags = (bora_inline_qos_size(data->traits) ? BORA_FLAG_INLINE_QOS : 0) |
                     (data->traits & BORA_KEY_ONLY ? BORA_FLAG_FRAGMENT_KEY : 0);
    at = bora_emit_submessage_header(at, BORA_DATA_FRAG, flags, bora_submessage_size(submessage));
    at = bora_store32(at, (BORA_DATA_FRAG_HEADER_SIZE - 8) << 16); /* octetsToInlineQos */
    at = bora_store32_big(bora_store32_big(at, submessage->reader), submessage->writer);
    at = bora_store32(bora_emit_sequence(at, data->sequence), data->first_fragment);
    at = bora_store16(at, (uint16_t)bora_fragment_count(data->size, data->fragment_size));
    at = bora_store32(bora_store16(at, (uint16_t)data->fragment_size), data->sample_size);
    if (flags & BORA_FLAG_INLINE_QOS)
        at = bora_emit_inline_qos(at, data);
    return bora_store(at, data->payload, data->size);
}

static uint8_t *emit_start(uint8_t *at, const struct bora_submessage *submessage, unsigned flags,
                           uint64_t sequence)
{
    at = bora_emit_submessage_header(at, submessage->kind, flags, bora_submessage_size(submessage));
    at = bora_store32_big(bora_store32_big(at, submessage->reader), submessage->writer);
    return bora_emit_sequence(at, sequence);
}

static uint8_t *emit_heartbeat(uint8_t *at, const struct bora_submessage *submessage)
{
    const struct bora_heartbeat *heartbeat = &submessage->heartbeat;
    const struct bora_heartbeat_group_info *group = &heartbeat->group;
    at = emit_start(at, submessage,
                    (heartbeat->final ? BORA_FLAG_FINAL : 0) |
                        (heartbeat->liveliness ? BORA_FLAG_LIVELINESS : 0) |
                        (group->current ? BORA_FLAG_HEARTBEAT_GROUP_INFO : 0),
                    heartbeat->first);
    at = bora_store32(bora_emit_sequence(at, heartbeat->last), heartbeat->count);
    if (!group->current)
        return at;
    at = bora_emit_sequence(bora_emit_sequence(at, group->current), group->first);
    at = bora_store32_big(bora_emit_sequence(at, group->last), group->writer_set);
    return bora_store32(at, 0); /* the secureWriterSet is empty */
}

static uint8_t *emit_gap(uint8_t *at, const struct bora_submessage *submessage)
{
    const struct bora_gap *gap = &submessage->gap;
    at = emit_start(at, submessage, gap->group.end ? BORA_FLAG_GAP_GROUP_INFO : 0, gap->first);
    at = emit_bitmap(bora_emit_sequence(at, gap->set.base), &gap->set);
    return gap->group.end
               ? bora_emit_sequence(bora_emit_sequence(at, gap->group.start), gap->group.end)
               : at;
}

uint8_t *bora_emit(uint8_t *at, const struct bora_submessage *submessage)
{
    switch (submessage->kind) {
    case BORA_DATA:
        return bora_emit_data(at, submessage->reader, submessage->writer, &submessage->data);
    case BORA_DATA_FRAG:
        return emit_data_frag(at, submessage);
    case BORA_HEARTBEAT:
        return emit_heartbeat(at, submessage);
    case BORA_HEARTBEAT_FRAG:
        at = emit_start(at, submessage, 0, submessage->heartbeat_frag.sequence);
        at = bora_store32(at, submessage->heartbeat_frag.last_fragment);
        return bora_store32(at, submessage->heartbeat_frag.count);
    case BORA_ACKNACK:
        at = emit_start(at, submessage, submessage->acknack.final ? BORA_FLAG_FINAL : 0,
                        submessage->acknack.missing.base);
        at = emit_bitmap(at, &submessage->acknack.missing);
        return bora_store32(at, submessage->acknack.count);
    case BORA_NACK_FRAG:
        at = emit_start(at, submessage, 0, submessage->nack_frag.sequence);
        at = bora_store32(at, (uint32_t)submessage->nack_frag.missing.base);
        at = emit_bitmap(at, &submessage->nack_frag.missing);
        return bora_store32(at, submessage->nack_frag.count);
    default:
        return emit_gap(at, submessage);
    }
}
