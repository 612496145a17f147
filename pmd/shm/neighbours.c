#include "pmd/shm/neighbours.h"

#include "pmd/os/fd.h"
#include "pmd/os/memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NAMES BORA_SHM_PLACES
#define NO_NAME UINT32_MAX
#define EVENTS_PER_CALL 32
#define ACCEPTS_PER_CALL 64
#define REGIONS_PER_CALL 16

#define FIRST_SEARCH_DELAY BORA_SECOND
#define LONGEST_SEARCH_DELAY (32 * BORA_SECOND)

/* After a hang-up: how often the rings are checked, and how long they may take to be read. */
#define DRAIN_CHECK (2 * BORA_MILLISECOND)
#define DRAIN_LIMIT (5 * BORA_SECOND)

/* Reports a failure, and has everybody who is not linked tried again later. */
static void warn_and_retry(struct bora_neighbours *neighbours, const struct bora_error *warning,
                           bora_time now)
{
    bora_port_warn_once(neighbours->port, warning, &neighbours->last_warning);
    if (!bora_is_never(neighbours->search_at))
        return;
    neighbours->search_at = bora_after(now, FIRST_SEARCH_DELAY + neighbours->search_delay);
    if (neighbours->search_delay < LONGEST_SEARCH_DELAY)
        neighbours->search_delay += neighbours->search_delay + FIRST_SEARCH_DELAY;
}

static void warn_cannot(struct bora_neighbours *neighbours, const char *action, int result,
                        bora_time now)
{
    struct bora_error warning;
    bora_fail(&warning, result, "cannot %s: %s", action, strerror(-result));
    warn_and_retry(neighbours, &warning, now);
}

static int watch(int epoll, int operation, int fd, uint32_t events, epoll_data_t data)
{
    return epoll_ctl(epoll, operation, fd, &(struct epoll_event){events, data}) < 0 ? -errno : 0;
}

static void notify_watcher(struct bora_neighbours *neighbours, uint32_t ip, bool present)
{
    struct bora_port_watcher *watcher = neighbours->port->watcher;
    if (watcher)
        watcher->neighbour(watcher, neighbours->port, ip, present);
}

static struct bora_shm_queue *queue_at(const struct bora_neighbours *neighbours, unsigned index)
{
    return (struct bora_shm_queue *)neighbours->port->queues[index];
}

static void unpublish(struct bora_neighbours *neighbours, const struct bora_neighbour *neighbour)
{
    struct bora_shm_shared *shared = neighbours->shared;
    /* Relaxed: bora_read_section_wait() orders it. */
    atomic_store_explicit(&shared->places[neighbour->ip % BORA_SHM_PLACES], NULL,
                          memory_order_relaxed);
    unsigned used = atomic_load_explicit(&shared->places_used, memory_order_relaxed);
    while (used > 0 && !bora_shm_place(shared, used - 1))
        used--;
    atomic_store_explicit(&shared->places_used, used, memory_order_relaxed);
    epoll_ctl(neighbours->port->queues[0]->fd, EPOLL_CTL_DEL, neighbour->link.fd, NULL);
    for (unsigned i = 0; i < neighbours->port->queue_count; i++)
        bora_read_section_wait(&queue_at(neighbours, i)->section);
}

static void close_lenders(struct bora_neighbours *neighbours, struct bora_neighbour *neighbour)
{
    for (unsigned i = 0; neighbour->lenders && i < neighbours->port->queue_count; i++)
        bora_lender_close(&neighbour->lenders[i]);
    free(neighbour->lenders);
    neighbour->lenders = NULL;
}

static bool may_hold_buffers(const struct bora_neighbours *neighbours,
                             const struct bora_neighbour *neighbour)
{
    for (unsigned i = 0; neighbour->lenders && i < neighbours->port->queue_count; i++)
        if (bora_lender_out(&neighbour->lenders[i]))
            return !bora_shm_link_peer_is_done(&neighbour->link);
    return false;
}

/* A link can end while both processes live and hold each other's buffers, which must not be written
 * again until they are let go. True once neither holds any. */
static bool release_buffers(struct bora_neighbours *neighbours, struct bora_neighbour *neighbour)
{
    if (!may_hold_buffers(neighbours, neighbour))
        close_lenders(neighbours, neighbour);
    if (neighbour->borrower && !bora_borrower_unmap_unheld(neighbour->borrower))
        return false;
    bora_shm_link_end_borrowing(&neighbour->link);
    return !neighbour->lenders;
}

static void destroy(struct bora_neighbours *neighbours, struct bora_neighbour *neighbour)
{
    close_lenders(neighbours, neighbour);
    bora_borrower_destroy(neighbour->borrower);
    bora_shm_link_close(&neighbour->link);
    free(neighbour);
}

static void free_departed(struct bora_neighbours *neighbours)
{
    for (struct bora_neighbour *neighbour, **link = &neighbours->departed; (neighbour = *link);) {
        if (release_buffers(neighbours, neighbour)) {
            *link = neighbour->next;
            destroy(neighbours, neighbour);
        } else {
            link = &neighbour->next;
        }
    }
}

static void unlink_neighbour(struct bora_neighbours *neighbours, struct bora_neighbour *neighbour)
{
    struct bora_neighbour **link = &neighbours->all;
    while (*link != neighbour)
        link = &(*link)->next;
    *link = neighbour->next;
    if (neighbour->ip)
        unpublish(neighbours, neighbour);
    epoll_ctl(neighbours->fd, EPOLL_CTL_DEL, neighbour->link.fd, NULL);
    epoll_ctl(neighbours->fd, EPOLL_CTL_DEL, neighbour->link.regions_fd, NULL);
    bora_shm_link_end(&neighbour->link);
    neighbour->next = neighbours->departed;
    neighbours->departed = neighbour;
    free_departed(neighbours);
}

static void warn_about(struct bora_neighbours *neighbours, const struct bora_neighbour *neighbour,
                       const char *cause, bora_time now)
{
    struct bora_error warning;
    bora_fail(&warning, 0, "not sharing memory with process %d: %s",
              bora_unix_peer(neighbour->link.fd).pid, cause);
    warn_and_retry(neighbours, &warning, now);
}

/* An event for the socket of regions names the neighbour with its lowest bit set. */
static int start_lending(struct bora_neighbours *neighbours, struct bora_neighbour *neighbour,
                         struct bora_error *error)
{
    struct bora_shm_link *link = &neighbour->link;
    unsigned queue_count = neighbours->port->queue_count;
    if (!(neighbour->borrower = bora_borrower_create(link->readers, link->in.rings)) ||
        !(neighbour->lenders = malloc(queue_count * sizeof *neighbour->lenders)))
        return bora_fail(error, -ENOMEM, "out of memory");
    for (unsigned i = 0; i < queue_count; i++)
        bora_lender_init(&neighbour->lenders[i], link->writers[i].header, i, link->regions_fd);
    if (watch(neighbours->fd, EPOLL_CTL_ADD, link->regions_fd, EPOLLIN,
              (epoll_data_t){.ptr = (char *)neighbour + 1}) < 0)
        return bora_fail_errno(error, "cannot watch its socket");
    return 0;
}

/* True if there may be more. */
static bool receive_regions(struct bora_neighbours *neighbours, struct bora_neighbour *neighbour)
{
    for (int i = 0; i < REGIONS_PER_CALL; i++) {
        struct bora_error error, warning;
        int result =
            bora_borrower_receive_region(neighbour->borrower, neighbour->link.regions_fd, &error);
        if (result == -ECONNRESET)
            epoll_ctl(neighbours->fd, EPOLL_CTL_DEL, neighbour->link.regions_fd, NULL);
        if (result == -ECONNRESET || result == -EAGAIN)
            return false;
        /* Only large samples use this pool, so it is made resident when they start. */
        const struct bora_pool *pool = &queue_at(neighbours, 0)->borrowings;
        bora_memory_fill(pool->memory, pool->memory_size);
        if (result < 0) {
            bora_fail(&warning, 0, "large samples from process %d will be copied: %s",
                      bora_unix_peer(neighbour->link.fd).pid, error.text);
            bora_port_warn_once(neighbours->port, &warning, &neighbours->last_warning);
        }
    }
    return true;
}

/* From here on queue 0 reads the socket, and control only hears it hang up. */
static int publish(struct bora_neighbours *neighbours, struct bora_neighbour *neighbour,
                   struct bora_error *error)
{
    struct bora_shm_shared *shared = neighbours->shared;
    unsigned place = 0;
    while (place < BORA_SHM_PLACES && bora_shm_place(shared, place))
        place++;
    if (place == BORA_SHM_PLACES)
        return bora_fail(error, -ENOSPC, "all %d places are taken", BORA_SHM_PLACES);
    int result = neighbour->link.regions_fd < 0 ? 0 : start_lending(neighbours, neighbour, error);
    if (result < 0)
        return result;
    neighbour->ip = (neighbours->admitted++ % UINT16_MAX + 1) * BORA_SHM_PLACES + place;
    /* Publishes the link to bora_shm_place(). */
    atomic_store_explicit(&shared->places[place], neighbour, memory_order_release);
    if (place >= atomic_load_explicit(&shared->places_used, memory_order_relaxed))
        atomic_store_explicit(&shared->places_used, place + 1, memory_order_relaxed);
    /* Only now, so that a sleeper woken by an early datagram finds its ring. */
    int fd = neighbour->link.fd;
    if (watch(neighbours->port->queues[0]->fd, EPOLL_CTL_ADD, fd, EPOLLIN | EPOLLET,
              (epoll_data_t){.u32 = neighbour->ip}) < 0 ||
        watch(neighbours->fd, EPOLL_CTL_MOD, fd, EPOLLRDHUP, (epoll_data_t){.ptr = neighbour}) < 0)
        return bora_fail_errno(error, "cannot watch its socket");
    notify_watcher(neighbours, neighbour->ip, true);
    return 0;
}

/* Two processes that start together may connect to each other. The one with the greater instance
 * agrees to one link only. */
static bool is_duplicate(const struct bora_neighbours *neighbours,
                         const struct bora_neighbour *offered)
{
    uint64_t instance = offered->link.peer.instance;
    for (const struct bora_neighbour *other = neighbours->all; other; other = other->next)
        if (other->agreed && !bora_is_set(other->ends_at) && other->link.peer.instance == instance)
            return neighbours->own.instance > instance;
    return false;
}

static void continue_handshake(struct bora_neighbours *neighbours, struct bora_neighbour *neighbour,
                               int progress, struct bora_error *error, bora_time now)
{
    if (progress == BORA_SHM_OFFERED) {
        neighbour->name = neighbour->link.peer.name;
        neighbour->link.lends = bora_socket_peer_is_own_user(neighbour->link.fd);
        neighbour->agreed = !is_duplicate(neighbours, neighbour);
        progress = neighbour->agreed
                       ? bora_shm_link_agree(&neighbour->link, &neighbours->own, error)
                       : -ECONNRESET;
    }
    if (progress == BORA_SHM_UP)
        progress = publish(neighbours, neighbour, error);
    if (progress >= 0)
        return;
    if (progress != -ECONNRESET) /* whoever hangs up knows why, and tries again if need be */
        warn_about(neighbours, neighbour, error->text, now);
    unlink_neighbour(neighbours, neighbour);
}

static void add_neighbour(struct bora_neighbours *neighbours, int fd, uint32_t name, bora_time now)
{
    struct bora_neighbour *neighbour = calloc(1, sizeof *neighbour);
    int result = neighbour ? watch(neighbours->fd, EPOLL_CTL_ADD, fd, EPOLLIN,
                                   (epoll_data_t){.ptr = neighbour})
                           : -ENOMEM;
    if (!neighbour || result < 0) {
        free(neighbour);
        close(fd);
        warn_cannot(neighbours, "take on another process", result, now);
        return;
    }
    neighbour->name = name;
    neighbour->next = neighbours->all;
    neighbours->all = neighbour;
    struct bora_error error;
    continue_handshake(
        neighbours, neighbour,
        bora_shm_link_open(&neighbour->link, fd, name != NO_NAME, &neighbours->own, &error), &error,
        now);
}

/* The listener is watched one shot at a time, so that a connection which cannot be accepted does
 * not make control spin. */
static int listen_again(struct bora_neighbours *neighbours, int operation)
{
    return watch(neighbours->fd, operation, neighbours->listener, EPOLLIN | EPOLLONESHOT,
                 (epoll_data_t){.ptr = NULL});
}

static void accept_connections(struct bora_neighbours *neighbours, bora_time now)
{
    for (int i = 0, fd = 0; i < ACCEPTS_PER_CALL && fd != -EAGAIN; i++) {
        if ((fd = bora_rendezvous_accept(&neighbours->rendezvous, neighbours->listener)) >= 0) {
            add_neighbour(neighbours, fd, NO_NAME, now);
        } else if (fd != -EAGAIN && fd != -ECONNREFUSED) {
            warn_cannot(neighbours, "answer another process", fd, now);
            return;
        }
    }
    listen_again(neighbours, EPOLL_CTL_MOD);
}

struct name_text {
    char text[16];
};

static struct name_text text_of(uint32_t name)
{
    struct name_text result;
    snprintf(result.text, sizeof result.text, "%u", name);
    return result;
}

static int take_name(struct bora_neighbours *neighbours)
{
    int fd = -EADDRINUSE;
    for (uint32_t name = 0; name < NAMES && fd == -EADDRINUSE; name++)
        fd = bora_rendezvous_listen(&neighbours->rendezvous,
                                    text_of(neighbours->own.name = name).text);
    if (fd < 0)
        return fd;
    neighbours->listener = fd;
    int result = listen_again(neighbours, EPOLL_CTL_ADD);
    if (result < 0) {
        close(fd);
        neighbours->listener = -1;
    }
    return result;
}

static bool is_known(const struct bora_neighbours *neighbours, uint32_t name)
{
    for (const struct bora_neighbour *other = neighbours->all; other; other = other->next)
        if (other->name == name && !bora_is_set(other->ends_at))
            return true;
    return name == neighbours->own.name;
}

static void search(struct bora_neighbours *neighbours, bora_time now)
{
    neighbours->search_at = BORA_NEVER;
    int result =
        neighbours->listener < 0 ? take_name(neighbours) : listen_again(neighbours, EPOLL_CTL_MOD);
    if (result < 0) {
        warn_cannot(neighbours,
                    result == -EADDRINUSE ? "join, since 256 processes have" : "open a socket",
                    result, now);
        return;
    }
    int unused = -1;
    for (uint32_t name = 0; name < NAMES; name++) {
        int fd = is_known(neighbours, name)
                     ? -ECONNREFUSED
                     : bora_rendezvous_connect_with(&neighbours->rendezvous, text_of(name).text,
                                                    &unused);
        if (fd >= 0)
            add_neighbour(neighbours, fd, name, now);
        else if (fd != -ECONNREFUSED)
            warn_cannot(neighbours, "call another process", fd, now);
    }
    bora_fd_close(unused);
}

static void on_socket_event(struct bora_neighbours *neighbours, struct bora_neighbour *neighbour,
                            bora_time now)
{
    if (neighbour->ip) {
        epoll_ctl(neighbours->fd, EPOLL_CTL_DEL, neighbour->link.fd, NULL);
        neighbour->ends_at = bora_after(now, DRAIN_LIMIT);
        return;
    }
    struct bora_error error;
    continue_handshake(neighbours, neighbour,
                       bora_shm_link_read_handshake(&neighbour->link, &error), &error, now);
}

static bool has_unread(struct bora_neighbours *neighbours, struct bora_neighbour *neighbour)
{
    return !bora_shm_link_is_drained(&neighbour->link) ||
           (neighbour->borrower && (receive_regions(neighbours, neighbour) ||
                                    bora_borrower_is_awaited(neighbour->borrower)));
}

/* The rings outlive their writer, so what it wrote last is still received. */
static bora_time remove_when_drained(struct bora_neighbours *neighbours,
                                     struct bora_neighbour *neighbour, bora_time now)
{
    bool corrupt = atomic_load_explicit(&neighbour->corrupt, memory_order_relaxed);
    if (!corrupt && bora_before(now, neighbour->ends_at) && has_unread(neighbours, neighbour))
        return bora_after(now, DRAIN_CHECK);
    if (corrupt)
        warn_about(neighbours, neighbour, "its rings are corrupt", now);
    notify_watcher(neighbours, neighbour->ip, false);
    unlink_neighbour(neighbours, neighbour);
    return BORA_NEVER;
}

static void trim(struct bora_neighbours *neighbours, bora_time now)
{
    neighbours->trim_at = bora_after(now, BORA_TRIM_PERIOD_NS);
    for (unsigned i = 0; i < neighbours->port->queue_count; i++) {
        bora_pool_empty_unused(&queue_at(neighbours, i)->frames);
        bora_pool_empty_unused(&queue_at(neighbours, i)->rx_pools.large);
    }
    for (struct bora_neighbour *neighbour = neighbours->all; neighbour;
         neighbour = neighbour->next) {
        if (neighbour->ip)
            bora_shm_link_empty_unused(&neighbour->link);
        if (neighbour->borrower)
            bora_borrower_trim(neighbour->borrower, &queue_at(neighbours, 0)->section);
    }
    free_departed(neighbours);
}

bora_time bora_neighbours_maintain(struct bora_neighbours *neighbours, bora_time now)
{
    if (bora_reached(now, neighbours->search_at))
        search(neighbours, now);
    struct epoll_event events[EVENTS_PER_CALL];
    int ready = epoll_wait(neighbours->fd, events, EVENTS_PER_CALL, 0);
    for (int i = 0; i < ready; i++) {
        char *source = events[i].data.ptr;
        if ((uintptr_t)source & 1)
            receive_regions(neighbours, (void *)(source - 1));
        else if (source)
            on_socket_event(neighbours, (void *)source, now);
        else
            accept_connections(neighbours, now);
    }
    if (bora_reached(now, neighbours->trim_at))
        trim(neighbours, now);
    bora_time due = neighbours->trim_at;
    for (struct bora_neighbour *next, *neighbour = neighbours->all; neighbour; neighbour = next) {
        next = neighbour->next;
        bora_time at = bora_is_set(neighbour->ends_at)
                           ? remove_when_drained(neighbours, neighbour, now)
                           : BORA_NEVER;
        due = bora_earlier(at, due);
    }
    return bora_earlier(neighbours->search_at, due);
}

static void destroy_all(struct bora_neighbours *neighbours, struct bora_neighbour *neighbour)
{
    for (struct bora_neighbour *next; neighbour; neighbour = next) {
        next = neighbour->next;
        destroy(neighbours, neighbour);
    }
}

void bora_neighbours_close(struct bora_neighbours *neighbours)
{
    bora_fd_close(neighbours->listener);
    destroy_all(neighbours, neighbours->all);
    destroy_all(neighbours, neighbours->departed);
    bora_fd_close(neighbours->fd);
}
