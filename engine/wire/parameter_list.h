/* Parameter lists: the encoding of inline QoS and of discovery data (RTPS 2.5, 9.4.2.11). */
#pragma once

#include "engine/wire/timestamp.h"

enum bora_parameter_id {
    BORA_PID_PAD = 0x0000,
    BORA_PID_SENTINEL = 0x0001,
    BORA_PID_PARTICIPANT_LEASE_DURATION = 0x0002,
    BORA_PID_TIME_BASED_FILTER = 0x0004,
    BORA_PID_TOPIC_NAME = 0x0005,
    BORA_PID_OWNERSHIP_STRENGTH = 0x0006,
    BORA_PID_TYPE_NAME = 0x0007,
    BORA_PID_DOMAIN_ID = 0x000f,
    BORA_PID_PROTOCOL_VERSION = 0x0015,
    BORA_PID_VENDOR_ID = 0x0016,
    BORA_PID_RELIABILITY = 0x001a,
    BORA_PID_LIVELINESS = 0x001b,
    BORA_PID_DURABILITY = 0x001d,
    BORA_PID_DURABILITY_SERVICE = 0x001e,
    BORA_PID_OWNERSHIP = 0x001f,
    BORA_PID_PRESENTATION = 0x0021,
    BORA_PID_DEADLINE = 0x0023,
    BORA_PID_DESTINATION_ORDER = 0x0025,
    BORA_PID_LATENCY_BUDGET = 0x0027,
    BORA_PID_PARTITION = 0x0029,
    BORA_PID_LIFESPAN = 0x002b,
    BORA_PID_USER_DATA = 0x002c,
    BORA_PID_GROUP_DATA = 0x002d,
    BORA_PID_TOPIC_DATA = 0x002e,
    BORA_PID_UNICAST_LOCATOR = 0x002f,
    BORA_PID_MULTICAST_LOCATOR = 0x0030,
    BORA_PID_DEFAULT_UNICAST_LOCATOR = 0x0031,
    BORA_PID_METATRAFFIC_UNICAST_LOCATOR = 0x0032,
    BORA_PID_METATRAFFIC_MULTICAST_LOCATOR = 0x0033,
    BORA_PID_HISTORY = 0x0040,
    BORA_PID_EXPECTS_INLINE_QOS = 0x0043,
    BORA_PID_DEFAULT_MULTICAST_LOCATOR = 0x0048,
    BORA_PID_TRANSPORT_PRIORITY = 0x0049,
    BORA_PID_PARTICIPANT_GUID = 0x0050,
    BORA_PID_GROUP_GUID = 0x0052,
    BORA_PID_COHERENT_SET = 0x0056,
    BORA_PID_BUILTIN_ENDPOINT_SET = 0x0058,
    BORA_PID_PROPERTY_LIST = 0x0059,
    BORA_PID_ENDPOINT_GUID = 0x005a,
    BORA_PID_ORIGINAL_WRITER_INFO = 0x0061,
    BORA_PID_GROUP_COHERENT_SET = 0x0063,
    BORA_PID_GROUP_SEQ_NUM = 0x0064,
    BORA_PID_WRITER_GROUP_INFO = 0x0065,
    BORA_PID_KEY_HASH = 0x0070,
    BORA_PID_STATUS_INFO = 0x0071,
    BORA_PID_DATA_REPRESENTATION = 0x0073,
    BORA_PID_TYPE_CONSISTENCY = 0x0074,
    BORA_PID_TYPE_INFORMATION = 0x0075,
    BORA_PID_RELATED_SAMPLE_IDENTITY = 0x0083,
    BORA_PID_DOMAIN_TAG = 0x4014,
    BORA_PID_FAST_DDS_VERSION = 0x8000,
    BORA_PID_CYCLONE_WRITER_LIFECYCLE = 0x8003,
    BORA_PID_CYCLONE_VERSION = 0x8007, /* other vendors use these three ids too; see vendor.c */
    BORA_PID_FAST_DDS_RELATED_IDENTITY = 0x800f,
    BORA_PID_WCHAR_SIZE = 0xb001, /* from here on, Bora's own */
    BORA_PID_OFFERS_XCDR1 = 0xb002,
    BORA_PID_OF_SERVICE = 0xb008,
    BORA_PID_ORIGINAL_ENCODING = 0xb009,
    BORA_PID_STEADY_OFFSET = 0xb010,
    BORA_PID_WRITE_TIME = 0xb011,
    BORA_PID_PREVIOUS_MEMBER = 0xb020,
};

/* Vendors' own ids mean different things to each, so they are always skipped. */
static inline bool bora_parameter_must_understand(uint16_t id)
{
    return (id & 0xc000) == 0x4000;
}

struct bora_octets {
    const uint8_t *bytes;
    size_t size;
};

struct bora_parameters {
    const uint8_t *next;
    const uint8_t *end;
    bool little;
};

struct bora_parameter {
    uint16_t id;
    uint16_t size;
    bool little;
    const uint8_t *value;
};

/* Starts reading a payload. False unless it is encapsulated as PL_CDR. */
bool bora_parameters_open(struct bora_parameters *list, const uint8_t *payload, size_t size);

/* 1 with a parameter, 0 after the sentinel, -1 if the list is malformed. */
int bora_parameter_next(struct bora_parameters *list, struct bora_parameter *parameter);

/* Each reads a parameter's first word, a duration at an offset, or a sequence of octets in place.
 * False if the parameter is too short, or the duration is negative. */
bool bora_parameter_word(const struct bora_parameter *parameter, uint32_t *word);
bool bora_parameter_duration(const struct bora_parameter *parameter, size_t offset,
                             bora_duration *duration);
bool bora_parameter_octets(const struct bora_parameter *parameter, struct bora_octets *octets);

/* The string at `*offset` of a parameter's value, in place, moving the offset past it. NULL if it
 * overruns the value, is not terminated or holds a NUL. */
const char *bora_parameter_string(const struct bora_parameter *parameter, size_t *offset);

/* Builds a PL_CDR_LE payload. Once out of room it writes nothing more, and finishing fails. */
struct bora_parameter_builder {
    uint8_t *payload;
    size_t capacity;
    size_t size;
    size_t open_at; /* the header of the parameter being written */
    bool overflowed;
};

void bora_builder_start(struct bora_parameter_builder *builder, uint8_t *payload, size_t capacity);
void bora_builder_open(struct bora_parameter_builder *builder, enum bora_parameter_id id);

/* Opens a parameter and adds its first word. */
void bora_builder_put(struct bora_parameter_builder *builder, enum bora_parameter_id id,
                      uint32_t word);

/* These add to the open parameter, each padded to 4 bytes. */
void bora_builder_bytes(struct bora_parameter_builder *builder, const void *bytes, size_t size);
void bora_builder_word(struct bora_parameter_builder *builder, uint32_t word);
void bora_builder_string(struct bora_parameter_builder *builder, const char *string);
void bora_builder_duration(struct bora_parameter_builder *builder, bora_duration duration);

/* The payload's size, or 0 if it did not fit. */
size_t bora_builder_finish(struct bora_parameter_builder *builder);
