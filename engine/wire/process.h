/* The program that a participant lives in, which stacks announce as properties of their own naming.
 * It is only for people to read. Any thread. */
#pragma once

#include "engine/wire/parameter_list.h"

/* Texts are cut to fit, and may hold any bytes. What is not known is zero. */
struct bora_process {
    char host[64];
    char name[32];
    uint32_t id;
};

/* Takes what it knows from a property list, as far as that is well formed. True if the list
 * has just what bora_process_encode() writes. */
bool bora_process_decode(const struct bora_parameter *properties, struct bora_process *process);

/* Adds nothing for a process without an id. */
void bora_process_encode(struct bora_parameter_builder *builder,
                         const struct bora_process *process);
