/* Large samples between the processes of one host. A DATA with BORA_FLAG_EXTERNAL_PAYLOAD has no
 * payload of its own: the port lends the writer's buffer with the datagram. In all else it is a
 * DATA. */
#pragma once

#include "engine/protocol/transmit.h"
#include "engine/protocol/writer_proxy.h"
#include "pmd/port/external_buffer.h"

/* BORA_EXTERNAL_FULL also if the turn has ended. */
enum bora_external_send bora_transmit_by_reference(struct bora_turn *turn,
                                                   const struct bora_target *target,
                                                   const struct bora_change *change);

bool bora_writer_proxy_receive_by_reference(struct bora_writer_proxy *proxy,
                                            const struct bora_data *data,
                                            const struct bora_reception *reception,
                                            const struct bora_buffer *datagram,
                                            struct bora_context *context);

/* As bora_writer_proxy_receive(), given the buffer of the datagram. It is false too while control
 * has yet to map the writer's buffer. */
static inline bool bora_writer_proxy_receive_any(struct bora_writer_proxy *proxy,
                                                 const struct bora_submessage *submessage,
                                                 const struct bora_reception *reception,
                                                 const struct bora_buffer *datagram,
                                                 struct bora_context *context)
{
    if (submessage->kind == BORA_DATA &&
        bora_unlikely(submessage->data.traits & BORA_EXTERNAL_PAYLOAD))
        return bora_writer_proxy_receive_by_reference(proxy, &submessage->data, reception, datagram,
                                                      context);
    return bora_writer_proxy_receive(proxy, submessage, reception, context);
}
