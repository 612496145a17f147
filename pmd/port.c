#include "pmd/port.h"

#include "pmd/dpdk/ethdev.h"
#include "pmd/udp.h"

#include <errno.h>

static int open_spec(const struct bora_spec *spec, const struct bora_port_config *config,
                     struct bora_port **port, struct bora_error *error)
{
    if (config->queue_count < 1 || config->queue_count > BORA_MAX_QUEUES)
        return bora_fail(error, -EINVAL, "a port has 1 to %d queues, not %u", BORA_MAX_QUEUES,
                         config->queue_count);
    if (spec->kind == BORA_SPEC_UDP)
        return bora_udp_open(spec, config, port, error);
    return bora_ethdev_open(spec, config, port, error);
}

int bora_port_open(const struct bora_port_config *config, struct bora_port **port,
                   struct bora_error *error)
{
    struct bora_spec spec;
    int result = bora_spec_parse(config->spec, &spec, error);
    if (result < 0)
        return result;
    struct bora_error cause;
    result = open_spec(&spec, config, port, &cause);
    return result < 0 ? bora_fail(error, result, "%s: %s", spec.name, cause.text) : 0;
}
