#include "tests/unit/pmd/busy_nic.h"

#include "tests/unit/pmd/ports.h"

#include <errno.h>
#include <sys/socket.h>

static _Thread_local bool busy;
static _Thread_local unsigned refusals;

/* Stands in front of the C library's, for DPDK's driver too. Only AF_XDP is sent no buffer. */
ssize_t send(int fd, const void *buf, size_t n, int flags)
{
    if (buf || !busy)
        return sendto(fd, buf, n, flags, NULL, 0);
    cr_assert_lt(++refusals, 1000000, "the worker spins");
    errno = EAGAIN;
    return -1;
}

static void expect_text(int fd, const char *text)
{
    char received[8] = "";
    socket_receive(fd, received, sizeof received - 1);
    cr_assert_str_eq(received, text);
}

void check_busy_nic(struct bora_port *port, struct bora_address to, int fd)
{
    struct bora_queue *queue = port->queues[0];
    busy = true;
    port_send(port, 0, to, "held", 4);
    cr_assert_eq(refusals, 1);
    cr_assert_leq(queue->ops->deadline(queue).ns, bora_after(bora_now(), BORA_MILLISECOND).ns);
    busy = false;
    expect_text(fd, "held");

    busy = true;
    port_send(port, 0, to, "old", 3);
    sandbox_run("ip link set near down");
    busy = false;
    STEP_UNTIL(!port->link_up);
    sandbox_run("ip link set near up");
    STEP_UNTIL(port->link_up);
    port_send(port, 0, to, "new", 3);
    expect_text(fd, "new");
}
