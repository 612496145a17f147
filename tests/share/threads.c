/* Guests and owners coming and going under running workers. A plain program, since Criterion's
 * runner cannot map its memory under ThreadSanitizer. */
#include "pmd/open.h"
#include "tests/unit/pmd/frames.h"
#include "tests/unit/pmd/readings.h"
#include "tests/unit/pmd/sandbox.h"

#include <pthread.h>
#include <unistd.h>

#define OWNER "memif:link,role=server,ip=192.0.2.1/24,share=robot,ring=1"
#define FAR "memif:link,role=client,ip=192.0.2.2/24"
#define QUEUES 2
#define ENOUGH 100

static const struct bora_address group = {GROUP_IP, GROUP_PORT};

/* A port with a thread for each queue, and one for control. Everybody multicasts. */
struct process {
    struct bora_port *port;
    uint16_t udp_port;
    atomic_bool stopping;
    atomic_uint next_queue;
    atomic_uint heard[8]; /* by the sender's UDP port; relaxed, so as to hide no race */
    pthread_t threads[QUEUES + 1];
};

static void *work(void *argument)
{
    struct process *process = argument;
    struct bora_queue *queue = process->port->queues[process->next_queue++];
    for (; !process->stopping; usleep(200)) {
        struct bora_frame frame = {.size = 1400, .to = group, .from_port = process->udp_port};
        REQUIRE(queue->ops->reserve(queue, &frame));
        memset(frame.data, process->udp_port & 255, frame.size);
        if (!queue->ops->send(queue, &frame, 1, bora_now()))
            queue->ops->discard(queue, &frame);
        struct bora_datagram burst[BORA_BURST];
        unsigned count = queue->ops->receive(queue, burst, bora_now());
        for (const struct bora_datagram *datagram = burst; datagram < burst + count; datagram++) {
            REQUIRE(datagram->from.port != process->udp_port && datagram->size == frame.size);
            REQUIRE(datagram->data[0] == (datagram->from.port & 255) &&
                    !memcmp(datagram->data, datagram->data + 1, datagram->size - 1));
            atomic_fetch_add_explicit(&process->heard[datagram->from.port % 8], 1,
                                      memory_order_relaxed);
            bora_buffer_release(datagram->buffer);
        }
        if (queue->ops->prepare_sleep)
            queue->ops->prepare_sleep(queue);
    }
    return NULL;
}

static void *control(void *argument)
{
    struct process *process = argument;
    struct bora_port *port = process->port;
    struct bora_error error;
    for (unsigned turn = 0; !process->stopping; turn++, usleep(1000)) {
        port->ops->maintain(port, bora_now());
        struct bora_address other = {GROUP_IP + 1, GROUP_PORT};
        if (turn % 16 == 0)
            REQUIRE(port->ops->join(port, other, &error) == 0);
        else if (turn % 16 == 8)
            port->ops->leave(port, other);
    }
    return NULL;
}

static void start(struct process *process, const char *spec, uint16_t udp_port)
{
    struct bora_error error = {""};
    struct bora_port_config config = {.spec = spec, .queue_count = QUEUES};
    *process = (struct process){.udp_port = udp_port};
    require(bora_port_open(&config, &process->port, &error) == 0 &&
                process->port->ops->bind(process->port, udp_port, &error) == 0 &&
                process->port->ops->join(process->port, group, &error) == 0,
            error.text);
    for (unsigned i = 0; i <= QUEUES; i++)
        REQUIRE(pthread_create(&process->threads[i], NULL, i ? work : control, process) == 0);
}

static void finish(struct process *process)
{
    process->stopping = true;
    for (unsigned i = 0; i <= QUEUES; i++)
        pthread_join(process->threads[i], NULL);
    REQUIRE(!port_count(process->port, BORA_PORT_SHM_CORRUPT));
    process->port->ops->close(process->port);
}

static void await_from(struct process *to, const struct process *from)
{
    atomic_uint *heard = &to->heard[from->udp_port % 8];
    unsigned before = atomic_load_explicit(heard, memory_order_relaxed);
    while (atomic_load_explicit(heard, memory_order_relaxed) - before < ENOUGH)
        usleep(1000);
}

static void await_both_ways(struct process *a, struct process *b)
{
    await_from(a, b);
    await_from(b, a);
}

int main(void)
{
    static struct process owner, far, resident, visitor;
    sandbox_prepare();
    sandbox_enter();
    start(&far, FAR, 7400 + 1);
    for (unsigned round = 0; round < 2; round++) {
        start(&owner, OWNER, 7400 + 2);
        if (round == 0)
            start(&resident, "via:robot", 7400 + 3);
        await_both_ways(&resident, &far);
        for (uint16_t visit = 0; visit < 3; visit++) {
            start(&visitor, "via:robot", 7400 + 4 + visit);
            await_both_ways(&visitor, visit ? &resident : &owner);
            finish(&visitor);
        }
        finish(&owner);
    }
    finish(&resident);
    finish(&far);
    sandbox_leave();
    return 0;
}
