/* Port specs: text to a checked struct. docs/ports.md has the grammar. */
#pragma once

#include "pmd/subnet.h"

#define BORA_SPEC_MAX 512 /* bytes of text, with the terminator */

enum bora_spec_kind {
    BORA_SPEC_UDP,
    BORA_SPEC_MEMIF,
    BORA_SPEC_VDEV,
};

struct bora_spec {
    enum bora_spec_kind kind;
    char name[128];           /* kind and target, for messages */
    char target[101];         /* an interface, a socket's path or a DPDK device */
    uint64_t bits_per_second; /* 0 if not given */

    /* The rest is for DPDK ports. */
    struct bora_subnet subnet;
    uint32_t mtu;                    /* 0 if not given */
    bool server;                     /* memif */
    uint8_t mac[6];                  /* memif */
    char driver_args[BORA_SPEC_MAX]; /* vdev: the keys that are not Bora's, each after a comma */
};

/* -EINVAL for bad text, -ENOTSUP for a kind of port that is not built. */
int bora_spec_parse(const char *text, struct bora_spec *spec, struct bora_error *error);
