/* The shm port's races, on real threads. Usage: races ring|churn|engines */
#include "pmd/open.h"
#include "pmd/shm/ring.h"
#include "tests/support/probe.h"
#include "tests/unit/pmd/random.h"
#include "tests/unit/pmd/readings.h"
#include "tests/unit/pmd/sandbox.h"

#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/mman.h>

/* Sleeps have no timeout, so a lost wake-up ends in the sandbox's alarm. */

#define RING_DATAGRAMS 300000
#define RING_CHUNKS 3
#define STREAMS 2
#define STREAM_DATAGRAMS 20000
#define VISITORS 40
#define UDP_PORT 7411
#define GROUP 0xefff0001
#define ENGINE_ROUNDS 10
#define ENGINE_SAMPLES 300

static uint8_t pattern[BORA_RING_MAX_DATAGRAM + 256];

static uint32_t size_of(uint32_t number)
{
    uint32_t hash = number * 2654435761u >> 8;
    return hash % 64 ? hash / 64 % 300 : hash / 64 % (BORA_RING_MAX_DATAGRAM + 1);
}

static void check_bytes(const struct bora_datagram *datagram, uint32_t number)
{
    CHECK(datagram->size == size_of(number) &&
              !memcmp(datagram->data, pattern + number % 256, datagram->size),
          "datagram %u", number);
}

static struct bora_ring_writer ring_writer;
static sem_t wakeup;
static _Atomic uint32_t ring_read; /* relaxed, so that it hides no race */

/* It often waits for the reader, so that each is the last chance to wake it. */
static void *write_ring(void *unused)
{
    for (uint32_t number = 0; number < RING_DATAGRAMS; number++) {
        while (!bora_ring_put(&ring_writer, (struct bora_address){number, 1},
                              (struct bora_address){~number, 2}, pattern + number % 256,
                              size_of(number), BORA_TIME_ZERO))
            sched_yield();
        if (bora_ring_must_wake(&ring_writer))
            sem_post(&wakeup);
        while (number % 4096 < 256 &&
               atomic_load_explicit(&ring_read, memory_order_relaxed) <= number)
            sched_yield();
    }
    return unused;
}

/* Both ends use one mapping here, so that ThreadSanitizer can see them meet. */
static void race_ring(void)
{
    void *memory = mmap(NULL, bora_ring_footprint(RING_CHUNKS), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct bora_ring_reader reader;
    bora_ring_writer_init(&ring_writer, memory, RING_CHUNKS);
    bora_ring_reader_init(&reader, memory, RING_CHUNKS);
    sem_init(&wakeup, 0, 0);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, write_ring, NULL) == 0);
    unsigned sleeps = 0;
    for (uint32_t number = 0; number < RING_DATAGRAMS;) {
        struct bora_datagram datagram;
        enum bora_ring_result news = bora_ring_peek(&reader, &datagram);
        CHECK(news != BORA_RING_CORRUPT);
        if (news == BORA_RING_FOUND) {
            check_bytes(&datagram, number);
            CHECK(datagram.from.ip == number && datagram.to.ip == ~number &&
                  datagram.from.port == 1 && datagram.to.port == 2);
            bora_ring_skip(&reader, datagram.size);
            atomic_store_explicit(&ring_read, ++number, memory_order_relaxed);
            continue;
        }
        while (sem_trywait(&wakeup) == 0) {
        }
        if (bora_ring_prepare_sleep(&reader))
            sleeps += sem_wait(&wakeup) == 0;
    }
    pthread_join(thread, NULL);
    CHECK(sleeps > 0 && !ring_writer.corrupt);
    printf("%u sleeps\n", sleeps);
}

struct end {
    struct bora_port_watcher watcher;
    struct bora_port *port;
    _Atomic uint32_t first_ip, last_ip;
    _Atomic int present;
};

static struct end sender, receiver;
static _Atomic uint32_t streamed[STREAMS];
static _Atomic bool visits_over;

static void on_neighbour(struct bora_port_watcher *watcher, const struct bora_port *port,
                         uint32_t ip, bool present)
{
    (void)port;
    struct end *end = (struct end *)watcher;
    end->first_ip = end->first_ip ? end->first_ip : ip;
    end->last_ip = ip;
    end->present += present ? 1 : -1;
}

static void on_warning(struct bora_port_watcher *watcher, const struct bora_port *port,
                       const char *text)
{
    CHECK(!watcher, "%s: %s", port->name, text);
}

static void open_end(struct end *end, const char *spec, unsigned queue_count)
{
    struct bora_error error;
    *end = (struct end){.watcher = {on_warning, on_neighbour}};
    CHECK(bora_port_open(&(struct bora_port_config){.spec = spec, .queue_count = queue_count},
                         &end->port, &error) == 0,
          "%s", error.text);
    bora_port_member(end->port, 0)->watcher = &end->watcher;
    CHECK(end->port->ops->bind(end->port, UDP_PORT, &error) == 0);
}

static void maintain(struct end *end)
{
    end->port->ops->maintain(end->port, bora_now());
    sched_yield();
}

static void send_one(struct bora_queue *queue, uint32_t ip, uint16_t from_port, uint32_t number)
{
    struct bora_frame frame = {
        .size = size_of(number), .to = {ip, UDP_PORT}, .from_port = from_port};
    while (!queue->ops->reserve(queue, &frame))
        queue->ops->send(queue, NULL, 0, bora_now());
    memcpy(frame.data, pattern + number % 256, frame.size);
    CHECK(queue->ops->send(queue, &frame, 1, bora_now()) == 1);
}

/* Keeps a small window to the receiver, and also writes to whoever is coming or going. */
static void *stream(void *argument)
{
    uint16_t index = (uint16_t)((_Atomic uint32_t *)argument - streamed);
    struct bora_queue *queue = sender.port->queues[index];
    uint32_t number = 0;
    for (; number < STREAM_DATAGRAMS || !visits_over; number++) {
        while (number - streamed[index] > number / 512 % 16)
            sched_yield();
        struct bora_datagram burst[BORA_BURST];
        for (unsigned i = queue->ops->receive(queue, burst, bora_now()); i-- > 0;)
            bora_buffer_release(burst[i].buffer);
        send_one(queue, sender.first_ip, index, number);
        uint32_t visitor = sender.last_ip;
        if (visitor != sender.first_ip)
            send_one(queue, visitor, index, number);
    }
    send_one(queue, sender.first_ip, UINT16_MAX, 0);
    return NULL;
}

static void *take_streams(void *unused)
{
    struct bora_queue *queue = receiver.port->queues[0];
    for (unsigned ended = 0; ended < STREAMS;) {
        struct bora_datagram burst[BORA_BURST];
        unsigned count = queue->ops->receive(queue, burst, bora_now());
        for (unsigned i = 0; i < count; i++) {
            uint16_t index = burst[i].from.port;
            check_bytes(&burst[i], index < STREAMS ? streamed[index]++ : 0);
            ended += index == UINT16_MAX;
            bora_buffer_release(burst[i].buffer);
        }
        if (!count && queue->ops->prepare_sleep(queue))
            poll(&(struct pollfd){.fd = queue->fd, .events = POLLIN}, 1, -1);
    }
    return unused;
}

/* This thread is everybody's control, and links and unlinks visitors under running queues. */
static void race_churn(void)
{
    open_end(&sender, "shm", STREAMS);
    open_end(&receiver, "shm+udp:lo", 1);
    while (!sender.present || !receiver.present)
        maintain(&sender), maintain(&receiver);
    pthread_t threads[STREAMS + 1];
    for (unsigned i = 0; i <= STREAMS; i++)
        CHECK(pthread_create(&threads[i], NULL, i < STREAMS ? stream : take_streams,
                             i < STREAMS ? (void *)&streamed[i] : NULL) == 0);
    for (unsigned visit = 0; visit < VISITORS; visit++) {
        struct end visitor;
        open_end(&visitor, "shm,ring=1", 1);
        while (visitor.present < 2)
            maintain(&visitor), maintain(&sender), maintain(&receiver);
        send_one(visitor.port->queues[0], GROUP, STREAMS, 0);
        visitor.port->ops->close(visitor.port);
        while (sender.present > 1 || receiver.present > 1)
            maintain(&sender), maintain(&receiver);
    }
    visits_over = true;
    for (unsigned i = 0; i <= STREAMS; i++)
        pthread_join(threads[i], NULL);
    sender.port->ops->close(sender.port);
    receiver.port->ops->close(receiver.port);
}

static bora_topic *open_engine(bora_engine **engine, unsigned workers)
{
    bora_participant *participant;
    bora_topic *topic;
    MUST(bora_engine_open(&(bora_engine_options){.worker_count = workers}, engine));
    MUST(bora_participant_create(*engine, 0, NULL, &participant));
    MUST(bora_topic_create(participant, "t", &Probe_type,
                           &(bora_topic_options){.home_worker = workers - 1}, &topic));
    return topic;
}

/* Discovery races over two ports, yet a best-effort writer that waits for its match loses nothing,
 * even if it closes at once behind its samples, in their ring. The newcomer is by turns the writer
 * and the reader. */
static void race_engines(void)
{
    for (unsigned round = 0; round < ENGINE_ROUNDS; round++) {
        unsigned workers = 1 + round / 2 % 2;
        bora_engine *engines[2];
        bora_writer *writer = NULL;
        bora_reader *reader = NULL;
        for (unsigned turn = 0; turn < 2; turn++) {
            if ((round + turn) % 2)
                writer = make_writer(open_engine(&engines[0], workers), BEST_EFFORT);
            else
                reader = make_reader(open_engine(&engines[1], 1), BEST_EFFORT);
        }
        MUST(bora_writer_wait_matched(writer, 1, BORA_SECONDS(30)));
        for (uint32_t number = 0; number < ENGINE_SAMPLES; number++)
            MUST(probe_write(writer, 0, number, size_of(number)));
        if (workers == 1)
            MUST(bora_engine_close(engines[0]));
        struct probe probe;
        for (uint32_t number = 0; number < ENGINE_SAMPLES; number++) {
            for (bora_time until = bora_after(bora_now(), BORA_SECONDS(10));
                 !probe_take(reader, &probe); sched_yield())
                CHECK(bora_before(bora_now(), until), "round %u: %u never came", round, number);
            CHECK(probe.number == number, "round %u: got %u for %u", round, probe.number, number);
        }
        MUST(bora_engine_close(engines[1]));
        if (workers > 1)
            MUST(bora_engine_close(engines[0]));
    }
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    sandbox_prepare();
    sandbox_enter();
    random_fill(&(unsigned){1}, pattern, sizeof pattern);
    if (!strcmp(argv[1], "ring"))
        race_ring();
    else if (!strcmp(argv[1], "churn"))
        race_churn();
    else
        race_engines();
    sandbox_leave();
    return 0;
}
