#include "tests/fuzz/receive/script.h"

#include "engine/base/util.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/receive/scene.h"

#include <stdlib.h>
#include <string.h>

#define STEP_HEADER 3

static const struct target *target;

static void read_script(struct script *script, const uint8_t *data, size_t size)
{
    script->count = 0;
    for (size_t at = 0; at + STEP_HEADER <= size && script->count < SCRIPT_MAX_STEPS;) {
        struct step *step = &script->steps[script->count++];
        step->control = data[at];
        step->size = bora_min(data[at + 1] | data[at + 2] << 8, SCRIPT_MAX_PACKET);
        at += STEP_HEADER;
        step->size = bora_min(step->size, size - at);
        memcpy(step->packet, data + at, step->size);
        at += step->size;
    }
}

static size_t write_script(const struct script *script, uint8_t *data, size_t room)
{
    size_t at = 0;
    for (const struct step *step = script->steps;
         step < script->steps + script->count && at + STEP_HEADER + step->size <= room; step++) {
        data[at++] = step->control;
        data[at++] = (uint8_t)step->size;
        data[at++] = (uint8_t)(step->size >> 8);
        memcpy(data + at, step->packet, step->size);
        at += step->size;
    }
    return at;
}

void script_insert(struct script *script, unsigned *position, uint8_t control, const void *packet,
                   size_t size)
{
    if (*position == SCRIPT_MAX_STEPS)
        return;
    script->count += script->count < SCRIPT_MAX_STEPS;
    struct step *step = &script->steps[(*position)++];
    memmove(step + 1, step, (script->count - *position) * sizeof *step);
    step->control = control;
    step->size = size;
    memcpy(step->packet, packet, size);
}

/* Lengths, offsets and sequence numbers break at their edges, and beside their true values. */
static void change_field(struct step *step, uint64_t *random)
{
    static const uint32_t edges[] = {0, 1, 255, 256, 0xffff, 0x10000, INT32_MAX, 1u << 31, ~0u};
    size_t width = bora_random(random) % 2 ? 2 : 4;
    if (step->size < width)
        return;
    size_t span = bora_random(random) % 2 ? bora_min(step->size, 96) : step->size;
    uint8_t *field = step->packet + bora_random(random) % (span / width) * width;
    uint32_t value = 0;
    memcpy(&value, field, width);
    value = bora_random(random) % 2 ? edges[bora_random(random) % BORA_LENGTH(edges)]
                                    : value + (uint32_t)(bora_random(random) % 9) - 4;
    memcpy(field, &value, width);
}

static void mutate(struct script *script, uint64_t *random)
{
    unsigned position = (unsigned)(bora_random(random) % (script->count + 1));
    struct step *step = &script->steps[script->count ? bora_random(random) % script->count : 0];
    struct step copy = *step;
    switch (script->count ? bora_random(random) % 10 : 0) {
    case 0:
    case 1:
        target->insert_examples(script, position, random);
        break;
    case 2:
        script_insert(script, &position, copy.control, copy.packet, copy.size);
        break;
    case 3:
        memmove(step, step + 1, (size_t)(script->steps + --script->count - step) * sizeof *step);
        break;
    case 4:
        step->control = (uint8_t)bora_random(random);
        break;
    case 5:
    case 6:
        change_field(step, random);
        break;
    default:
        step->size = LLVMFuzzerMutate(step->packet, step->size, sizeof step->packet);
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    static struct script script;
    uint64_t random = seed;
    read_script(&script, data, size);
    /* Several at a time, since setting the scene costs far more than playing a step. */
    for (uint64_t count = 1 + bora_random(&random) % 8; count > 0; count--)
        mutate(&script, &random);
    return write_script(&script, data, max_size);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    const char *name = getenv("BORA_FUZZ_TARGET");
    target = name && !strcmp(name, "frames") ? &frames_target : &messages_target;
    scene_rehearse();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct script script;
    read_script(&script, data, size);
    scene_open();
    target->play(&script);
    scene_close();
    return 0;
}
