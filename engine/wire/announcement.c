#include "engine/wire/announcement.h"

#include "engine/wire/submessage.h"

#include <inttypes.h>
#include <stdio.h>

#define LOCATOR_KIND_UDPV4 1
#define LOCATOR_KIND_UDPV6 2
#define DEFAULT_LEASE (100 * BORA_SECOND)

/* A locator of another kind, or one that names nothing, is passed over. */
static bool decode_locator(const struct bora_parameter *parameter, struct bora_ip6_table *ip6,
                           struct bora_locators *locators)
{
    if (parameter->size < BORA_LOCATOR_SIZE)
        return false;
    uint32_t kind = bora_load32(parameter->value, parameter->little);
    uint32_t port = bora_load32(parameter->value + 4, parameter->little);
    if (!port || port > UINT16_MAX || locators->count == BORA_MAX_LOCATORS)
        return true;
    struct in6_addr address;
    memcpy(&address, parameter->value + 8, sizeof address);
    uint32_t ip = ntohl(address.s6_addr32[3]);
    if (kind == LOCATOR_KIND_UDPV6 && ip6 && !IN6_IS_ADDR_UNSPECIFIED(&address))
        ip = bora_ip6_add(ip6, &address);
    else if (kind != LOCATOR_KIND_UDPV4 || !ip || bora_ip_is_ip6_host(ip))
        return true;
    locators->addresses[locators->count++] = (struct bora_address){ip, (uint16_t)port};
    locators->ip6 = ip6;
    return true;
}

static bool decode_guid(const struct bora_parameter *parameter, struct bora_rtps_guid *guid)
{
    if (parameter->size < BORA_GUID_SIZE)
        return false;
    *guid = bora_guid_load(parameter->value);
    return !bora_prefix_unknown(&guid->prefix);
}

static bool decode_name(const struct bora_parameter *parameter, const char **name)
{
    *name = bora_parameter_string(parameter, &(size_t){0});
    return *name && strlen(*name) <= BORA_MAX_ANNOUNCED_NAME;
}

/* Reads a property list as far as it is well formed. True if it is as encode_process() writes. */
static bool decode_process(const struct bora_parameter *properties, struct bora_process *process)
{
    size_t offset = 4; /* past the count */
    size_t count = 0, as_ours = 0;
    for (const char *name, *value; (name = bora_parameter_string(properties, &offset)) &&
                                   (value = bora_parameter_string(properties, &offset));) {
        as_ours +=
            count < BORA_PROCESS_FIELDS && strcmp(name, bora_process_properties[count][0]) == 0;
        count++;
        enum bora_process_field field = bora_process_field_named(name);
        const char *slash = strrchr(value, '/');
        if (field == BORA_PROCESS_HOST) /* a colon and a number may follow */
            snprintf(process->host, sizeof process->host, "%.*s", (int)strcspn(value, ":"), value);
        else if (field == BORA_PROCESS_NAME)
            snprintf(process->name, sizeof process->name, "%s", slash ? slash + 1 : value);
        else if (field == BORA_PROCESS_ID)
            process->id = (uint32_t)strtoul(value, NULL, 10);
    }
    return count == BORA_PROCESS_FIELDS && as_ours == BORA_PROCESS_FIELDS;
}

static bool decode_participant_parameter(const struct bora_parameter *parameter,
                                         struct bora_ip6_table *ip6,
                                         struct bora_participant_data *data)
{
    struct bora_rtps_guid guid;
    struct bora_octets octets;
    bora_release_hint_decode(parameter, &data->release);
    switch (parameter->id) {
    case BORA_PID_PARTICIPANT_GUID:
        if (!decode_guid(parameter, &guid))
            return false;
        data->prefix = guid.prefix;
        return true;
    case BORA_PID_DOMAIN_ID:
        return bora_parameter_word(parameter, &data->domain);
    case BORA_PID_DOMAIN_TAG:
        return decode_name(parameter, &data->domain_tag);
    case BORA_PID_STEADY_OFFSET:
        data->steady_offset =
            parameter->size == 8 ? (int64_t)bora_load64(parameter->value) : INT64_MIN;
        data->has_steady_clock = data->steady_offset >= -BORA_LONGEST_UPTIME &&
                                 data->steady_offset <= BORA_LAST_TIMESTAMP;
        return true;
    case BORA_PID_BUILTIN_ENDPOINT_SET:
        return bora_parameter_word(parameter, &data->builtin_endpoints);
    case BORA_PID_PARTICIPANT_LEASE_DURATION:
        return bora_parameter_duration(parameter, 0, &data->lease) && data->lease > 0;
    case BORA_PID_METATRAFFIC_UNICAST_LOCATOR:
        return decode_locator(parameter, ip6, &data->metatraffic_unicast);
    case BORA_PID_METATRAFFIC_MULTICAST_LOCATOR:
        return decode_locator(parameter, ip6, &data->metatraffic_multicast);
    case BORA_PID_DEFAULT_UNICAST_LOCATOR:
        return decode_locator(parameter, ip6, &data->default_unicast);
    case BORA_PID_DEFAULT_MULTICAST_LOCATOR:
        return decode_locator(parameter, ip6, &data->default_multicast);
    case BORA_PID_PROPERTY_LIST:
        data->release.bora_0_1 = decode_process(parameter, &data->process);
        return true;
    case BORA_PID_USER_DATA:
        if (!bora_parameter_octets(parameter, &octets))
            return false;
        data->user_data = octets.bytes;
        data->user_data_size = octets.size;
        return true;
    default:
        return !bora_parameter_must_understand(parameter->id);
    }
}

bool bora_participant_data_decode(const uint8_t *payload, size_t size, struct bora_ip6_table *ip6,
                                  struct bora_participant_data *data)
{
    *data = (struct bora_participant_data){
        .domain = BORA_DOMAIN_UNSTATED, .domain_tag = "", .lease = DEFAULT_LEASE};
    struct bora_parameters list;
    struct bora_parameter parameter;
    if (!bora_parameters_open(&list, payload, size))
        return false;
    int found;
    while ((found = bora_parameter_next(&list, &parameter)) > 0)
        if (!decode_participant_parameter(&parameter, ip6, data))
            return false;
    data->release.bora_0_1 &= data->builtin_endpoints == BORA_0_1_ENDPOINTS;
    return found == 0 && !bora_prefix_unknown(&data->prefix);
}

static bool decode_endpoint_parameter(const struct bora_parameter *parameter,
                                      struct bora_ip6_table *ip6, bool writer,
                                      struct bora_endpoint_data *data, char *partitions)
{
    switch (parameter->id) {
    case BORA_PID_ENDPOINT_GUID:
        return decode_guid(parameter, &data->guid);
    case BORA_PID_GROUP_GUID: /* a group is in the participant of its endpoints */
        if (parameter->size >= BORA_GUID_SIZE)
            data->group_entity = bora_guid_load(parameter->value).entity;
        return true;
    case BORA_PID_TOPIC_NAME:
        return decode_name(parameter, &data->topic_name);
    case BORA_PID_TYPE_NAME:
        return decode_name(parameter, &data->type_name);
    case BORA_PID_TYPE_INFORMATION:
        data->type_information = (struct bora_octets){parameter->value, parameter->size};
        return true;
    case BORA_PID_WCHAR_SIZE:
        bora_parameter_word(parameter, &data->wchar_size);
        return true;
    case BORA_PID_OFFERS_XCDR1:
        data->offers_xcdr1 = true;
        return true;
    case BORA_PID_UNICAST_LOCATOR:
        return decode_locator(parameter, ip6, &data->unicast);
    case BORA_PID_MULTICAST_LOCATOR:
        return decode_locator(parameter, ip6, &data->multicast);
    default:
        return bora_qos_decode(parameter, writer, &data->qos, partitions);
    }
}

bool bora_endpoint_data_decode(const uint8_t *payload, size_t size, struct bora_ip6_table *ip6,
                               bool writer, struct bora_endpoint_data *data,
                               char partitions[BORA_MAX_PARTITION_BYTES])
{
    *data = (struct bora_endpoint_data){.qos = bora_default_qos(writer)};
    struct bora_parameters list;
    struct bora_parameter parameter;
    if (!bora_parameters_open(&list, payload, size))
        return false;
    int found;
    while ((found = bora_parameter_next(&list, &parameter)) > 0)
        if (!decode_endpoint_parameter(&parameter, ip6, writer, data, partitions))
            return false;
    uint32_t entity = data->guid.entity;
    return found == 0 && data->topic_name && data->type_name &&
           (writer ? bora_entity_is_writer(entity) : bora_entity_is_reader(entity));
}

bool bora_announcement_key_decode(const uint8_t *payload, size_t size, struct bora_rtps_guid *guid)
{
    struct bora_parameters list;
    struct bora_parameter parameter;
    if (!bora_parameters_open(&list, payload, size))
        return false;
    while (bora_parameter_next(&list, &parameter) > 0)
        if (parameter.id == BORA_PID_ENDPOINT_GUID)
            return decode_guid(&parameter, guid);
    return false;
}

static void encode_guid(struct bora_parameter_builder *builder, enum bora_parameter_id id,
                        const struct bora_prefix *prefix, uint32_t entity)
{
    struct bora_key bytes = bora_guid_key(prefix, entity);
    bora_builder_open(builder, id);
    bora_builder_bytes(builder, &bytes, sizeof bytes);
}

static void encode_locators(struct bora_parameter_builder *builder, enum bora_parameter_id id,
                            const struct bora_locators *locators)
{
    for (unsigned i = 0; i < locators->count; i++) {
        uint8_t bytes[BORA_LOCATOR_SIZE] = {0};
        struct in6_addr address;
        bool is_ip6 = bora_ip6_find(locators->ip6, locators->addresses[i].ip, &address);
        if (!is_ip6)
            address = (struct in6_addr){.s6_addr32[3] = htonl(locators->addresses[i].ip)};
        bora_store32(bytes, is_ip6 ? LOCATOR_KIND_UDPV6 : LOCATOR_KIND_UDPV4);
        bora_store(bora_store32(bytes + 4, locators->addresses[i].port), &address, sizeof address);
        bora_builder_open(builder, id);
        bora_builder_bytes(builder, bytes, sizeof bytes);
    }
}

static void encode_origin(struct bora_parameter_builder *builder, const struct bora_prefix *prefix)
{
    bora_builder_open(builder, BORA_PID_PROTOCOL_VERSION);
    bora_builder_bytes(builder, (const uint8_t[]){BORA_VERSION_MAJOR, BORA_VERSION_MINOR}, 2);
    bora_builder_open(builder, BORA_PID_VENDOR_ID);
    bora_builder_bytes(builder, (const uint8_t[]){BORA_VENDOR_BYTES}, 2);
    encode_guid(builder, BORA_PID_PARTICIPANT_GUID, prefix, BORA_ENTITY_PARTICIPANT);
}

static void encode_process(struct bora_parameter_builder *builder,
                           const struct bora_process *process)
{
    if (!process->id)
        return;
    char id[16];
    snprintf(id, sizeof id, "%" PRIu32, process->id);
    const char *values[BORA_PROCESS_FIELDS] = {[BORA_PROCESS_HOST] = process->host,
                                               [BORA_PROCESS_NAME] = process->name,
                                               [BORA_PROCESS_ID] = id};
    bora_builder_put(builder, BORA_PID_PROPERTY_LIST, BORA_PROCESS_FIELDS);
    for (enum bora_process_field field = 0; field < BORA_PROCESS_FIELDS; field++) {
        bora_builder_string(builder, bora_process_properties[field][0]);
        bora_builder_string(builder, values[field]);
    }
}

size_t bora_participant_data_encode(const struct bora_participant_data *data, uint8_t *payload,
                                    size_t capacity)
{
    struct bora_parameter_builder builder;
    bora_builder_start(&builder, payload, capacity);
    encode_origin(&builder, &data->prefix);
    bora_builder_put(&builder, BORA_PID_DOMAIN_ID, data->domain);
    if (data->domain_tag && *data->domain_tag) {
        bora_builder_open(&builder, BORA_PID_DOMAIN_TAG);
        bora_builder_string(&builder, data->domain_tag);
    }
    bora_builder_put(&builder, BORA_PID_BUILTIN_ENDPOINT_SET, data->builtin_endpoints);
    bora_builder_open(&builder, BORA_PID_PARTICIPANT_LEASE_DURATION);
    bora_builder_duration(&builder, data->lease);
    if (data->has_steady_clock) {
        uint8_t offset[8];
        bora_store64(offset, (uint64_t)data->steady_offset);
        bora_builder_open(&builder, BORA_PID_STEADY_OFFSET);
        bora_builder_bytes(&builder, offset, sizeof offset);
    }
    encode_locators(&builder, BORA_PID_METATRAFFIC_UNICAST_LOCATOR, &data->metatraffic_unicast);
    encode_locators(&builder, BORA_PID_METATRAFFIC_MULTICAST_LOCATOR, &data->metatraffic_multicast);
    encode_locators(&builder, BORA_PID_DEFAULT_UNICAST_LOCATOR, &data->default_unicast);
    encode_locators(&builder, BORA_PID_DEFAULT_MULTICAST_LOCATOR, &data->default_multicast);
    encode_process(&builder, &data->process);
    if (data->user_data_size) {
        bora_builder_put(&builder, BORA_PID_USER_DATA, (uint32_t)data->user_data_size);
        bora_builder_bytes(&builder, data->user_data, data->user_data_size);
    }
    return bora_builder_finish(&builder);
}

size_t bora_endpoint_data_encode(const struct bora_endpoint_data *data, uint8_t *payload,
                                 size_t capacity)
{
    struct bora_parameter_builder builder;
    bora_builder_start(&builder, payload, capacity);
    encode_guid(&builder, BORA_PID_ENDPOINT_GUID, &data->guid.prefix, data->guid.entity);
    if (data->group_entity)
        encode_guid(&builder, BORA_PID_GROUP_GUID, &data->guid.prefix, data->group_entity);
    encode_origin(&builder, &data->guid.prefix);
    bora_builder_open(&builder, BORA_PID_TOPIC_NAME);
    bora_builder_string(&builder, data->topic_name);
    bora_builder_open(&builder, BORA_PID_TYPE_NAME);
    bora_builder_string(&builder, data->type_name);
    bora_qos_encode(&builder, &data->qos);
    if (data->type_information.size) {
        if (bora_entity_is_reader(data->guid.entity))
            bora_type_consistency_encode(&builder, data->qos.type_consistency);
        bora_builder_open(&builder,
                          data->withholds_information ? BORA_PID_PAD : BORA_PID_TYPE_INFORMATION);
        bora_builder_bytes(&builder, data->type_information.bytes, data->type_information.size);
    }
    if (data->offers_xcdr1)
        bora_builder_put(&builder, BORA_PID_OFFERS_XCDR1, 1);
    if (data->inline_qos)
        bora_builder_put(&builder,
                         data->inline_qos == BORA_EXPECTS_INLINE_QOS ? BORA_PID_EXPECTS_INLINE_QOS
                                                                     : BORA_PID_PAD,
                         1);
    if (data->wchar_size)
        bora_builder_put(&builder, BORA_PID_WCHAR_SIZE, data->wchar_size);
    encode_locators(&builder, BORA_PID_UNICAST_LOCATOR, &data->unicast);
    encode_locators(&builder, BORA_PID_MULTICAST_LOCATOR, &data->multicast);
    return bora_builder_finish(&builder);
}

size_t bora_announcement_key_encode(const struct bora_rtps_guid *guid, uint8_t *payload,
                                    size_t capacity)
{
    struct bora_parameter_builder builder;
    bora_builder_start(&builder, payload, capacity);
    encode_guid(&builder,
                guid->entity == BORA_ENTITY_PARTICIPANT ? BORA_PID_PARTICIPANT_GUID
                                                        : BORA_PID_ENDPOINT_GUID,
                &guid->prefix, guid->entity);
    return bora_builder_finish(&builder);
}
