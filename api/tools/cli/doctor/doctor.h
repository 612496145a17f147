/* The checks of `bora doctor`. They only read. */
#pragma once

#include "api/dcps/settings/cpu_choice.h"
#include "api/tools/cli/base/output.h"
#include "pmd/port/spec.h"

#include <bora/engine.h>
#include <string.h>

enum cli_verdict {
    CLI_UNNEEDED,
    CLI_OK,
    CLI_DOUBTFUL, /* it will run, but slowly or not with everybody */
    CLI_BROKEN,   /* it will not run, or it will do harm */
};

struct cli_examination {
    const char *root; /* as in pmd/os/sysfs.h */
    bora_engine_options options;
    cpu_set_t pinned; /* where workers spin */
    unsigned port_count;
    struct bora_spec ports[BORA_MAX_MEMBERS];
    json_t *findings;
};

void cli_add_verdict(struct cli_examination *examination, const char *check,
                     enum cli_verdict verdict, const char *format, ...) CLI_FORMAT(4);

/* For the last finding. Every one that is doubtful or broken has one. */
void cli_suggest_fix(struct cli_examination *examination, const char *format, ...) CLI_FORMAT(2);

/* port.c: the device, its IOMMU group and driver, the default route, multicast and NUMA. */
void cli_examine_port(struct cli_examination *examination, const struct bora_spec *port);

/* Lists the NICs that a pci: port could have. */
void cli_examine_nics(struct cli_examination *examination);

/* host.c: hugepages, locked memory, capabilities, isolation and governors. */
void cli_examine_host(struct cli_examination *examination);

struct cli_cpu_list {
    char text[256]; /* such as "0-3,6"; empty for none */
};

static inline struct cli_cpu_list cli_list_cpus(cpu_set_t cpus)
{
    struct cli_cpu_list list;
    bora_cpus_print(list.text, sizeof list.text, &cpus);
    return list;
}

static inline bool cli_is_vdev(const struct bora_spec *port, const char *driver)
{
    return port->kind == BORA_SPEC_VDEV && !strncmp(port->target, driver, strlen(driver));
}
