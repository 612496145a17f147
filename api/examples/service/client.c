/* Asks the server for the sum of its two arguments. */
#include <bora/bora.h>

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "add.h"

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "give two whole numbers");
    add_Request request = {strtoll(argv[1], NULL, 10), strtoll(argv[2], NULL, 10)};
    add_Reply reply = {0};

    bora_engine *engine;
    bora_participant *node;
    bora_topic *requests, *replies;
    bora_requester *requester;
    if (bora_engine_open(NULL, &engine) < 0 ||
        bora_participant_create(engine, 0, NULL, &node) < 0 ||
        bora_topic_create(node, "Add/Request", &add_Request_type, NULL, &requests) < 0 ||
        bora_topic_create(node, "Add/Reply", &add_Reply_type, NULL, &replies) < 0 ||
        bora_requester_create(requests, replies, NULL, &requester) < 0 ||
        bora_call(requester, &request, &reply, BORA_SECONDS(30)) < 0)
        errx(1, "%s", bora_last_error());

    printf("%" PRId64 "\n", reply.sum);
    bora_engine_close(engine);
    return 0;
}
