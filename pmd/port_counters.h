/* What a queue counts. One table gives the identifiers, the names and the descriptions. */
#pragma once

#define BORA_PORT_COUNTERS(X)                                      \
    X(RX_DATAGRAMS, "port.rx_datagrams", "UDP datagrams received") \
    X(TX_DATAGRAMS, "port.tx_datagrams", "UDP datagrams sent")     \
    X(TX_LINK_DOWN, "port.tx_link_down", "dropped: the link is down")

enum bora_port_counter {
#define X(id, name, description) BORA_PORT_##id,
    BORA_PORT_COUNTERS(X)
#undef X
    BORA_PORT_COUNTER_COUNT
};
