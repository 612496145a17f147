/* Adds numbers, until nobody has asked for a minute. */
#include <bora/bora.h>

#include <err.h>

#include "add.h"

int main(void)
{
    bora_engine *engine;
    bora_participant *node;
    bora_topic *requests, *replies;
    bora_replier *replier;
    if (bora_engine_open(NULL, &engine) < 0 ||
        bora_participant_create(engine, 0, NULL, &node) < 0 ||
        bora_topic_create(node, "Add/Request", &add_Request_type, NULL, &requests) < 0 ||
        bora_topic_create(node, "Add/Reply", &add_Reply_type, NULL, &replies) < 0 ||
        bora_replier_create(requests, replies, NULL, &replier) < 0)
        errx(1, "%s", bora_last_error());

    add_Request request = {0};
    bora_request_id id;
    while (bora_take_request(replier, &request, &id, BORA_SECONDS(60)) == 0) {
        add_Reply reply = {(int64_t)((uint64_t)request.a + (uint64_t)request.b)};
        if (bora_send_reply(replier, &id, &reply, BORA_SECONDS(10)) < 0)
            warnx("%s", bora_last_error());
    }
    bora_engine_close(engine);
    return 0;
}
