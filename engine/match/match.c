#include "engine/match/match.h"

#include "engine/history/group_stream.h"

enum {
    ATTACH = 1,
    LOCATE = 2,
    CONFIRM = 4,
    DETACH = 8,
    REMEMBER = 16,
};

static struct bora_destination load(struct bora_shared_destination *shared)
{
    uint64_t packed = atomic_load_explicit(&shared->address, memory_order_relaxed);
    uint16_t size = atomic_load_explicit(&shared->max_datagram, memory_order_relaxed);
    return (struct bora_destination){
        {(uint32_t)(packed >> 16), (uint16_t)packed, (uint8_t)(packed >> 48)}, size};
}

/* True if that is a change. */
static bool store(struct bora_shared_destination *shared, struct bora_destination destination)
{
    struct bora_destination before = load(shared);
    struct bora_address address = destination.address;
    uint64_t packed = (uint64_t)address.member << 48 | (uint64_t)address.ip << 16 | address.port;
    atomic_store_explicit(&shared->address, packed, memory_order_relaxed);
    atomic_store_explicit(&shared->max_datagram, destination.max_datagram, memory_order_relaxed);
    return !bora_address_equal(before.address, address) ||
           before.max_datagram != destination.max_datagram;
}

void bora_match_free(struct bora_match *match)
{
    if (!match)
        return;
    bora_lease_release(match->lease);
    free(match->matched_writer.group);
    if (match->writer)
        free(match->reader_proxy.running_writers);
    free(match);
}

static void free_on_control(struct bora_task *task, uint32_t orders, struct bora_context *context)
{
    (void)orders;
    (void)context;
    bora_match_free(BORA_CONTAINER(task, struct bora_match, task));
}

/* No grace period is needed: only this worker follows routes to the match, and the table that it
 * sees from now on was published before the last order. */
static void send_back(struct bora_matched_writer *matched_writer)
{
    struct bora_match *match = BORA_CONTAINER(matched_writer, struct bora_match, matched_writer);
    match->task.run = free_on_control;
    bora_mailbox_post(match->control, &match->task, DETACH);
}

static void run_writer_orders(struct bora_match *match, uint32_t orders,
                              struct bora_context *context)
{
    struct bora_reader_proxy *proxy = &match->reader_proxy;
    if (orders & ATTACH)
        bora_reader_proxy_attach(proxy, match->writer, context);
    if ((orders & LOCATE) && !proxy->local)
        bora_reader_proxy_locate(proxy, load(&match->unicast), load(&match->multicast), context);
    if (orders & CONFIRM)
        bora_reader_proxy_confirm(proxy, context);
    if (orders & DETACH)
        bora_reader_proxy_detach(proxy, context);
}

static void run_orders(struct bora_task *task, uint32_t orders, struct bora_context *context)
{
    struct bora_match *match = BORA_CONTAINER(task, struct bora_match, task);
    if ((orders & ATTACH) && match->matched_writer.admission)
        bora_matched_writer_open(&match->matched_writer, context);
    if (match->writer)
        run_writer_orders(match, orders, context);
    else if (orders & DETACH)
        bora_writer_proxy_detach(&match->writer_proxy, orders & REMEMBER, context);
    else
        bora_writer_proxy_locate(&match->writer_proxy, load(&match->unicast), context);

    if ((orders & DETACH) && match->matched_writer.admission)
        bora_matched_writer_close(&match->matched_writer, context);
    else if (orders & DETACH)
        send_back(&match->matched_writer);
}

struct bora_match *bora_match_create(struct bora_mailbox *home, struct bora_mailbox *control)
{
    struct bora_match *match = bora_allocate(sizeof *match);
    if (match) {
        match->task.run = run_orders;
        match->home = home;
        match->control = control;
    }
    return match;
}

void bora_match_deliver_to(struct bora_match *match, struct bora_admission *admission,
                           const struct bora_rtps_guid *writer, bool awaits_history)
{
    bora_matched_writer_init(&match->matched_writer, admission, writer, send_back);
    match->matched_writer.stream =
        match->writer ? &match->reader_proxy.stream : &match->writer_proxy.stream;
    *match->matched_writer.stream =
        (struct bora_stream){.writer = &match->matched_writer, .behind = awaits_history};
    match->matched_writer.liveliness.own =
        match->writer ? &match->writer->asserted_at : &match->writer_proxy.heard_at;
}

/* A writer of the same worker need not be sent anything: its heartbeat is at hand. */
static void ask_writer(struct bora_group_stream *stream, struct bora_context *context)
{
    struct bora_match *match = BORA_CONTAINER(stream->writer, struct bora_match, matched_writer);
    struct bora_stateful_writer *writer = match->writer;
    if (!writer) {
        bora_writer_proxy_ask_for_heartbeat(&match->writer_proxy, context);
    } else if (writer->group.shared) {
        struct bora_heartbeat heartbeat = {
            .first = 1,
            .last = writer->last,
            .group = {.current = bora_group_progress(writer), .last = writer->group.newest}};
        bora_group_stream_hear(stream->stream, &heartbeat,
                               match->reader_proxy.replay.next > writer->last, context);
    }
}

void bora_match_deliver_through(struct bora_match *match, struct bora_group_stream *stream)
{
    match->matched_writer.group = stream;
    stream->writer = &match->matched_writer;
    stream->stream = match->writer ? &match->reader_proxy.stream : &match->writer_proxy.stream;
    stream->local = match->writer;
    stream->is_bora = stream->local || (match->writer_proxy.vendor_traits & BORA_PEER_IS_BORA);
    stream->ask = ask_writer;
    bora_group_stream_init(stream);
}

void bora_match_start(struct bora_match *match, struct bora_destination unicast,
                      struct bora_destination multicast)
{
    store(&match->unicast, unicast);
    store(&match->multicast, multicast);
    bora_mailbox_post(match->home, &match->task, ATTACH | LOCATE);
}

void bora_match_relocate(struct bora_match *match, struct bora_destination unicast,
                         struct bora_destination multicast)
{
    bool moved = store(&match->unicast, unicast);
    moved |= store(&match->multicast, multicast);
    if (moved)
        bora_mailbox_post(match->home, &match->task, LOCATE);
}

void bora_match_confirm(struct bora_match *match)
{
    bora_mailbox_post(match->home, &match->task, CONFIRM);
}

void bora_match_end(struct bora_match *match, bool may_return)
{
    bora_mailbox_post(match->home, &match->task, DETACH | (may_return ? REMEMBER : 0));
}
