/* Fuzzes the engine with UDP payloads: RTPS parsing, reliability, fragments and discovery. */
#include "engine/wire/emit.h"
#include "tests/fuzz/receive/scene.h"
#include "tests/fuzz/receive/script.h"

#define TO_USER_PORT 0x40

static void insert_examples(struct script *script, unsigned position, uint64_t *random)
{
    uint64_t number = (uint32_t)bora_random(random);
    for (uint64_t count = 1 + bora_random(random) % 8; count > 0; count--) {
        struct example message = scene_example(number++);
        struct example next = scene_example(number);
        if (bora_random(random) % 4 == 0) {
            memcpy(message.bytes + message.size, next.bytes + BORA_HEADER_SIZE,
                   next.size - BORA_HEADER_SIZE);
            message.size += next.size - BORA_HEADER_SIZE;
        }
        script_insert(script, &position, 2 | (bora_random(random) & TO_USER_PORT), message.bytes,
                      message.size);
    }
}

static void play(const struct script *script)
{
    for (const struct step *step = script->steps; step < script->steps + script->count; step++) {
        scene_receive(step->control & TO_USER_PORT ? SCENE_USER_PORT : SCENE_METATRAFFIC_PORT,
                      step->packet, step->size);
        scene_go_on(step->control);
    }
}

const struct target messages_target = {insert_examples, play};
