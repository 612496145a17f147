/* Real ports driven from a test's one thread. Waiting is bounded by the sandbox's alarm. */
#pragma once

#include "tests/unit/pmd/frames.h"
#include "tests/unit/pmd/readings.h"
#include "tests/unit/pmd/sandbox.h"

#include <criterion/criterion.h>

extern struct bora_error port_error;

/* Opens a port and binds `udp_port`. Until it is closed, ports_step() runs it. */
struct bora_port *port_open(const char *spec, unsigned queue_count, uint16_t udp_port);
void port_close(struct bora_port *port);

/* A suite's `fini`: closes the ports that are still open, and leaves the sandbox. */
void ports_finish(void);

/* ports_step() leaves a paused port alone, as if its process were stopped. */
void port_pause(struct bora_port *port, bool paused);

/* The open must fail with that code and one line that contains `words`. */
void port_expect_refusal(const char *spec, unsigned queue_count, int code, const char *words);

/* Maintains every open port and polls its queues once. Datagrams wait for port_receive(). */
void ports_step(void);

#define STEP_UNTIL(condition) \
    while (!(condition))      \
    ports_step()

/* Sends from the port's bound UDP port, stepping while the device is full. */
void port_send(struct bora_port *port, unsigned queue, struct bora_address to, const void *payload,
               uint32_t size);

/* The next datagram from any queue; the caller releases it. */
struct bora_datagram port_receive(struct bora_port *port);

/* The next datagram must be this one. */
void port_expect(struct bora_port *port, struct bora_address to, const void *payload,
                 uint32_t size);

/* Holds every datagram of this size that `from` sends, until `to` has no buffer left. The supply
 * must run down in order, sending must go on working, and releasing must restore everything. */
void port_check_supply(struct bora_port *from, struct bora_port *to, uint32_t size);

/* Sends one burst of differently marked datagrams to a kernel socket, which must see each mark. */
void port_check_dscp(struct bora_port *port, struct bora_address to, int fd);

/* A kernel socket, bound with address reuse. */
int socket_open(struct bora_address address);
void socket_send(int fd, struct bora_address to, const void *payload, size_t size);

/* Steps until a packet comes, and returns its size. */
size_t socket_receive(int fd, void *payload, size_t room);
