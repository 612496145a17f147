/* A fuzzer's input as a script: a run of steps, each a control byte, a 16-bit length and a packet.
 * The mutator keeps that shape, and mixes in packets that the target knows to be good.
 * BORA_FUZZ_TARGET names the target: "frames" or "messages". */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SCRIPT_MAX_STEPS 64
#define SCRIPT_MAX_PACKET 1500

struct step {
    uint8_t control;
    size_t size;
    uint8_t packet[SCRIPT_MAX_PACKET];
};

struct script {
    unsigned count;
    struct step steps[SCRIPT_MAX_STEPS];
};

/* Puts a step at `*position` and moves that on. A full script loses its last step. */
void script_insert(struct script *script, unsigned *position, uint8_t control, const void *packet,
                   size_t size);

struct target {
    void (*insert_examples)(struct script *script, unsigned position, uint64_t *random);
    void (*play)(const struct script *script); /* in an open scene */
};

extern const struct target frames_target, messages_target;
