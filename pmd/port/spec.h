/* A port's spec, parsed and checked: what each kind of port is opened from. See pmd/open.h. */
#pragma once

#include "pmd/port/port.h"

#define BORA_SPEC_MAX 1024     /* bytes of one port's text, with the terminator */
#define BORA_SPECS_MAX 4096    /* and of joined ports' */
#define BORA_SPEC_MAX_RING 16  /* megabytes */
#define BORA_SPEC_MAX_SHARE 32 /* bytes in a shared port's name */
#define BORA_SPEC_IPV6 ",family=ipv6"

/* Each is a row of bora_port_kinds. */
enum bora_spec_kind {
    BORA_SPEC_SHM,
    BORA_SPEC_UDP,
    BORA_SPEC_XDP,
    BORA_SPEC_VIA,
    BORA_SPEC_PCI,
    BORA_SPEC_MEMIF,
    BORA_SPEC_VDEV,
    BORA_SPEC_KIND_COUNT,
};

struct bora_spec {
    enum bora_spec_kind kind;
    char name[128];                      /* kind and target, for messages */
    char target[101];                    /* an interface, a socket's path or a DPDK device */
    uint64_t bits_per_second;            /* 0 if not given */
    char group[33];                      /* shm and sharing; empty if not given */
    uint32_t ring_megabytes;             /* shm and an owner; 0 if not given */
    char share[BORA_SPEC_MAX_SHARE + 1]; /* a shared port's name, or shm's; else empty */
    uint32_t wait_seconds;               /* via */
    uint16_t family;                     /* udp: AF_INET or AF_INET6; AF_UNSPEC if not given */

    /* The rest is for DPDK ports. */
    struct bora_subnet subnet;
    uint32_t mtu; /* 0 if not given */
    bool tagged;  /* vlan= is given */
    uint16_t vlan;
    bool server;                     /* memif */
    uint8_t mac[6];                  /* memif */
    char driver_args[BORA_SPEC_MAX]; /* vdev and pci: the driver's keys, each after a comma */
};
