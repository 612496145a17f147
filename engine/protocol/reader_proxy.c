#include "engine/protocol/stateful_writer.h"

/* Adds the reader to the writer's totals of each kind of reader, or with -1 takes it out. */
static void count_reader(const struct bora_reader_proxy *proxy, int change)
{
    struct bora_stateful_writer *writer = proxy->writer;
    writer->remote_readers += change * !proxy->local;
    writer->flat_key_readers += change * proxy->wants_flat_keys;
    if (proxy->local) {
        writer->local_callers += change * proxy->local->calls_user;
    } else if (proxy->reliable) {
        writer->remote_reliable += change;
        writer->need_heartbeats += change * !proxy->detects_late_samples;
        writer->unanswered += change * !proxy->confirmed;
        writer->awaited += change * (!proxy->confirmed && !proxy->timed_out);
    }
}

void bora_reader_proxy_attach(struct bora_reader_proxy *proxy, struct bora_stateful_writer *writer,
                              struct bora_context *context)
{
    proxy->writer = writer;
    proxy->wants_history &= writer->history.durable;
    proxy->live_from = writer->newest_live_from = writer->last + 1;
    proxy->replay.next = proxy->wants_history ? 1 : proxy->live_from;
    proxy->acknowledged = proxy->reliable || proxy->local ? proxy->replay.next - 1 : UINT64_MAX;
    proxy->stall.job = &writer->job;
    proxy->unicast_size = BORA_BASE_DATAGRAM; /* until it is located */
    bora_list_append(&writer->proxies, &proxy->link);
    count_reader(proxy, 1);
    bora_gauge_set(&writer->services_matched, writer->services_matched + proxy->of_service);
    writer->fan_out.stale = true;

    if (proxy->local || (proxy->wants_history && !proxy->reliable))
        bora_list_append(&writer->replays, &proxy->replay.link);
    if (proxy->local) {
        bora_reader_proxy_confirm(proxy, context);
    } else if (proxy->reliable) {
        proxy->attached_at = context->now;
        proxy->attached_weight = writer->weight;
        proxy->round_trip = BORA_ROUND_TRIP_MARGIN;
    }
    bora_stateful_writer_update_acknowledged(writer, context);
}

void bora_reader_proxy_locate(struct bora_reader_proxy *proxy, struct bora_destination unicast,
                              struct bora_destination multicast, struct bora_context *context)
{
    struct bora_link *position = &proxy->writer->proxies;
    bora_unlink(&proxy->link);
    BORA_LIST_EACH(struct bora_reader_proxy, other, &proxy->writer->proxies, link) {
        if (bora_address_equal(other->unicast, unicast.address))
            position = other->link.next;
    }
    bora_list_append(position, &proxy->link);
    if (proxy->unicast_size != unicast.max_datagram) /* the change may now go whole */
        proxy->fragments_sent = 0;
    proxy->unicast = unicast.address;
    proxy->unicast_size = unicast.max_datagram;
    proxy->multicast = multicast.address;
    proxy->multicast_size = multicast.max_datagram;
    proxy->in_group = false;
    if (proxy->reliable && !proxy->confirmed) {
        proxy->probes = 0;
        bora_heartbeat_request(proxy, context);
    }
    proxy->writer->fan_out.stale = true;
}

void bora_reader_proxy_confirm(struct bora_reader_proxy *proxy, struct bora_context *context)
{
    struct bora_stateful_writer *writer = proxy->writer;
    if (proxy->confirmed)
        return;
    proxy->confirmed = true;
    proxy->probes = 0;
    if (proxy->reliable && !proxy->local) {
        writer->unanswered--;
        writer->awaited -= !proxy->timed_out;
        proxy->timed_out = false;
        bora_stateful_writer_update_acknowledged(writer, context);
    }
    if (proxy->wants_history)
        bora_schedule(context, &writer->job);
    if (writer->on_matched)
        writer->on_matched(proxy, 1);
}

void bora_reader_proxy_detach(struct bora_reader_proxy *proxy, struct bora_context *context)
{
    struct bora_stateful_writer *writer = proxy->writer;
    bora_unlink(&proxy->link);
    bora_unlink(&proxy->replay.link);
    bora_unlink(&proxy->repair.link);
    bora_unlink(&proxy->stall.link);
    bora_history_cursor_clear(&proxy->cursor);
    if (proxy->repair.fragments)
        bora_heap_free(writer->heap, proxy->repair.fragments,
                       BORA_FRAGMENT_REQUESTS * sizeof *proxy->repair.fragments);
    proxy->repair.fragments = NULL;
    count_reader(proxy, -1);
    if (proxy->local)
        bora_stream_caught_up(&proxy->stream, proxy->local);
    bora_fan_out_remove(writer, proxy);
    bora_stateful_writer_update_acknowledged(writer, context);
    bora_schedule(context, &writer->job);
    if (proxy->confirmed && writer->on_matched)
        writer->on_matched(proxy, -1);
}
