/* The pong role: only what every role does, which is to answer pings. */
#include "bench/perf/session.h"

#include <stdio.h>

static void report(void *context, double seconds)
{
    (void)seconds;
    const struct bora_perf_session *session = context;
    printf("peers %zu\n", session->partner.peer_count);
}

void bora_perf_pong(const struct bora_perf_options *options)
{
    struct bora_perf_session session = {.listeners = {.context = &session}, .report = report};
    bora_perf_open(&session, options);
    bora_perf_wait_until(&session, BORA_FOREVER);
    bora_perf_close(&session);
    bora_perf_summarise(options, json_pack("{sI}", "pongs", (json_int_t)session.partner.pongs));
}
