#include "pmd/share/owner_guests.h"

#include "pmd/os/fd.h"
#include "pmd/os/unix_socket.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define EVENTS_PER_CALL 32
#define ACCEPTS_PER_CALL 16
#define LISTENER BORA_OWNER_SLOT /* as an event's data, where the rest are guests' slots */
#define SEND_FLAGS (MSG_DONTWAIT | MSG_NOSIGNAL)

#define HANDSHAKE_LIMIT (5 * BORA_SECOND)
#define LISTEN_RETRY BORA_SECOND
#define STATUS_RETRY (100 * BORA_MILLISECOND)

/* Before a guest loses a UDP port, what it sent from there goes out, goodbyes included. These are
 * how often its rings are checked, and how long they may take to be read. */
#define DRAIN_CHECK BORA_MILLISECOND
#define DRAIN_LIMIT (200 * BORA_MILLISECOND)

enum stage {
    CONNECTING,
    CONNECTED,
    UNBINDING,     /* draining, before `request` is carried out */
    DISCONNECTING, /* draining */
};

struct guest {
    struct bora_guest_rings rings;
    unsigned slot;
    int requests;
    enum stage stage;
    bora_time limit; /* of the stage, unless it is CONNECTED */
    struct bora_share_request request;
    struct bora_share_status told;
};

static struct guest *guest_at(const struct bora_guests *guests, unsigned slot)
{
    return (struct guest *)guests->shared->guests[slot];
}

static void warn(struct bora_guests *guests, int fd, const char *cause)
{
    struct bora_error warning;
    if (fd >= 0)
        bora_fail(&warning, 0, "process %d cannot be a guest: %s", bora_unix_peer(fd).pid, cause);
    else
        bora_fail(&warning, 0, "cannot answer a guest: %s", cause);
    bora_port_warn_once(guests->port, &warning, &guests->last_warning);
}

static void wait_for_queue(const struct bora_guests *guests, unsigned index)
{
    bora_read_section_wait(&((struct bora_owner_queue *)guests->port->queues[index])->section);
}

static void release(struct bora_guests *guests, struct guest *guest)
{
    guests->shared->guests[guest->slot] = NULL;
    shutdown(guest->requests, SHUT_RDWR); /* a forked child may hold it open */
    close(guest->requests);
    bora_shm_link_close(&guest->rings.link);
    free(guest);
}

static void forget(struct bora_guests *guests, struct guest *guest)
{
    /* Relaxed: bora_read_section_wait() orders it. */
    atomic_fetch_and_explicit(&guests->shared->present, ~BORA_SLOT_BIT(guest->slot),
                              memory_order_relaxed);
    for (unsigned i = 0; i < guests->port->queue_count; i++)
        wait_for_queue(guests, i);
    bora_owner_bindings_clear(&guests->shared->bindings, guest->slot);
    epoll_ctl(guests->port->queues[0]->fd, EPOLL_CTL_DEL, guest->rings.link.fd, NULL);
    epoll_ctl(guests->fd, EPOLL_CTL_DEL, guest->rings.link.fd, NULL);
    epoll_ctl(guests->fd, EPOLL_CTL_DEL, guest->requests, NULL);
    release(guests, guest);
}

/* Connecting. */

static struct bora_shm_offer offer_of(const struct bora_guests *guests)
{
    return (struct bora_shm_offer){.rings = (uint16_t)guests->port->queue_count,
                                   .chunks = guests->chunks};
}

/* From here on queue 0 reads the link's socket, and control only hears it hang up. */
static int admit(struct bora_guests *guests, struct guest *guest, struct bora_error *error)
{
    struct bora_shm_link *link = &guest->rings.link;
    /* Otherwise workers would take page faults as they filled the rings of a stopped guest. */
    bora_segment_populate(&link->out);
    bora_segment_populate(&link->in);
    guest->stage = CONNECTED;
    /* Publishes the guest to the queues' enter(). */
    atomic_fetch_or_explicit(&guests->shared->present, BORA_SLOT_BIT(guest->slot),
                             memory_order_release);
    unsigned slot = guest->slot;
    if (bora_epoll_ctl(guests->port->queues[0]->fd, EPOLL_CTL_ADD, link->fd, EPOLLIN | EPOLLET,
                       slot) &&
        bora_epoll_ctl(guests->fd, EPOLL_CTL_MOD, link->fd, EPOLLRDHUP | EPOLLET, slot) &&
        bora_epoll_ctl(guests->fd, EPOLL_CTL_ADD, guest->requests, EPOLLIN | EPOLLRDHUP | EPOLLET,
                       slot))
        return 0;
    return bora_fail_errno(error, "cannot watch its sockets");
}

static void proceed(struct bora_guests *guests, struct guest *guest, int progress,
                    struct bora_error *error)
{
    struct bora_shm_link *link = &guest->rings.link;
    struct bora_shm_offer offer = offer_of(guests);
    if (progress == BORA_SHM_OFFERED)
        progress = link->in.chunks == BORA_SHARE_GUEST_CHUNKS
                       ? bora_shm_link_agree(link, &offer, error)
                       : bora_fail(error, -EPROTO, "its rings are of the wrong size");
    if (progress == BORA_SHM_UP)
        progress = admit(guests, guest, error);
    if (progress >= 0)
        return;
    if (progress != -ECONNRESET)
        warn(guests, link->fd, error->text);
    forget(guests, guest);
}

/* Returns the owner's end of the socket for requests, or a negative errno. */
static int welcome(const struct bora_guests *guests, int fd, unsigned slot)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;
    bool sent = bora_send_with_fd(fd, &guests->welcome, sizeof guests->welcome, ends[1]) > 0 &&
                bora_epoll_ctl(guests->fd, EPOLL_CTL_ADD, fd, EPOLLIN, slot);
    int result = sent ? ends[0] : -errno;
    close(ends[1]);
    if (!sent)
        close(ends[0]);
    return result;
}

static void refuse(struct bora_guests *guests, int fd, int refusal)
{
    if (refusal != -EPIPE)
        warn(guests, fd,
             refusal == -EACCES   ? "it is not in the port's group"
             : refusal == -EUSERS ? "there are 63 already"
                                  : strerror(-refusal));
    struct bora_share_welcome answer = {.refusal = refusal};
    send(fd, &answer, sizeof answer, SEND_FLAGS);
    close(fd);
}

static void accept_guest(struct bora_guests *guests, int fd, bora_time now)
{
    unsigned slot = BORA_OWNER_SLOT + 1;
    while (slot < BORA_SHARE_SLOTS && guest_at(guests, slot))
        slot++;
    bool allowed = !guests->rendezvous.by_group || bora_rendezvous_trusts(&guests->rendezvous, fd);
    if (!allowed || slot == BORA_SHARE_SLOTS) {
        refuse(guests, fd, allowed ? -EUSERS : -EACCES);
        return;
    }
    struct guest *guest = calloc(1, sizeof *guest);
    int requests = guest ? welcome(guests, fd, slot) : -ENOMEM;
    if (!guest || requests < 0) {
        free(guest);
        refuse(guests, fd, requests);
        return;
    }
    guest->slot = slot;
    guest->requests = requests;
    guest->limit = bora_after(now, HANDSHAKE_LIMIT);
    guest->told.link_ups = guests->port->link_ups - 1; /* so that it is told at once */
    guests->shared->guests[slot] = &guest->rings;
    struct bora_error error;
    struct bora_shm_offer offer = offer_of(guests);
    proceed(guests, guest, bora_shm_link_open(&guest->rings.link, fd, false, &offer, &error),
            &error);
}

/* The listener is watched with EPOLLONESHOT, so that control does not spin while accept() fails. */
static bool listen_again(struct bora_guests *guests, int operation)
{
    guests->listen_at = BORA_NEVER;
    return bora_epoll_ctl(guests->fd, operation, guests->listener, EPOLLIN | EPOLLONESHOT,
                          LISTENER);
}

static void accept_guests(struct bora_guests *guests, bora_time now)
{
    for (int i = 0, fd = 0; i < ACCEPTS_PER_CALL && fd != -EAGAIN; i++) {
        if ((fd = bora_rendezvous_accept(&guests->rendezvous, guests->listener)) >= 0) {
            accept_guest(guests, fd, now);
        } else if (fd != -EAGAIN) {
            warn(guests, -1, strerror(-fd));
            guests->listen_at = bora_after(now, LISTEN_RETRY);
            return;
        }
    }
    listen_again(guests, EPOLL_CTL_MOD);
}

/* Connected. */

static struct bora_share_status link_status(const struct bora_guests *guests)
{
    const struct bora_port *port = guests->port;
    struct bora_share_status status;
    memset(&status, 0, sizeof status); /* its padding is sent too */
    status.bits_per_second = port->bits_per_second;
    status.link_ups = port->link_ups;
    status.link_up = port->link_up;
    status.addresses = guests->welcome.addresses;
    memcpy(status.trouble, port->trouble.text, strnlen(port->trouble.text, sizeof status.trouble));
    return status;
}

static bool notify(struct guest *guest, struct bora_share_status status)
{
    if (send(guest->requests, &status, sizeof status, SEND_FLAGS) < 0)
        return false;
    guest->told = status;
    return true;
}

static void begin(struct guest *guest, enum stage stage, bora_time now)
{
    if (guest->stage == DISCONNECTING)
        return;
    guest->stage = stage;
    guest->limit = bora_after(now, DRAIN_LIMIT);
}

static int carry_out(struct bora_owner_bindings *bindings, const struct guest *guest)
{
    struct bora_error ignored;
    struct bora_address address = {guest->request.group, guest->request.udp_port};
    if (guest->request.take)
        return address.ip ? bora_owner_bindings_join(bindings, guest->slot, address, &ignored)
                          : bora_owner_bindings_bind(bindings, guest->slot, address.port, &ignored);
    if (address.ip)
        bora_owner_bindings_leave(bindings, guest->slot, address);
    else
        bora_owner_bindings_unbind(bindings, guest->slot, address.port);
    return 0;
}

/* A guest that cannot be answered has stopped reading or has gone, and is disconnected. */
static void answer(struct bora_guests *guests, struct guest *guest, bora_time now)
{
    struct bora_share_status status = link_status(guests);
    status.is_answer = true;
    status.result = (int16_t)carry_out(&guests->shared->bindings, guest);
    begin(guest, notify(guest, status) ? CONNECTED : DISCONNECTING, now);
}

/* A guest that asks out of turn only loses its own answers. */
static void receive_request(struct bora_guests *guests, struct guest *guest, bora_time now)
{
    ssize_t size =
        recv(guest->requests, &guest->request, sizeof guest->request, MSG_DONTWAIT | MSG_TRUNC);
    if (size < 0 && errno == EAGAIN)
        return;
    if (size != sizeof guest->request)
        begin(guest, DISCONNECTING, now);
    else if (!guest->request.take && !guest->request.group)
        begin(guest, UNBINDING, now);
    else
        answer(guests, guest, now);
}

static void handle_events(struct bora_guests *guests, struct guest *guest, uint32_t events,
                          bora_time now)
{
    struct bora_error error;
    if (guest->stage == CONNECTING)
        proceed(guests, guest, bora_shm_link_read_handshake(&guest->rings.link, &error), &error);
    else if (events & ~EPOLLIN)
        begin(guest, DISCONNECTING, now);
    else if (guest->stage == CONNECTED)
        receive_request(guests, guest, now);
}

static bool has_drained(const struct bora_guests *guests, const struct guest *guest, bora_time now)
{
    if (bora_before(now, guest->limit) && !bora_guest_is_corrupt(&guest->rings) &&
        !bora_shm_link_is_drained(&guest->rings.link))
        return false;
    wait_for_queue(guests, 0);
    return true;
}

/* False if the guest has yet to be told of a change. */
static bool bring_up_to_date(const struct bora_guests *guests, struct guest *guest)
{
    const struct bora_share_status status = link_status(guests), *told = &guest->told;
    return (told->link_up == status.link_up && told->link_ups == status.link_ups &&
            told->bits_per_second == status.bits_per_second &&
            memcmp(&told->addresses, &status.addresses, sizeof status.addresses) == 0 &&
            memcmp(told->trouble, status.trouble, sizeof status.trouble) == 0) ||
           notify(guest, status);
}

/* Returns when the guest next needs looking after. */
static bora_time maintain_guest(struct bora_guests *guests, struct guest *guest, bora_time now)
{
    if (guest->stage == UNBINDING && has_drained(guests, guest, now))
        answer(guests, guest, now);
    if (guest->stage == CONNECTED) {
        bora_shm_link_empty_unused(&guest->rings.link);
        return bring_up_to_date(guests, guest) ? BORA_NEVER : bora_after(now, STATUS_RETRY);
    }
    if (guest->stage == CONNECTING && bora_before(now, guest->limit))
        return guest->limit;
    if (guest->stage == UNBINDING ||
        (guest->stage == DISCONNECTING && !has_drained(guests, guest, now)))
        return bora_after(now, DRAIN_CHECK);
    if (bora_guest_is_corrupt(&guest->rings))
        warn(guests, guest->rings.link.fd, "its rings are corrupt");
    forget(guests, guest);
    return BORA_NEVER;
}

int bora_guests_listen(struct bora_guests *guests, const char *share, struct bora_error *error)
{
    int fd = bora_rendezvous_listen(&guests->rendezvous, share);
    if (fd == -EADDRINUSE)
        return bora_fail(error, fd, "another port is shared as '%s' already", share);
    if (fd < 0)
        return bora_fail(error, fd, "cannot open a socket for guests: %s", strerror(-fd));
    guests->listener = fd;
    return listen_again(guests, EPOLL_CTL_ADD) ? 0
                                               : bora_fail_errno(error, "cannot watch for guests");
}

bora_time bora_guests_maintain(struct bora_guests *guests, bora_time now)
{
    struct epoll_event events[EVENTS_PER_CALL];
    int ready = epoll_wait(guests->fd, events, EVENTS_PER_CALL, 0);
    bool called = bora_reached(now, guests->listen_at);
    for (int i = 0; i < ready; i++) {
        unsigned slot = events[i].data.u32;
        called |= slot == LISTENER;
        if (slot < BORA_SHARE_SLOTS && guest_at(guests, slot))
            handle_events(guests, guest_at(guests, slot), events[i].events, now);
    }
    /* Accept after handling the events, so that none is attributed to a new guest in the same slot.
     */
    if (called)
        accept_guests(guests, now);
    bora_time due = guests->listen_at;
    for (unsigned slot = 0; slot < BORA_SHARE_SLOTS; slot++) {
        struct guest *guest = guest_at(guests, slot);
        bora_time at = guest ? maintain_guest(guests, guest, now) : BORA_NEVER;
        due = bora_earlier(due, at);
    }
    return due;
}

void bora_guests_close(struct bora_guests *guests)
{
    bora_fd_close(guests->listener);
    for (unsigned slot = 0; slot < BORA_SHARE_SLOTS; slot++)
        if (guest_at(guests, slot))
            release(guests, guest_at(guests, slot));
    bora_fd_close(guests->fd);
}
