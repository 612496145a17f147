/* Opens ports by their specs, whose grammar is in docs/ports.md. This is the only module that knows
 * every kind of port. It makes system calls, and is not for workers. */
#pragma once

#include "pmd/port/spec.h"

struct bora_port_kind {
    const char *name;  /* what a spec starts with */
    const char *usage; /* for messages */
    const char *keys;  /* the keys of pmd/parse_spec.c that it takes, separated by ", " */
    /* On failure nothing is left open, and `error` names the cause and the remedy in one line. */
    int (*open)(const struct bora_spec *spec, const struct bora_port_config *config,
                struct bora_port **opened, struct bora_error *error);
    bool costly_to_poll; /* each poll is a system call, and it has no timed work */
};

extern const struct bora_port_kind bora_port_kinds[BORA_SPEC_KIND_COUNT];

/* Parses the spec of one port. -EINVAL for bad text. */
int bora_spec_parse(const char *text, struct bora_spec *spec, struct bora_error *error);

/* Parses specs joined with '+'. Returns how many, best first: shm, and then the rest as written. */
int bora_specs_parse(const char *text, struct bora_spec specs[static BORA_MAX_MEMBERS],
                     struct bora_error *error);

/* Opens `config->spec`, as one port even if it joins several. It fails as a kind's open() does. */
int bora_port_open(const struct bora_port_config *config, struct bora_port **port,
                   struct bora_error *error);

/* The NUMA node of the first NIC in a spec; BORA_NO_NODE if it has no NIC, the machine has only one
 * node, or the spec is bad. `root` is as in pmd/os/sysfs.h. */
int bora_spec_numa_node(const char *root, const char *spec);
