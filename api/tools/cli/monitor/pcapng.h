/* Writes pcapng (draft-ietf-opsawg-pcapng). libpcap only reads it, and DPDK's writer takes only the
 * mbufs of Ethernet devices. Failures show in ferror(). */
#pragma once

#include "engine/monitor/protocol.h"

#include <stdio.h>

void cli_pcapng_begin(FILE *file, const char *comment);

/* Interfaces are numbered from 0, as they are added. */
void cli_pcapng_add_interface(FILE *file, const char *name);

/* Writes a datagram, with the IPv4 and UDP headers that its addresses call for. */
void cli_pcapng_add_datagram(FILE *file, const struct bora_capture_record *record,
                             const uint8_t *payload);

/* How many datagrams were missed in all. It is told of the first interface. */
void cli_pcapng_end(FILE *file, bora_wall_time time, uint64_t dropped);
