#include "tests/sim/fixture.h"

struct sim *sim;
struct sim_host *a, *b;

void sim_set_up(void)
{
    sim = sim_create(1);
    a = sim_add_host(sim, NULL);
    b = sim_add_host(sim, NULL);
}

void sim_tear_down(void)
{
    sim_destroy(sim);
}

struct pair matched_pair(const char *topic, bora_qos writer, bora_qos reader)
{
    struct pair pair = {probe_writer(a->participant, topic, writer),
                        probe_reader(b->participant, topic, reader)};
    MUST(bora_writer_wait_matched(pair.writer, 1, BORA_SECONDS(30)));
    return pair;
}

void write_and_run(bora_writer *writer, uint32_t key, uint32_t number, bora_duration time)
{
    MUST(probe_write(writer, key, number, 0));
    sim_run(sim, time);
}

void cut(struct sim_host *one, struct sim_host *other, bool is_cut)
{
    one->unreachable[other->index] = other->unreachable[one->index] = is_cut;
}

static bool sedp_filter(const struct sim_crossing *crossing, void *argument)
{
    struct sedp_block *block = argument;
    if (is_user_data(crossing))
        (crossing->multicast ? block->multicast_data : block->unicast_data)[crossing->to->index]++;
    return crossing->from == block->from && crossing->to == block->to &&
           crossing->submessage->kind == BORA_DATA &&
           (crossing->submessage->writer == BORA_ENTITY_PUBLICATIONS_WRITER ||
            crossing->submessage->writer == BORA_ENTITY_SUBSCRIPTIONS_WRITER);
}

void block_sedp(struct sedp_block *block)
{
    sim->filter = sedp_filter;
    sim->filter_argument = block;
}
