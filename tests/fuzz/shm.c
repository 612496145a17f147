/* A neighbour that writes anything at all into the memory that it shares with a running shm port.
 * The input is a script: it scribbles on either direction's rings, writes honest datagrams, and has
 * the port receive and send. The port must stay in bounds, and keep faith with a second neighbour.
 */
#include "pmd/shm/queue.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/shm_lending.h"

#include <stdlib.h>
#include <string.h>

#define RINGS 2
#define CHUNKS 3
#define UDP_PORT 7411
#define BYSTANDER 1

static struct bora_shm_shared shared;
static struct bora_shm_queue queue;
static uint8_t bytes[BORA_RING_MAX_DATAGRAM];

/* Each ring is an allocation of its own, so that AddressSanitizer sees any step outside it. */
static struct side {
    struct bora_neighbour neighbour;
    struct bora_ring_writer port_writer;
    struct bora_ring_writer writers[RINGS];
    struct bora_ring_reader reader;
    uint8_t *rings[RINGS + 1]; /* the last is the port's to write */
} sides[2];

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    BORA_FUZZ_REQUIRE(bora_shm_queue_init(&queue, &shared, 0) == 0);
    shared.open[UDP_PORT / 64] = UINT64_C(1) << UDP_PORT % 64;
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(i * 2654435761u >> 24);
    for (unsigned place = 0; place < 2; place++) {
        for (unsigned i = 0; i <= RINGS; i++)
            sides[place].rings[i] = aligned_alloc(4096, bora_ring_footprint(CHUNKS));
        shared.places[shared.places_used++] = &sides[place].neighbour;
    }
    return 0;
}

static void link_up(struct side *side)
{
    side->neighbour = (struct bora_neighbour){
        .ip = BORA_SHM_PLACES + (uint32_t)(side - sides),
        .link = {.fd = -1, .in.rings = RINGS, .writers = &side->port_writer}};
    for (unsigned i = 0; i <= RINGS; i++) {
        memset(side->rings[i], 0, bora_ring_footprint(CHUNKS));
        bora_ring_writer_init(i < RINGS ? &side->writers[i] : &side->port_writer, side->rings[i],
                              CHUNKS);
        bora_ring_reader_init(i < RINGS ? &side->neighbour.link.readers[i] : &side->reader,
                              side->rings[i], CHUNKS);
    }
}

static void write_honestly(struct side *side, unsigned ring, uint32_t size)
{
    bora_ring_put(&side->writers[ring], (struct bora_address){0},
                  (struct bora_address){0, UDP_PORT}, bytes, size, BORA_TIME_ZERO);
}

/* Returns how many came from the bystander. */
static unsigned receive(void)
{
    struct bora_datagram burst[BORA_BURST];
    unsigned count = queue.base.ops->receive(&queue.base, burst, BORA_TIME_ZERO), honest = 0;
    BORA_FUZZ_REQUIRE(count <= BORA_BURST);
    for (struct bora_datagram *datagram = burst; datagram < burst + count; datagram++) {
        if (datagram->buffer->has_external) {
            BORA_FUZZ_REQUIRE(datagram->size <= BORA_MAX_DATAGRAM_WITH_EXTERNAL &&
                              datagram->to.port == UDP_PORT &&
                              datagram->from.ip == sides[0].neighbour.ip);
            lending_keep(datagram->buffer);
            continue;
        }
        const uint8_t *large = queue.rx_pools.large.memory;
        bool is_large =
            datagram->data > large && datagram->data < large + queue.rx_pools.large.memory_size;
        BORA_FUZZ_REQUIRE(datagram->data == bora_pool_bytes(datagram->buffer) &&
                          datagram->size <=
                              (is_large ? queue.rx_pools.large : queue.rx_pools.small).capacity &&
                          datagram->to.port == UDP_PORT && !datagram->to.member &&
                          !datagram->from.member && bora_shm_find(&shared, datagram->from.ip));
        if (datagram->from.ip == sides[BYSTANDER].neighbour.ip) {
            BORA_FUZZ_REQUIRE(!memcmp(datagram->data, bytes, datagram->size));
            honest++;
        }
        bora_buffer_release(datagram->buffer);
    }
    return honest;
}

static bool send_to(struct side *side, uint32_t size, bora_time now)
{
    struct bora_frame frame = {.size = size, .to = {side->neighbour.ip, UDP_PORT}};
    if (!queue.base.ops->reserve(&queue.base, &frame))
        return false;
    memcpy(frame.data, bytes, size);
    return queue.base.ops->send(&queue.base, &frame, 1, now) == 1;
}

/* Most values become words that are nearly right, which random ones seldom are. */
static uint32_t word_for(const struct step *step)
{
    static const uint32_t kinds[] = {BORA_RING_DATAGRAM, BORA_RING_DATAGRAM, BORA_RING_JUMP, 0};
    static const uint32_t masks[] = {0x1ffff, 0xfff, 7, UINT32_MAX};
    return kinds[step->action / 8 % 4] + (step->value & masks[step->action / 8 % 4]);
}

static void act(const struct step *step, bora_time now)
{
    struct side *side = &sides[0];
    unsigned ring = step->where % RINGS;
    uint8_t *memory = side->rings[step->where % (RINGS + 1)];
    uint32_t size = step->amount % (BORA_RING_MAX_DATAGRAM + 1);
    struct bora_datagram datagram;
    if (step->action >= 128 && step->action % 8 != 7) {
        lending_act(step, &side->writers[ring], UDP_PORT, now);
        return;
    }
    switch (step->action % 8) {
    case 0:
        side->neighbour.link.readers[ring].next->word = word_for(step);
        side->neighbour.link.readers[ring].next->ports = UDP_PORT;
        break;
    case 1:
        ((uint32_t *)
             memory)[step->amount * 16 % (bora_ring_footprint(CHUNKS) / 4) + step->where / 64] =
            word_for(step);
        break;
    case 2:
        side->port_writer.header->finished += step->value % 4 - 1;
        break;
    case 3:
        write_honestly(side, ring, size);
        break;
    case 4:
        send_to(side, size, now);
        break;
    case 5:
        if (bora_ring_peek(&side->reader, &datagram) == BORA_RING_FOUND)
            bora_ring_skip(&side->reader, datagram.size);
        break;
    case 6:
        queue.base.ops->prepare_sleep(&queue.base);
        break;
    default:
        receive();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    link_up(&sides[0]);
    link_up(&sides[BYSTANDER]);
    lending_begin(&queue, &sides[0].neighbour);
    struct step step;
    for (size_t at = 0; at + sizeof step <= size; at += sizeof step) {
        memcpy(&step, data + at, sizeof step);
        act(&step, (bora_time){at * 100000});
    }
    write_honestly(&sides[BYSTANDER], 0, 3000);
    unsigned heard = receive();
    BORA_FUZZ_REQUIRE(heard + receive() == 1);
    struct bora_datagram datagram;
    BORA_FUZZ_REQUIRE(send_to(&sides[BYSTANDER], 100, BORA_TIME_ZERO) &&
                      bora_ring_peek(&sides[BYSTANDER].reader, &datagram) == BORA_RING_FOUND &&
                      !sides[BYSTANDER].neighbour.corrupt);
    lending_end();
    return 0;
}
