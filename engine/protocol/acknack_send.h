/* A reader's ACKNACK and NACK_FRAG (RTPS 2.5, 8.3.8). For the reader's agent. */
#pragma once

#include "engine/protocol/writer_proxy.h"

/* Sends an ACKNACK and, if `ask`, requests what is missing, with NACK_FRAGs for partial samples.
 * Before any heartbeat it is pre-emptive. False if the port was full. */
bool bora_acknack_send(struct bora_writer_proxy *proxy, bool ask, struct bora_context *context);

/* For an ignored writer, whose proxy is given nothing else: acknowledges all that it has. */
void bora_acknowledge_unread(struct bora_writer_proxy *proxy,
                             const struct bora_heartbeat *heartbeat, struct bora_context *context);
