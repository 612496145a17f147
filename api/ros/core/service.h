/* The two ends of a ROS service. The stock middlewares pair a reply with its request in different
 * ways, under the same topic and type names:
 *   - rmw_fastrtps_cpp names the client's reader in the request's related-sample identity, and the
 *     request in the reply's. Bora does the same.
 *   - rmw_cyclonedds_cpp puts a bora_ros_call_header before both messages, and sends no identities.
 * A server answers each request in the way that it came. A client asks in its server's way.
 *
 * Any thread may use an open end, which must not move. */
#pragma once

#include "api/ros/core/endpoint.h"

struct bora_ros_service_end {
    struct bora_ros_endpoint out, in; /* a client's requests go out, and a server's replies */
    bool server;
    pthread_mutex_t lock;

    /* A client's. */
    _Atomic uint32_t reader_id; /* the end of its reader's GUID, for the worker's filter */
    int64_t sent, unsent;

    /* A server's: the clients that have called. */
    struct bora_ros_client *clients;
    size_t client_count;
};

struct bora_ros_call_info {
    bora_guid client;
    int64_t sequence;
    bora_timestamp sent_at, received_at;
};

/* It is a server if `replies` is the writer. After a failure the end is closed. */
int bora_ros_service_open(struct bora_ros_service_end *end,
                          struct bora_ros_endpoint_options requests,
                          struct bora_ros_endpoint_options replies);
void bora_ros_service_close(struct bora_ros_service_end *end);

/* Returns 1 if a request that is sent now will reach a server whose reply can come back, or else 0
 * or a failure. The context's `graph_changed` is set when that may have changed. */
int bora_ros_server_is_ready(struct bora_ros_service_end *client);

/* With no server the request goes nowhere. -EPROTO if there are servers of both stock middlewares,
 * since one of them would misread it. */
int bora_ros_send_request(struct bora_ros_service_end *client, const void *request,
                          int64_t *sequence);

/* Takes a server's next request, or the next reply to this client. Returns 1, 0 if there is none,
 * or a failure. */
int bora_ros_take_call(struct bora_ros_service_end *end, void *message,
                       struct bora_ros_call_info *info);

/* Waits until the client's reader is matched, or fails with -ETIMEDOUT. A client that has gone is
 * no failure. */
int bora_ros_send_reply(struct bora_ros_service_end *server, bora_guid client, int64_t sequence,
                        const void *reply);
