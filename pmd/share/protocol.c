#include "pmd/share/protocol.h"

#include <stdio.h>

int bora_share_reserve(const struct bora_rendezvous *rendezvous, const char *share,
                       uint16_t udp_port, struct bora_error *error)
{
    char name[48];
    snprintf(name, sizeof name, "%s/%u", share, udp_port);
    int fd = bora_rendezvous_listen(rendezvous, name);
    if (fd >= 0)
        return fd;
    errno = -fd;
    return bora_fail_errno(error, "cannot take UDP port %u of the shared port '%s'", udp_port,
                           share);
}
