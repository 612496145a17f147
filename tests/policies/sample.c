#include "tests/policies/sample.h"

#include <stdio.h>
#include <string.h>

#define WIDE 0x0102030405060708

union sample make_sample(enum form form, int key, int value)
{
    union sample sample;
    memset(&sample, 0, sizeof sample);
    switch (form) {
    case SHAPE:
        sample.shape.shapesize = value;
        sprintf(sample.shape.color, "KEY%d", key);
        break;
    case FINAL:
        sample.final = (keys_Final){value, (int16_t)key, -key};
        break;
    case APPENDABLE:
        sample.appendable = (keys_Appendable){(uint8_t)key, value, WIDE + key};
        break;
    case MUTABLE:
        sample.mutable = (keys_Mutable){.number = key, .value = value};
        sprintf(sample.mutable.name, "KEY%d", key);
    }
    return sample;
}

static int key_in(const char *name)
{
    return strncmp(name, "KEY", 3) == 0 && strlen(name) == 4 ? name[3] - '0' : -1;
}

void read_sample(enum form form, const union sample *sample, struct entry *entry)
{
    int64_t other = 0;
    switch (form) {
    case SHAPE:
        other = entry->key = key_in(sample->shape.color);
        entry->value = sample->shape.shapesize;
        break;
    case FINAL:
        entry->key = sample->final.number;
        entry->value = sample->final.value;
        other = -sample->final.twin;
        break;
    case APPENDABLE:
        entry->key = sample->appendable.number;
        entry->value = sample->appendable.value;
        other = sample->appendable.wide - WIDE;
        break;
    case MUTABLE:
        entry->key = sample->mutable.number;
        entry->value = sample->mutable.value;
        other = key_in(sample->mutable.name);
    }
    if (other != entry->key)
        entry->key = -1;
}
