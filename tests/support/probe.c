#include "tests/support/probe.h"

#include <stdlib.h>

bora_topic *make_topic(bora_participant *participant, const char *name, const bora_type *type)
{
    bora_topic *topic;
    MUST(bora_topic_create(participant, name, type, NULL, &topic));
    return topic;
}

bora_writer *make_writer(bora_topic *topic, bora_qos qos)
{
    bora_writer *writer;
    MUST(bora_writer_create(topic, &(bora_writer_options){.qos = qos}, &writer));
    return writer;
}

bora_reader *make_reader(bora_topic *topic, bora_qos qos)
{
    bora_reader *reader;
    MUST(bora_reader_create(topic, &(bora_reader_options){.qos = qos}, &reader));
    return reader;
}

bora_writer *probe_writer(bora_participant *participant, const char *topic, bora_qos qos)
{
    return make_writer(make_topic(participant, topic, &Probe_type), qos);
}

bora_reader *probe_reader(bora_participant *participant, const char *topic, bora_qos qos)
{
    return make_reader(make_topic(participant, topic, &Probe_type), qos);
}

bora_reader *probe_reader_with(bora_participant *participant, const char *topic,
                               bora_reader_options options)
{
    bora_reader *reader;
    MUST(bora_reader_create(make_topic(participant, topic, &Probe_type), &options, &reader));
    return reader;
}

bora_status status_of(void *entity, bora_status_kind kind)
{
    bora_status status;
    MUST(bora_get_status(entity, kind, &status));
    return status;
}

/* No two fragments of a sample, or of neighbouring samples, look alike. */
static uint8_t filler_byte(uint32_t key, uint32_t number, uint32_t offset)
{
    return (uint8_t)((offset + number * 7919u + key) * 2654435761u >> 24);
}

static Probe fill(uint32_t key, uint32_t number, uint8_t *filler, uint32_t size)
{
    for (uint32_t i = 0; i < size; i++)
        filler[i] = filler_byte(key, number, i);
    return (Probe){
        key, number, {._maximum = size, ._length = size, ._buffer = filler, ._release = true}};
}

Probe probe_make(uint32_t key, uint32_t number, uint32_t filler_size)
{
    return fill(key, number, malloc(filler_size + 1), filler_size);
}

int probe_write(bora_writer *writer, uint32_t key, uint32_t number, uint32_t filler_size)
{
    uint8_t small[256];
    uint8_t *filler = filler_size <= sizeof small ? small : malloc(filler_size);
    Probe probe = fill(key, number, filler, filler_size);
    int result = Probe_write(writer, &probe);
    if (filler != small)
        free(filler);
    return result;
}

struct probe probe_read(const bora_loan *loan)
{
    struct probe probe = {.info = loan->info};
    if (loan->info.kind != BORA_SAMPLE_DATA)
        return probe;
    Probe_view view;
    MUST(Probe_view_open(&view, loan->payload, loan->size));
    bora_span filler = Probe_get_filler(&view);
    probe.key = Probe_get_key(&view);
    probe.number = Probe_get_number(&view);
    probe.filler_size = (uint32_t)filler.length;
    for (uint32_t i = 0; i < probe.filler_size; i++)
        CHECK(filler.bytes[i] == filler_byte(probe.key, probe.number, i), "sample %u, byte %u",
              probe.number, i);
    return probe;
}

bool probe_take(bora_reader *reader, struct probe *probe)
{
    bora_loan loan;
    int count = bora_take_loans(reader, &loan, 1);
    MUST(count);
    if (count) {
        *probe = probe_read(&loan);
        bora_return_loans(reader, &loan, 1);
    }
    return count;
}

uint32_t probe_take_in_order(bora_reader *reader, uint32_t *next)
{
    for (struct probe probe; probe_take(reader, &probe); ++*next)
        CHECK(probe.number == *next, "got %u, expected %u", probe.number, *next);
    return *next;
}
