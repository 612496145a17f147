/* Each writer and its reader have a topic of their own. The script stops the readers' process
 * until both ends are ready, so that creating endpoints is no part of the figures. The writers' end
 * is timed, since a writer reports a match only when both ends know of it. */
#include "bench/scale/roles.h"
#include "keyed_seq.h"

#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#define POLL_US 200

static bora_topic *create_topic(bora_participant *participant, uint32_t number)
{
    char name[32];
    snprintf(name, sizeof name, "plant/sensor%06u", number);
    bora_topic *topic;
    check(bora_topic_create(participant, name, &KeyedSeq_type, NULL, &topic));
    return topic;
}

static bora_participant *join(bora_engine **engine)
{
    bora_participant *participant;
    check(bora_engine_open(NULL, engine));
    check(bora_participant_create(*engine, 0, NULL, &participant));
    return participant;
}

json_t *bora_scale_announce(uint32_t endpoints)
{
    bora_engine *engine;
    bora_participant *participant = join(&engine);
    bora_reader_options reliable = {.qos.reliability = BORA_RELIABLE};
    for (uint32_t i = 0; i < endpoints; i++)
        check(bora_reader_create(create_topic(participant, i), &reliable, &(bora_reader *){0}));
    bora_scale_ready();
    bora_scale_await_interrupt();
    check(bora_engine_close(engine));
    return json_pack("{sI}", "readers", (json_int_t)endpoints);
}

static int64_t bytes_allocated(void)
{
    struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
}

json_t *bora_scale_discover(uint32_t endpoints)
{
    bora_engine *engine;
    bora_participant *participant = join(&engine);
    bora_writer **writers = bora_bench_need(calloc(endpoints, sizeof(bora_writer *)));
    for (uint32_t i = 0; i < endpoints; i++)
        check(bora_writer_create(create_topic(participant, i), NULL, &writers[i]));
    int64_t bytes = bytes_allocated(), began = bora_engine_now(engine);
    bora_scale_ready();

    for (int64_t end = began + BORA_SCALE_TIMEOUT; began < end; usleep(POLL_US)) {
        int64_t now = bora_engine_now(engine);
        if (check(bora_participant_peers(participant, NULL, 0)))
            break;
        began = now;
    }
    /* Waits for the last writer first, since waking for each match would slow discovery down. */
    for (uint32_t i = endpoints; i-- > 0;)
        check(bora_writer_wait_matched(writers[i], 1, BORA_SCALE_TIMEOUT));
    int64_t time = bora_engine_now(engine) - began;
    bytes = bytes_allocated() - bytes;
    free(writers);
    check(bora_engine_close(engine));
    return json_pack("{sf sf}", "ms", (double)time / 1e6, "kib", (double)bytes / 1024);
}
