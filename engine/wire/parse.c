#include "engine/wire/parse.h"

#include "engine/wire/parameter_list.h"

#define DATA_FIXED_SIZE 20
#define DATA_FRAG_FIXED_SIZE 32

/* A submessage after its header. */
struct body {
    const uint8_t *bytes;
    size_t size;
    uint8_t flags;
    bool little;
};

static uint32_t word_at(const struct body *body, size_t offset)
{
    return bora_load32(body->bytes + offset, body->little);
}

/* A negative number comes out above BORA_MAX_SEQUENCE. */
static uint64_t sequence_at(const struct body *body, size_t offset)
{
    return (uint64_t)word_at(body, offset) << 32 | word_at(body, offset + 4);
}

static bool valid_sequence(uint64_t sequence)
{
    return sequence - 1 < BORA_MAX_SEQUENCE;
}

/* Reads a set's length and bitmap, which must be followed by `trailing` bytes. */
static enum bora_parse_result parse_bitmap(const struct body *body, size_t *offset, size_t trailing,
                                           struct bora_number_set *set)
{
    uint32_t length = word_at(body, *offset);
    if (length > BORA_SET_SPAN)
        return BORA_PARSE_BAD_SEQUENCE;
    size_t words = (length + 31) / 32;
    if (body->size < *offset + 4 + 4 * words + trailing)
        return BORA_PARSE_TRUNCATED;
    memset(set->words, 0, sizeof set->words);
    for (size_t i = 0; i < words; i++)
        set->words[i] = word_at(body, *offset + 4 + 4 * i);
    if (length % 32) /* bits past the length mean nothing */
        set->words[words - 1] &= ~(UINT32_MAX >> length % 32);
    *offset += 4 + 4 * words;
    return BORA_PARSED;
}

/* False if the parameter holds no identity. A vendor's own id may mean something else to others. */
static bool parse_identity(const struct bora_parameter *parameter, bool little,
                           struct bora_data *data)
{
    if (parameter->size < BORA_IDENTITY_SIZE)
        return false;
    if (parameter->id == BORA_PID_ORIGINAL_WRITER_INFO) {
        data->identities.original = parameter->value;
        data->traits |= BORA_HAS_ORIGINAL;
    } else if (parameter->id == BORA_PID_RELATED_SAMPLE_IDENTITY ||
               (parameter->id == BORA_PID_FAST_DDS_RELATED_IDENTITY &&
                parameter->size == BORA_IDENTITY_SIZE && !(data->traits & BORA_HAS_RELATED))) {
        data->identities.related = parameter->value;
        data->traits |= BORA_HAS_RELATED;
    } else {
        return false;
    }
    data->traits |= little ? 0 : BORA_BIG_ENDIAN_IDENTITIES;
    return true;
}

/* False if the parameter holds no group information. */
static bool parse_group_info(const struct body *body, const struct bora_parameter *parameter,
                             struct bora_group_info *group)
{
    if (parameter->id == BORA_PID_WRITER_GROUP_INFO && parameter->size >= 4) {
        group->writer_set = bora_load32(parameter->value, false);
        return true;
    }
    uint64_t *number = parameter->id == BORA_PID_GROUP_SEQ_NUM        ? &group->sequence
                       : parameter->id == BORA_PID_GROUP_COHERENT_SET ? &group->set
                       : parameter->id == BORA_PID_PREVIOUS_MEMBER    ? &group->previous_member
                                                                      : NULL;
    if (!number || parameter->size < 8)
        return false;
    *number = sequence_at(body, (size_t)(parameter->value - body->bytes));
    return true;
}

/* A change of a group's set that says nothing of any instance is the set's end (8.7.6). */
static void check_group_info(const struct body *body, size_t payload_at, struct bora_data *data)
{
    struct bora_group_info *group = &data->group;
    if (!valid_sequence(group->sequence))
        return;
    data->traits |= BORA_IN_GROUP;
    if (group->set <= group->sequence && group->set && !(data->traits & BORA_NOT_ALIVE) &&
        payload_at == body->size && !(body->flags & BORA_FLAG_EXTERNAL_PAYLOAD))
        data->traits = (data->traits & ~(uint32_t)BORA_IN_SET) | BORA_ENDS_SET;
    else if (group->set > group->sequence || !(data->traits & BORA_IN_SET))
        group->set = 0;
}

static enum bora_parse_result parse_inline_qos(const struct body *body, size_t *offset,
                                               struct bora_data *data)
{
    struct bora_parameters list = {body->bytes + *offset, body->bytes + body->size, body->little};
    struct bora_parameter parameter;
    data->group = (struct bora_group_info){.previous_member = BORA_MEMBER_UNSTATED};
    int found;
    while ((found = bora_parameter_next(&list, &parameter)) > 0) {
        if (parameter.id == BORA_PID_KEY_HASH) {
            if (parameter.size < sizeof data->key_hash)
                return BORA_PARSE_BAD_INLINE_QOS;
            memcpy(&data->key_hash, parameter.value, sizeof data->key_hash);
            data->traits |= BORA_HAS_KEY_HASH;
        } else if (parameter.id == BORA_PID_STATUS_INFO) {
            if (parameter.size < 4)
                return BORA_PARSE_BAD_INLINE_QOS;
            data->traits |= parameter.value[3] & BORA_NOT_ALIVE;
        } else if (parameter.id == BORA_PID_COHERENT_SET) {
            if (parameter.size < 8)
                return BORA_PARSE_BAD_INLINE_QOS;
            data->coherent_set = sequence_at(body, (size_t)(parameter.value - body->bytes));
            data->traits |= valid_sequence(data->coherent_set) ? BORA_IN_SET : 0;
        } else if (parameter.id == BORA_PID_WRITE_TIME && parameter.size == 8) {
            data->write_time =
                (bora_steady_time){bora_timestamp_load(parameter.value, body->little).ns};
            data->traits |= BORA_HAS_WRITE_TIME;
        } else if (!parse_identity(&parameter, body->little, data) &&
                   !parse_group_info(body, &parameter, &data->group) &&
                   bora_parameter_must_understand(parameter.id)) {
            data->traits |= BORA_NOT_UNDERSTOOD;
        }
    }
    *offset = (size_t)(list.next - body->bytes);
    check_group_info(body, *offset, data);
    return found < 0 ? BORA_PARSE_BAD_INLINE_QOS : BORA_PARSED;
}

/* What DATA and DATA_FRAG share. Later versions may add fields before the inline QoS. */
static inline enum bora_parse_result parse_sample(const struct body *body, size_t fixed_size,
                                                  struct bora_data *data)
{
    if (body->size < fixed_size)
        return BORA_PARSE_TRUNCATED;
    size_t offset = 4 + (size_t)bora_load16(body->bytes + 2, body->little);
    if (offset < fixed_size || offset > body->size)
        return BORA_PARSE_TRUNCATED;
    data->sequence = sequence_at(body, 12);
    if (!valid_sequence(data->sequence))
        return BORA_PARSE_BAD_SEQUENCE;
    data->traits = 0;
    data->key_hash = (struct bora_key){{0}};
    if (body->flags & BORA_FLAG_INLINE_QOS) {
        enum bora_parse_result result = parse_inline_qos(body, &offset, data);
        if (result != BORA_PARSED)
            return result;
    }
    data->payload = body->bytes + offset;
    data->size = (uint32_t)(body->size - offset);
    return BORA_PARSED;
}

static enum bora_parse_result parse_data(const struct body *body, struct bora_data *data)
{
    enum bora_parse_result result = parse_sample(body, DATA_FIXED_SIZE, data);
    if (result != BORA_PARSED)
        return result;
    switch (body->flags & (BORA_FLAG_DATA | BORA_FLAG_KEY)) {
    case BORA_FLAG_DATA:
        break;
    case BORA_FLAG_KEY:
        data->traits |= BORA_KEY_ONLY;
        break;
    case 0:
        data->size = 0;
        data->traits |= body->flags & BORA_FLAG_EXTERNAL_PAYLOAD ? BORA_EXTERNAL_PAYLOAD : 0;
        return BORA_PARSED;
    default:
        return BORA_PARSE_BAD_FLAGS;
    }
    return data->size < BORA_ENCAPSULATION_SIZE ? BORA_PARSE_TRUNCATED : BORA_PARSED;
}

static enum bora_parse_result parse_data_frag(const struct body *body, struct bora_data *data)
{
    enum bora_parse_result result = parse_sample(body, DATA_FRAG_FIXED_SIZE, data);
    if (result != BORA_PARSED)
        return result;
    if (body->flags & BORA_FLAG_FRAGMENT_KEY)
        data->traits |= BORA_KEY_ONLY;
    data->first_fragment = word_at(body, 20);
    uint64_t fragments = bora_load16(body->bytes + 24, body->little);
    data->fragment_size = bora_load16(body->bytes + 26, body->little);
    data->sample_size = word_at(body, 28);

    uint64_t start = ((uint64_t)data->first_fragment - 1) * data->fragment_size;
    if (!data->first_fragment || !fragments || !data->fragment_size ||
        data->sample_size < BORA_ENCAPSULATION_SIZE ||
        start + (fragments - 1) * data->fragment_size >= data->sample_size)
        return BORA_PARSE_BAD_FRAGMENT;
    uint64_t size = bora_min(fragments * data->fragment_size, data->sample_size - start);
    if (data->size < size)
        return BORA_PARSE_TRUNCATED;
    data->size = (uint32_t)size;
    return BORA_PARSED;
}

/* Group information that is cut short or makes no sense is passed over, as older stacks do. */
BORA_NOINLINE static void parse_heartbeat_group_info(const struct body *body,
                                                     struct bora_heartbeat_group_info *group)
{
    if (body->size >= 56 && valid_sequence(sequence_at(body, 28)) &&
        sequence_at(body, 44) <= sequence_at(body, 28))
        *group = (struct bora_heartbeat_group_info){sequence_at(body, 28), sequence_at(body, 36),
                                                    sequence_at(body, 44),
                                                    bora_load32(body->bytes + 52, false)};
}

static enum bora_parse_result parse_heartbeat(const struct body *body,
                                              struct bora_heartbeat *heartbeat)
{
    if (body->size < 28)
        return BORA_PARSE_TRUNCATED;
    heartbeat->first = sequence_at(body, 8);
    heartbeat->last = sequence_at(body, 16);
    heartbeat->count = word_at(body, 24);
    heartbeat->final = body->flags & BORA_FLAG_FINAL;
    heartbeat->liveliness = body->flags & BORA_FLAG_LIVELINESS;
    heartbeat->group.current = 0;
    if (bora_unlikely(body->flags & BORA_FLAG_HEARTBEAT_GROUP_INFO))
        parse_heartbeat_group_info(body, &heartbeat->group);
    bool valid = valid_sequence(heartbeat->first) && heartbeat->last <= BORA_MAX_SEQUENCE &&
                 heartbeat->last + 1 >= heartbeat->first;
    return valid ? BORA_PARSED : BORA_PARSE_BAD_SEQUENCE;
}

static enum bora_parse_result parse_heartbeat_frag(const struct body *body,
                                                   struct bora_heartbeat_frag *heartbeat)
{
    if (body->size < 24)
        return BORA_PARSE_TRUNCATED;
    heartbeat->sequence = sequence_at(body, 8);
    heartbeat->last_fragment = word_at(body, 16);
    heartbeat->count = word_at(body, 20);
    bool valid = valid_sequence(heartbeat->sequence) && heartbeat->last_fragment;
    return valid ? BORA_PARSED : BORA_PARSE_BAD_SEQUENCE;
}

static enum bora_parse_result parse_acknack(const struct body *body, struct bora_acknack *acknack)
{
    if (body->size < 24)
        return BORA_PARSE_TRUNCATED;
    size_t offset = 16;
    enum bora_parse_result result = parse_bitmap(body, &offset, 4, &acknack->missing);
    if (result != BORA_PARSED)
        return result;
    acknack->missing.base = sequence_at(body, 8);
    acknack->count = word_at(body, offset);
    acknack->final = body->flags & BORA_FLAG_FINAL;
    /* Some stacks mark a pre-emptive ACKNACK with an empty set at 0. */
    if (acknack->missing.base == 0 && bora_set_empty(&acknack->missing))
        return BORA_PARSED;
    return valid_sequence(acknack->missing.base) ? BORA_PARSED : BORA_PARSE_BAD_SEQUENCE;
}

static enum bora_parse_result parse_nack_frag(const struct body *body, struct bora_nack_frag *nack)
{
    if (body->size < 28)
        return BORA_PARSE_TRUNCATED;
    size_t offset = 20;
    enum bora_parse_result result = parse_bitmap(body, &offset, 4, &nack->missing);
    if (result != BORA_PARSED)
        return result;
    nack->sequence = sequence_at(body, 8);
    nack->missing.base = word_at(body, 16);
    nack->count = word_at(body, offset);
    return valid_sequence(nack->sequence) && nack->missing.base ? BORA_PARSED
                                                                : BORA_PARSE_BAD_SEQUENCE;
}

static enum bora_parse_result parse_gap(const struct body *body, struct bora_gap *gap)
{
    if (body->size < 28)
        return BORA_PARSE_TRUNCATED;
    gap->group.end = 0;
    gap->first = sequence_at(body, 8);
    gap->set.base = sequence_at(body, 16);
    if (!valid_sequence(gap->first) || !valid_sequence(gap->set.base))
        return BORA_PARSE_BAD_SEQUENCE;
    size_t offset = 24;
    return parse_bitmap(body, &offset, 0, &gap->set);
}

static enum bora_parse_result parse_info_ts(const struct body *body, struct bora_envelope *envelope)
{
    if (body->flags & BORA_FLAG_INVALIDATE) {
        envelope->timestamp = BORA_NO_TIMESTAMP;
        return BORA_PARSED;
    }
    if (body->size < 8)
        return BORA_PARSE_TRUNCATED;
    envelope->timestamp = bora_timestamp_load(body->bytes, body->little);
    return BORA_PARSED;
}

static enum bora_parse_result parse_info_dst(const struct body *body,
                                             struct bora_envelope *envelope)
{
    if (body->size < BORA_PREFIX_SIZE)
        return BORA_PARSE_TRUNCATED;
    memcpy(&envelope->destination, body->bytes, BORA_PREFIX_SIZE);
    envelope->directed = !bora_prefix_unknown(&envelope->destination);
    return BORA_PARSED;
}

/* The message header and INFO_SRC share a layout. */
static enum bora_parse_result parse_source(const uint8_t *bytes, struct bora_envelope *envelope)
{
    envelope->vendor = bora_load16(bytes + 6, false);
    memcpy(&envelope->source, bytes + 8, BORA_PREFIX_SIZE);
    envelope->timestamp = BORA_NO_TIMESTAMP;
    return bytes[4] == BORA_VERSION_MAJOR ? BORA_PARSED : BORA_PARSE_BAD_VERSION;
}

/* Only checked: replies go to the locators that discovery gave, never where a packet says. */
static enum bora_parse_result parse_info_reply(const struct body *body)
{
    size_t offset = 0;
    for (int lists = body->flags & BORA_FLAG_MULTICAST ? 2 : 1; lists > 0; lists--) {
        if (body->size - offset < 4 ||
            word_at(body, offset) > (body->size - offset - 4) / BORA_LOCATOR_SIZE)
            return BORA_PARSE_TRUNCATED;
        offset += 4 + (size_t)word_at(body, offset) * BORA_LOCATOR_SIZE;
    }
    return BORA_PARSED;
}

static enum bora_parse_result parse_other(struct bora_parser *parser, uint8_t kind,
                                          const struct body *body, struct bora_envelope *envelope)
{
    switch (kind) {
    case BORA_INFO_TS:
        return parse_info_ts(body, envelope);
    case BORA_INFO_DST:
        return parse_info_dst(body, envelope);
    case BORA_INFO_SRC:
        return body->size < BORA_HEADER_SIZE ? BORA_PARSE_TRUNCATED
                                             : parse_source(body->bytes, envelope);
    case BORA_INFO_REPLY:
        return parse_info_reply(body);
    case BORA_INFO_REPLY_IP4:
        return body->size < (body->flags & BORA_FLAG_MULTICAST ? 16u : 8u) ? BORA_PARSE_TRUNCATED
                                                                           : BORA_PARSED;
    case BORA_PAD:
        return BORA_PARSED;
    default:
        parser->skipped++;
        return BORA_PARSED;
    }
}

/* BORA_PARSE_END if this kind is not for an endpoint. */
static inline enum bora_parse_result parse_for_endpoint(uint8_t kind, const struct body *body,
                                                        struct bora_submessage *submessage)
{
    enum bora_parse_result result;
    size_t entities_at = 0;
    if (bora_likely(kind == BORA_DATA)) {
        result = parse_data(body, &submessage->data);
        entities_at = 4;
    } else if (kind == BORA_DATA_FRAG) {
        result = parse_data_frag(body, &submessage->data);
        entities_at = 4;
    } else if (kind == BORA_HEARTBEAT) {
        result = parse_heartbeat(body, &submessage->heartbeat);
    } else if (kind == BORA_ACKNACK) {
        result = parse_acknack(body, &submessage->acknack);
    } else if (kind == BORA_GAP) {
        result = parse_gap(body, &submessage->gap);
    } else if (kind == BORA_NACK_FRAG) {
        result = parse_nack_frag(body, &submessage->nack_frag);
    } else if (kind == BORA_HEARTBEAT_FRAG) {
        result = parse_heartbeat_frag(body, &submessage->heartbeat_frag);
    } else {
        return BORA_PARSE_END;
    }
    if (result == BORA_PARSED) {
        submessage->kind = kind;
        submessage->reader = bora_load32(body->bytes + entities_at, false);
        submessage->writer = bora_load32(body->bytes + entities_at + 4, false);
    }
    return result;
}

enum bora_parse_result bora_parse_header(struct bora_parser *parser, struct bora_envelope *envelope,
                                         const uint8_t *datagram, size_t size)
{
    *parser = (struct bora_parser){.next = datagram, .end = datagram + size};
    if (size < 4 || memcmp(datagram, "RTPS", 4) != 0)
        return BORA_PARSE_NOT_RTPS;
    if (size < BORA_HEADER_SIZE)
        return BORA_PARSE_TRUNCATED;
    parser->next += BORA_HEADER_SIZE;
    envelope->directed = false;
    return parse_source(datagram, envelope);
}

enum bora_parse_result bora_parse_any(struct bora_parser *parser, struct bora_envelope *envelope,
                                      struct bora_submessage *submessage)
{
    while (parser->next != parser->end) {
        const uint8_t *header = parser->next;
        if (parser->end - header < BORA_SUBMESSAGE_HEADER_SIZE)
            return BORA_PARSE_TRUNCATED;
        uint8_t kind = header[0];
        struct body body = {.bytes = header + BORA_SUBMESSAGE_HEADER_SIZE,
                            .flags = header[1],
                            .little = header[1] & BORA_FLAG_LITTLE_ENDIAN};
        size_t available = (size_t)(parser->end - body.bytes);
        body.size = bora_load16(header + 2, body.little);
        /* Length 0 means "to the end of the message", except where 0 is a real length. */
        if (body.size == 0 && kind != BORA_PAD && kind != BORA_INFO_TS)
            body.size = available;
        if (body.size > available)
            return BORA_PARSE_TRUNCATED;
        parser->current = header;
        parser->next = body.bytes + body.size;

        enum bora_parse_result result =
            kind == BORA_INFO_TS ? BORA_PARSE_END : parse_for_endpoint(kind, &body, submessage);
        if (result != BORA_PARSE_END)
            return result;
        result = parse_other(parser, kind, &body, envelope);
        if (result != BORA_PARSED)
            return result;
    }
    return BORA_PARSE_END;
}

void bora_parse_again(const uint8_t *bytes, size_t size, struct bora_submessage *submessage)
{
    struct bora_parser parser = {.next = bytes, .end = bytes + size};
    struct bora_envelope unused;
    bora_parse_next(&parser, &unused, submessage);
}
