#include "engine/wire/parameter_list.h"

#include "engine/wire/submessage.h"

#define PL_CDR_BE 0x02
#define PL_CDR_LE 0x03
#define PARAMETER_HEADER_SIZE 4

bool bora_parameters_open(struct bora_parameters *list, const uint8_t *payload, size_t size)
{
    if (size < BORA_ENCAPSULATION_SIZE || payload[0] != 0 ||
        (payload[1] != PL_CDR_BE && payload[1] != PL_CDR_LE))
        return false;
    *list = (struct bora_parameters){payload + BORA_ENCAPSULATION_SIZE, payload + size,
                                     payload[1] == PL_CDR_LE};
    return true;
}

int bora_parameter_next(struct bora_parameters *list, struct bora_parameter *parameter)
{
    if (list->end - list->next < PARAMETER_HEADER_SIZE)
        return -1;
    parameter->id = bora_load16(list->next, list->little);
    parameter->size = bora_load16(list->next + 2, list->little);
    parameter->little = list->little;
    parameter->value = list->next += PARAMETER_HEADER_SIZE;
    if (parameter->id == BORA_PID_SENTINEL) /* whose length is ignored */
        return 0;
    if (parameter->size % 4 || parameter->size > list->end - list->next)
        return -1;
    list->next += parameter->size;
    return 1;
}

bool bora_parameter_word(const struct bora_parameter *parameter, uint32_t *word)
{
    if (parameter->size < 4)
        return false;
    *word = bora_load32(parameter->value, parameter->little);
    return true;
}

bool bora_parameter_duration(const struct bora_parameter *parameter, size_t offset,
                             bora_duration *duration)
{
    if (parameter->size < offset + 8)
        return false;
    *duration = bora_duration_load(parameter->value + offset, parameter->little);
    return *duration >= 0;
}

bool bora_parameter_octets(const struct bora_parameter *parameter, struct bora_octets *octets)
{
    uint32_t size;
    if (!bora_parameter_word(parameter, &size) || size > parameter->size - 4u)
        return false;
    *octets = (struct bora_octets){parameter->value + 4, size};
    return true;
}

const char *bora_parameter_string(const struct bora_parameter *parameter, size_t *offset)
{
    if (*offset + 4 > parameter->size)
        return NULL;
    size_t length = bora_load32(parameter->value + *offset, parameter->little);
    const char *string = (const char *)parameter->value + *offset + 4;
    if (length > parameter->size - *offset - 4)
        return NULL;
    *offset += 4 + bora_round_up(length, 4);
    if (length == 0) /* how some stacks write the empty string */
        return "";
    return strnlen(string, length) == length - 1 ? string : NULL;
}

void bora_builder_start(struct bora_parameter_builder *builder, uint8_t *payload, size_t capacity)
{
    *builder = (struct bora_parameter_builder){.payload = payload, .capacity = capacity};
    bora_builder_bytes(builder, (const uint8_t[]){0, PL_CDR_LE, 0, 0}, BORA_ENCAPSULATION_SIZE);
}

void bora_builder_open(struct bora_parameter_builder *builder, enum bora_parameter_id id)
{
    builder->open_at = builder->size;
    bora_builder_word(builder, id);
}

void bora_builder_bytes(struct bora_parameter_builder *builder, const void *bytes, size_t size)
{
    size_t padded = bora_round_up(size, 4);
    builder->overflowed |= padded > builder->capacity - builder->size;
    if (builder->overflowed)
        return;
    memset(bora_store(builder->payload + builder->size, bytes, size), 0, padded - size);
    builder->size += padded;
    if (builder->open_at)
        bora_store16(builder->payload + builder->open_at + 2,
                     (uint16_t)(builder->size - builder->open_at - PARAMETER_HEADER_SIZE));
}

void bora_builder_word(struct bora_parameter_builder *builder, uint32_t word)
{
    word = htole32(word);
    bora_builder_bytes(builder, &word, sizeof word);
}

void bora_builder_put(struct bora_parameter_builder *builder, enum bora_parameter_id id,
                      uint32_t word)
{
    bora_builder_open(builder, id);
    bora_builder_word(builder, word);
}

void bora_builder_string(struct bora_parameter_builder *builder, const char *string)
{
    size_t size = strlen(string) + 1;
    bora_builder_word(builder, (uint32_t)size);
    bora_builder_bytes(builder, string, size);
}

void bora_builder_duration(struct bora_parameter_builder *builder, bora_duration duration)
{
    uint8_t bytes[8];
    bora_duration_store(bytes, duration);
    bora_builder_bytes(builder, bytes, sizeof bytes);
}

size_t bora_builder_finish(struct bora_parameter_builder *builder)
{
    bora_builder_open(builder, BORA_PID_SENTINEL);
    return builder->overflowed ? 0 : builder->size;
}
