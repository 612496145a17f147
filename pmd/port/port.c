#include "pmd/port/port.h"

#include <string.h>

int bora_port_finish_open(struct bora_port *port, int result, struct bora_port **opened)
{
    if (result < 0)
        port->ops->close(port);
    else
        *opened = port;
    return result;
}

void bora_port_mirror(struct bora_port *port, const struct bora_port *inner)
{
    port->ip = inner->ip;
    memcpy(port->other_ips, inner->other_ips, sizeof port->other_ips);
    port->max_datagram = inner->max_datagram;
    port->link_up = inner->link_up;
    port->link_ups = inner->link_ups;
    port->trouble = inner->trouble;
    port->bits_per_second = inner->bits_per_second;
}

void bora_port_warn_once(const struct bora_port *port, const struct bora_error *warning,
                         struct bora_error *last)
{
    if (!port->watcher)
        return;
    if (strcmp(warning->text, last->text) != 0)
        bora_port_warn(port, warning->text);
    *last = *warning;
}
