/* What must hold on every seed. */
#include "tests/sim/chaos.h"

#include "engine/discovery/proxy_participant.h"

/* Longer than any datagram is in flight or in a queue. */
#define LONG_AGO BORA_SECOND

static unsigned index_of(const struct chaos_writer *writer)
{
    return (unsigned)(writer - chaos.writers);
}

uint32_t chaos_size(const struct chaos_writer *writer, uint32_t number)
{
    if (number >= writer->large_from)
        return 20000;
    uint64_t dice = bora_random(&(uint64_t){(uint64_t)index_of(writer) << 32 | number});
    static const uint32_t limits[] = {16, 16, 16, 200, 200, 1500, 1500, 6000};
    return (uint32_t)(dice >> 32) % (dice % 256 ? limits[dice % 8] : 150000);
}

bool chaos_compatible(const struct chaos_writer *writer, const struct chaos_reader *reader)
{
    const struct chaos_endpoint *offered = &writer->endpoint, *requested = &reader->endpoint;
    return offered->topic == requested->topic && offered->partition == requested->partition &&
           offered->qos.reliability >= requested->qos.reliability &&
           offered->qos.durability >= requested->qos.durability;
}

static bool keeps_all(const struct chaos_reader *reader)
{
    return reader->is_inline || reader->endpoint.qos.history == BORA_KEEP_ALL;
}

static bool is_lossless(const struct chaos_writer *writer, const struct chaos_reader *reader)
{
    return reader->endpoint.qos.reliability == BORA_RELIABLE && keeps_all(reader) &&
           writer->endpoint.qos.history == BORA_KEEP_ALL;
}

static struct chaos_writer *find_writer(const bora_guid *guid)
{
    for (unsigned i = 0; i < chaos.writer_count; i++)
        if (memcmp(&chaos.writers[i].guid, guid, sizeof *guid) == 0)
            return &chaos.writers[i];
    return NULL;
}

static bool has_lost_a_peer(const struct sim_host *host)
{
    return !host->engine || sim_counter(host, "discovery.leases_expired") > 0;
}

static bool is_broken(const struct chaos_writer *writer, struct chaos_reader *reader)
{
    struct chaos_stream *stream = &reader->streams[index_of(writer)];
    const struct sim_host *from = writer->endpoint.host, *to = reader->endpoint.host;
    stream->broken |= from != to && (has_lost_a_peer(from) || has_lost_a_peer(to));
    return stream->broken;
}

void chaos_check_sample(bora_reader *handle, const bora_loan *loan, void *context)
{
    (void)handle;
    struct chaos_reader *reader = context;
    struct probe probe = probe_read(loan);
    const struct chaos_writer *writer = find_writer(&probe.info.writer);
    CHECK(writer && chaos_compatible(writer, reader), "a sample from a writer that does not match");
    CHECK(probe.number < writer->written && probe.key < CHAOS_KEYS &&
              probe.filler_size == chaos_size(writer, probe.number),
          "a sample that was never written");

    struct chaos_stream *stream = &reader->streams[index_of(writer)];
    uint32_t next = keeps_all(reader) ? stream->next : stream->next_by_key[probe.key];
    CHECK(probe.number >= next, "writer %u: %u came after %u", index_of(writer), probe.number,
          next - 1);
    CHECK(probe.number >= stream->too_old, "writer %u: a volatile reader got old sample %u",
          index_of(writer), probe.number);
    if (is_lossless(writer, reader) && stream->promised &&
        probe.number > bora_max(next, stream->promised_from))
        CHECK(is_broken(writer, reader), "writer %u: the samples just before %u were lost",
              index_of(writer), probe.number);
    stream->next = (uint32_t)bora_max(stream->next, probe.number + 1);
    stream->next_by_key[probe.key] = probe.number + 1;
    chaos.samples_checked++;
}

void chaos_take_all(struct chaos_reader *reader)
{
    bora_loan loans[16];
    /* A batch is grouped by instance, which would hide the order across instances. */
    size_t capacity = keeps_all(reader) ? 1 : BORA_LENGTH(loans);
    for (int count;
         !reader->is_inline && (count = bora_take_loans(reader->handle, loans, capacity)) > 0;) {
        for (int i = 0; i < count; i++)
            chaos_check_sample(reader->handle, &loans[i], reader);
        bora_return_loans(reader->handle, loans, (size_t)count);
    }
}

static bool has_reported(struct chaos_writer *writer, const struct chaos_reader *reader)
{
    struct bora_rtps_guid guid = bora_guid_load(bora_reader_guid(reader->handle).bytes);
    BORA_LIST_EACH(struct bora_reader_proxy, proxy, &sim_writer(writer->handle)->proxies, link) {
        if (memcmp(&proxy->guid, &guid, sizeof proxy->guid) == 0)
            return proxy->confirmed;
    }
    return false;
}

void chaos_observe(void)
{
    bora_time now = chaos.sim->clock.now;
    for (struct chaos_writer *writer = chaos.writers; writer < chaos.writers + chaos.writer_count;
         writer++) {
        if (!writer->endpoint.alive)
            continue;
        if (bora_elapsed(writer->done_at, now) > LONG_AGO) {
            writer->stale = writer->done;
            writer->done = (uint32_t)bora_stateful_writer_done(sim_writer(writer->handle));
            writer->done_at = now;
        }
        for (struct chaos_reader *reader = chaos.readers;
             reader < chaos.readers + chaos.reader_count; reader++) {
            struct chaos_stream *stream = &reader->streams[index_of(writer)];
            if (!reader->endpoint.alive || !has_reported(writer, reader))
                continue;
            CHECK(chaos_compatible(writer, reader), "a match that should not be");
            is_broken(writer, reader);
            if (!stream->promised)
                stream->promised_from = reader->endpoint.qos.durability ? 0 : writer->written;
            stream->promised = true;
        }
    }
}

bool chaos_is_converged(void)
{
    uint32_t writers[CHAOS_ENDPOINTS] = {0};
    for (unsigned w = 0; w < chaos.writer_count; w++) {
        uint32_t readers = 0;
        for (unsigned r = 0; chaos.writers[w].endpoint.alive && r < chaos.reader_count; r++) {
            bool matches = chaos.readers[r].endpoint.alive &&
                           chaos_compatible(&chaos.writers[w], &chaos.readers[r]);
            readers += matches;
            writers[r] += matches;
        }
        if (chaos.writers[w].endpoint.alive && readers_of(chaos.writers[w].handle) != readers)
            return false;
    }
    for (unsigned r = 0; r < chaos.reader_count; r++)
        if (chaos.readers[r].endpoint.alive && writers_of(chaos.readers[r].handle) != writers[r])
            return false;
    return true;
}

static void check_path(const struct sim_host *from, const struct sim_host *to)
{
    const struct bora_proxy_participant *peer =
        bora_proxy_participant_find(sim_local(from), &sim_local(to)->metatraffic.prefix);
    const struct sim_host *port = peer->member ? from->spare : from;
    CHECK(!port->unreachable[to->index], "host %u sends to %u on a link that is cut", from->index,
          to->index);
    CHECK(!peer->member || from->unreachable[to->index] || to->unreachable[from->index],
          "host %u did not go back to its first link to %u", from->index, to->index);
    uint64_t carried = bora_min(bora_min(from->port.max_datagram, to->port.max_datagram),
                                port->path_mtu[to->index] ? port->path_mtu[to->index] : UINT32_MAX);
    CHECK(peer->max_datagram == carried / 4 * 4, "host %u sends %u bytes to %u, where %ju pass",
          from->index, peer->max_datagram, to->index, (uintmax_t)carried);
}

void chaos_check_paths(void)
{
    for (unsigned w = 0; w < chaos.writer_count; w++) {
        const struct chaos_endpoint *writer = &chaos.writers[w].endpoint;
        for (unsigned r = 0; writer->alive && r < chaos.reader_count; r++) {
            const struct chaos_reader *reader = &chaos.readers[r];
            if (reader->endpoint.alive && reader->endpoint.host != writer->host &&
                chaos_compatible(&chaos.writers[w], reader))
                check_path(writer->host, reader->endpoint.host);
        }
    }
}

void chaos_check_complete(void)
{
    for (unsigned w = 0; w < chaos.writer_count; w++) {
        for (unsigned r = 0; chaos.writers[w].endpoint.alive && r < chaos.reader_count; r++) {
            const struct chaos_reader *reader = &chaos.readers[r];
            if (reader->endpoint.alive && chaos_compatible(&chaos.writers[w], reader))
                CHECK(reader->streams[w].next == chaos.writers[w].written,
                      "reader %u stopped at %u of writer %u's %u", r, reader->streams[w].next, w,
                      chaos.writers[w].written);
        }
    }
}
