/* pmd-echo SPEC: returns every datagram for PEER_PORT to its sender, until SIGTERM or its parent
 * ends. */
#include "pmd/open.h"
#include "tests/unit/pmd/frames.h"
#include "tests/unit/pmd/readings.h"

#include <err.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

static volatile sig_atomic_t stopped;

static void stop(int signal_number)
{
    (void)signal_number;
    stopped = 1;
}

static void echo(struct bora_queue *queue, const struct bora_datagram *datagram, bora_time now)
{
    struct bora_frame frame = {
        .size = datagram->size, .to = datagram->from, .from_port = PEER_PORT};
    if (queue->ops->reserve(queue, &frame)) {
        memcpy(frame.data, datagram->data, datagram->size);
        if (!queue->ops->send(queue, &frame, 1, now))
            queue->ops->discard(queue, &frame);
    }
    bora_buffer_release(datagram->buffer);
}

int main(int argc, char **argv)
{
    signal(SIGTERM, stop);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm(60);
    struct bora_port_config config = {.spec = argv[argc - 1], .queue_count = 1};
    struct bora_port *port;
    struct bora_error error;
    if (bora_port_open(&config, &port, &error) < 0 || port->ops->bind(port, PEER_PORT, &error) < 0)
        errx(1, "%s", error.text);
    struct bora_queue *queue = port->queues[0];
    for (bora_time maintain_at = BORA_TIME_ZERO; !stopped; sched_yield()) {
        bora_time now = bora_now();
        if (bora_reached(now, maintain_at))
            maintain_at = port->ops->maintain(port, now);
        struct bora_datagram burst[BORA_BURST];
        unsigned count = queue->ops->receive(queue, burst, now);
        for (unsigned i = 0; i < count; i++)
            echo(queue, &burst[i], now);
    }
    port->ops->close(port);
    return 0;
}
