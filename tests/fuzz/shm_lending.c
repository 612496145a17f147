#include "tests/fuzz/shm_lending.h"

#include "pmd/os/memory.h"
#include "pmd/os/unix_socket.h"
#include "pmd/port/region.h"
#include "pmd/shm/lending.h"
#include "tests/fuzz/fuzzer.h"

#include <sys/socket.h>
#include <unistd.h>

#define REGION_SIZE 65536
#define BUFFERS 4
#define HELD 8
#define MARK 0x5a

static struct bora_shm_queue *queue;
static struct bora_neighbour *neighbour;
static struct bora_lender lender;
static struct bora_region theirs, ours;
static int unsealed, sockets[2]; /* the port's end, and the neighbour's */
static struct bora_buffer buffers[BUFFERS], *held[HELD];
static unsigned turn;

static void prepare(void)
{
    struct bora_error error;
    BORA_FUZZ_REQUIRE(bora_read_section_prepare(&error) == 0 &&
                      bora_region_create(&theirs, REGION_SIZE, 1) && theirs.fd >= 0 &&
                      bora_region_create(&ours, REGION_SIZE, 1) && ours.fd >= 0 &&
                      (unsealed = bora_memory_create_file(REGION_SIZE)) >= 0);
    memset(theirs.memory, MARK, REGION_SIZE);
}

void lending_begin(struct bora_shm_queue *its_queue, struct bora_neighbour *its_neighbour)
{
    if (!queue)
        prepare();
    queue = its_queue;
    neighbour = its_neighbour;
    turn = 0;
    BORA_FUZZ_REQUIRE(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets) == 0);
    memset(theirs.memory, 0, BORA_REGION_HEADER);
    neighbour->borrower = bora_borrower_create(neighbour->link.readers, neighbour->link.in.rings);
    neighbour->lenders = &lender;
    bora_lender_init(&lender, neighbour->link.writers->header, 0, sockets[0]);
    for (unsigned i = 0; i < BUFFERS; i++)
        buffers[i] = (struct bora_buffer){.references = 1, .home = &ours.returns};
}

/* What opens must be the neighbour's region, to its last byte. */
static void read_held(void)
{
    for (unsigned i = 0; i < HELD; i++) {
        const uint8_t *bytes;
        uint32_t size;
        if (!held[i] || bora_external_buffer_find(held[i], &bytes, &size) != BORA_EXTERNAL_FOUND ||
            !size)
            continue;
        const uint8_t *start = ((struct bora_borrowing *)held[i])->mapping->memory;
        size_t last = (size_t)(bytes - start) + size - 1;
        BORA_FUZZ_REQUIRE(bytes >= start && last < REGION_SIZE &&
                          start[last] == theirs.memory[last] && !start[REGION_SIZE]);
    }
}

static void hold(unsigned place, struct bora_buffer *buffer)
{
    if (held[place])
        bora_buffer_release(held[place]);
    held[place] = buffer;
}

void lending_keep(struct bora_buffer *buffer)
{
    hold(turn++ % HELD, buffer);
}

/* Mostly among a few values, so that steps refer to each other. */
static uint32_t name_from(uint32_t bits)
{
    return bits % 16 ? bits % 3 : bits;
}

static void offer(const struct step *step)
{
    struct bora_shm_region_offer message = {name_from(step->value), step->where % 3,
                                            (uint16_t)name_from(step->amount)};
    bora_send_with_fd(sockets[1], &message, step->where == 255 ? 3 : sizeof message,
                      step->where == 254 ? unsealed : theirs.fd);
}

static void describe(const struct step *step, struct bora_ring_writer *writer, uint16_t udp_port)
{
    struct {
        struct bora_shm_descriptor descriptor;
        uint8_t datagram[2 * BORA_MAX_DATAGRAM_WITH_EXTERNAL];
    } record = {{.region = name_from(step->where / 2),
                 .offset = step->action & 8 ? step->value : step->value % (2 * REGION_SIZE),
                 .size = step->action & 16 ? -step->value + step->amount : step->amount,
                 .udp_port = (uint16_t)(udp_port + (step->amount % 16 == 15)),
                 .slot = (uint8_t)name_from(step->value >> 24),
                 .ticket = (uint8_t)step->value}};
    bora_ring_put(writer, (struct bora_address){0}, (struct bora_address){0}, &record,
                  step->action & 32 ? step->amount % sizeof record : 64, BORA_TIME_ZERO);
}

static void lend(const struct step *step, uint16_t udp_port, bora_time now)
{
    uint8_t message[64] = {0};
    struct bora_frame frame = {NULL, message, sizeof message, {neighbour->ip, udp_port}};
    struct bora_external_buffer external = {&buffers[step->where % BUFFERS], ours.memory,
                                            step->value % (BORA_LENDER_BYTES / 4)};
    for (unsigned left = step->action & 8 ? 100 : 1; left > 0; left--)
        queue->base.ops->send_external(&queue->base, &frame, &external, now);
}

static void give_back(const struct step *step)
{
    struct bora_shm_returns *returns = lender.returns;
    returns->tickets[returns->returned % BORA_SHM_TICKETS] = (uint8_t)name_from(step->where);
    returns->returned += step->action & 8 ? step->value : 1;
    returns->taken = step->action & 16 ? lender.lent : step->value;
    returns->unmapped[0] = step->amount % 2;
    bora_shm_reclaim(queue);
}

void lending_act(const struct step *step, struct bora_ring_writer *writer, uint16_t udp_port,
                 bora_time now)
{
    struct bora_error error;
    switch (step->action % 8) {
    case 0:
        offer(step);
        bora_borrower_receive_region(neighbour->borrower, sockets[0], &error);
        break;
    case 1:
    case 2:
        describe(step, writer, udp_port);
        break;
    case 3:
        hold(step->where % HELD, NULL);
        break;
    case 4:
        theirs.memory[0] = step->where % 2; /* which retires it, or takes that back */
        bora_borrower_trim(neighbour->borrower, &queue->section);
        break;
    case 5:
        lend(step, udp_port, now);
        break;
    default:
        give_back(step);
    }
    read_held();
    BORA_FUZZ_REQUIRE(bora_lender_out(&lender) <= BORA_SHM_TICKETS && !ours.returns.top);
}

void lending_end(void)
{
    struct bora_borrower *borrower = neighbour->borrower;
    neighbour->borrower = NULL;
    neighbour->lenders = NULL;
    bora_lender_close(&lender);
    for (unsigned i = 0; i < BUFFERS; i++)
        BORA_FUZZ_REQUIRE(buffers[i].references == 1 && !ours.returns.top);
    bora_borrower_unmap_unheld(borrower);
    read_held();
    for (unsigned i = 0; i < HELD; i++)
        hold(i, NULL);
    bora_shm_return(queue);
    BORA_FUZZ_REQUIRE(bora_borrower_unmap_unheld(borrower) && !queue->borrowed &&
                      queue->borrowings.left == queue->borrowings.count);
    bora_borrower_destroy(borrower);
    close(sockets[0]);
    close(sockets[1]);
}
