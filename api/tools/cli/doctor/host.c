/* The checks of the machine as a whole, and of this user. */
#include "api/tools/cli/doctor/doctor.h"
#include "engine/base/util.h"
#include "pmd/dpdk/pci_check.h"

#include <linux/capability.h>

#define BIT(capability) (UINT64_C(1) << (capability))
#define HUGEPAGE_MEGABYTES 2

/* The first word after `key`, on a line of /proc/self/FILE that starts with it; or else "0". */
static const char *own_fact(const char *root, const char *file, const char *key, char word[32])
{
    char *path = cli_format("%s/proc/self/%s", root, file), line[512];
    FILE *stream = fopen(path, "re");
    bool found = false;
    while (stream && !found && fgets(line, sizeof line, stream))
        found = !strncmp(line, key, strlen(key)) && sscanf(line + strlen(key), "%31s", word) == 1;
    if (stream)
        fclose(stream);
    free(path);
    return found ? word : "0";
}

static uint64_t own_limit(const char *root, const char *name)
{
    char word[32];
    const char *text = own_fact(root, "limits", name, word);
    return strcmp(text, "unlimited") == 0 ? UINT64_MAX : strtoull(text, NULL, 10);
}

/* Capabilities within a user namespace do not count, since they allow nothing that Bora needs. */
static uint64_t own_capabilities(const char *root)
{
    char word[32], map[64];
    bool confined = bora_sysfs_text(map, sizeof map, "%s/proc/self/uid_map", root) &&
                    !strstr(map, " 4294967295");
    uint64_t held = confined ? 0 : strtoull(own_fact(root, "status", "CapEff:", word), NULL, 16);
    return held & BIT(CAP_SYS_ADMIN) ? held | BIT(CAP_BPF) : held;
}

/* Returns how many bytes the NIC needs. */
static uint64_t examine_hugepages(struct cli_examination *examination, const struct bora_spec *port)
{
    const char *root = examination->root;
    struct bora_pci_device nic;
    bora_pci_read(root, port->target, &nic);
    cpu_set_t cpus = bora_cpus_of_node(root, nic.node);
    int node = CPU_COUNT(&cpus) ? nic.node : BORA_NO_NODE;
    struct bora_hugepages pages = bora_hugepages_read(root, node);
    uint64_t needed = bora_pci_hugepage_bytes(examination->options.worker_count, port->mtu);
    char where[32] = "", directory[64] = "kernel/mm";
    if (node != BORA_NO_NODE) {
        snprintf(where, sizeof where, " on node %d", node);
        snprintf(directory, sizeof directory, "devices/system/node/node%d", node);
    }
    cli_add_verdict(examination, "hugepages", pages.free < needed ? CLI_BROKEN : CLI_OK,
                    "%s needs %llu MB%s, and %llu are free", port->name, bora_megabytes(needed),
                    where, bora_megabytes(pages.free));
    if (pages.free >= needed)
        return needed;
    CLI_AUTO char *file = cli_format("/sys/%s/hugepages/hugepages-2048kB/nr_hugepages", directory);
    long long more = (long long)(bora_megabytes(needed - pages.free) + 1) / HUGEPAGE_MEGABYTES;
    cli_suggest_fix(examination, "echo %lld > %s", bora_sysfs_number(0, "%s%s", root, file) + more,
                    file);
    return needed;
}

static void examine_memlock(struct cli_examination *examination, uint64_t needed)
{
    uint64_t limit = own_capabilities(examination->root) & BIT(CAP_IPC_LOCK)
                         ? UINT64_MAX
                         : own_limit(examination->root, "Max locked memory");
    if (!needed && !examination->options.lock_memory) {
        cli_add_verdict(examination, "memlock", CLI_UNNEEDED,
                        "there is no pci: port, or lock_memory");
        return;
    }
    if (limit == UINT64_MAX || (limit >= needed && !examination->options.lock_memory)) {
        cli_add_verdict(examination, "memlock", CLI_OK, "enough memory can be locked");
        return;
    }
    if (limit < needed)
        cli_add_verdict(examination, "memlock", CLI_BROKEN,
                        "VFIO must lock %llu MB, and may lock %llu KB", bora_megabytes(needed),
                        (unsigned long long)limit >> 10);
    else
        cli_add_verdict(examination, "memlock", CLI_BROKEN,
                        "under lock_memory, allocations fail past %llu KB",
                        (unsigned long long)limit >> 10);
    cli_suggest_fix(examination, "ulimit -l unlimited; to allow that, set memlock in "
                                 "/etc/security/limits.conf, or LimitMEMLOCK=infinity in the unit");
}

static uint64_t capabilities_for(const char *root, const struct bora_spec *port)
{
    struct bora_pci_device nic;
    if (port->kind == BORA_SPEC_XDP || cli_is_vdev(port, "net_af_xdp"))
        return BIT(CAP_NET_RAW) | BIT(CAP_NET_ADMIN) | BIT(CAP_BPF) | BIT(CAP_IPC_LOCK);
    if (cli_is_vdev(port, "net_af_packet") ||
        (cli_is_vdev(port, "net_pcap") && strstr(port->driver_args, "iface")))
        return BIT(CAP_NET_RAW);
    if (cli_is_vdev(port, "net_tap"))
        return BIT(CAP_NET_ADMIN);
    if (port->kind != BORA_SPEC_PCI || !bora_pci_read(root, port->target, &nic))
        return 0;
    if (bora_pci_keeps_driver(&nic))
        return BIT(CAP_NET_RAW);
    return nic.unsafe_group ? BIT(CAP_SYS_RAWIO) | BIT(CAP_SYS_ADMIN) : 0;
}

static void examine_capabilities(struct cli_examination *examination)
{
    static const char *const names[] = {
        [CAP_NET_ADMIN] = "cap_net_admin", [CAP_NET_RAW] = "cap_net_raw",
        [CAP_IPC_LOCK] = "cap_ipc_lock",   [CAP_SYS_RAWIO] = "cap_sys_rawio",
        [CAP_SYS_ADMIN] = "cap_sys_admin", [CAP_BPF] = "cap_bpf"};
    uint64_t needed = 0;
    for (unsigned i = 0; i < examination->port_count; i++)
        needed |= capabilities_for(examination->root, &examination->ports[i]);
    uint64_t missing = needed & ~own_capabilities(examination->root);
    char list[128], *end = list;
    for (unsigned i = 0; i < BORA_LENGTH(names); i++)
        if (names[i] && (missing ? missing : needed) & BIT(i))
            end = stpcpy(stpcpy(end, end == list ? "" : ","), names[i]);
    if (!needed) {
        cli_add_verdict(examination, "capabilities", CLI_UNNEEDED, "any user can open this port");
    } else if (!missing) {
        cli_add_verdict(examination, "capabilities", CLI_OK, "this user has %s", list);
    } else {
        cli_add_verdict(examination, "capabilities", CLI_BROKEN, "this user lacks %s", list);
        cli_suggest_fix(examination, "run as root, or grant them with AmbientCapabilities= in the "
                                     "program's unit; udp: needs none");
    }
}

static void examine_priorities(struct cli_examination *examination)
{
    const bora_engine_options *options = &examination->options;
    uint64_t highest = bora_max(options->control_priority, options->dispatcher_priority);
    bool hogs = false;
    for (unsigned i = 0; i < BORA_MAX_WORKERS; i++) {
        highest = bora_max(highest, options->workers[i].priority);
        hogs |= options->workers[i].priority && options->workers[i].mode == BORA_WORKER_PINNED;
    }
    if (!highest)
        return;
    const char *root = examination->root;
    if (highest > own_limit(root, "Max realtime priority") &&
        !(own_capabilities(root) & BIT(CAP_SYS_NICE))) {
        cli_add_verdict(examination, "priority", CLI_BROKEN,
                        "this user may not have SCHED_FIFO priority %u", (unsigned)highest);
        cli_suggest_fix(
            examination,
            "set rtprio to %u in /etc/security/limits.conf, or LimitRTPRIO= in the unit",
            (unsigned)highest);
    } else if (hogs && bora_sysfs_number(-1, "%s/proc/sys/kernel/sched_rt_runtime_us", root) >= 0) {
        cli_add_verdict(examination, "priority", CLI_DOUBTFUL,
                        "the kernel stops a spinning real-time worker for part of each second");
        cli_suggest_fix(examination, "sysctl kernel.sched_rt_runtime_us=-1");
    } else {
        cli_add_verdict(examination, "priority", CLI_OK,
                        "this user may have SCHED_FIFO priority %u", (unsigned)highest);
    }
}

static void examine_isolation(struct cli_examination *examination)
{
    const char *root = examination->root;
    cpu_set_t pinned = examination->pinned, cores = pinned, isolated = bora_cpus_isolated(root);
    for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        cpu_set_t core = CPU_ISSET(cpu, &pinned) ? bora_cpus_of_core(root, cpu) : pinned;
        CPU_OR(&cores, &cores, &core);
    }
    struct cli_cpu_list shared = cli_list_cpus(bora_cpus_without(pinned, isolated));
    struct cli_cpu_list siblings = cli_list_cpus(bora_cpus_without(cores, isolated));
    struct cli_cpu_list ticking =
        cli_list_cpus(bora_cpus_without(pinned, bora_cpus_tickless(root)));
    if (!CPU_COUNT(&pinned)) {
        cli_add_verdict(examination, "isolated cores", CLI_UNNEEDED,
                        "no worker has a CPU of its own; isolated are: %s",
                        CPU_COUNT(&isolated) ? cli_list_cpus(isolated).text : "none");
        return;
    }
    if (*shared.text) {
        cli_add_verdict(examination, "isolated cores", CLI_DOUBTFUL,
                        "other tasks can run on CPU %s, where a worker spins", shared.text);
    } else if (*siblings.text) {
        cli_add_verdict(examination, "isolated cores", CLI_DOUBTFUL,
                        "other tasks can run on CPU %s, which shares a worker's core",
                        siblings.text);
    } else if (*ticking.text) {
        cli_add_verdict(examination, "isolated cores", CLI_DOUBTFUL,
                        "the scheduler's tick interrupts CPU %s", ticking.text);
    } else {
        cli_add_verdict(examination, "isolated cores", CLI_OK, "CPU %s is isolated and tickless",
                        cli_list_cpus(pinned).text);
        return;
    }
    CPU_OR(&cores, &cores, &isolated);
    if (!bora_cpus_include(cores, bora_cpus_online(root)))
        cli_suggest_fix(examination, "boot with isolcpus=%1$s nohz_full=%1$s rcu_nocbs=%1$s",
                        cli_list_cpus(cores).text);
    else
        cli_suggest_fix(examination, "use fewer worker_cpus, so that a core is left for the rest");
}

static void examine_governors(struct cli_examination *examination)
{
    cpu_set_t cpus = examination->pinned, slow;
    if (!CPU_COUNT(&cpus))
        cpus = bora_cpus_online(examination->root);
    CPU_ZERO(&slow);
    char governor[32], slowing[32] = "";
    bool scaled = false;
    for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, &cpus) ||
            !bora_sysfs_text(governor, sizeof governor,
                             "%s/sys/devices/system/cpu/cpu%u/cpufreq/scaling_governor",
                             examination->root, cpu))
            continue;
        scaled = true;
        if (strcmp(governor, "performance") != 0) {
            CPU_SET(cpu, &slow);
            memcpy(slowing, governor, sizeof slowing);
        }
    }
    if (!scaled) {
        cli_add_verdict(examination, "governor", CLI_UNNEEDED,
                        "the kernel does not set the CPUs' speed");
    } else if (!CPU_COUNT(&slow)) {
        cli_add_verdict(examination, "governor", CLI_OK, "CPU %s runs at full speed",
                        cli_list_cpus(cpus).text);
    } else {
        cli_add_verdict(examination, "governor", CLI_DOUBTFUL, "'%s' can slow CPU %s down", slowing,
                        cli_list_cpus(slow).text);
        cli_suggest_fix(examination, "cpupower -c %s frequency-set -g performance",
                        cli_list_cpus(slow).text);
    }
}

void cli_examine_host(struct cli_examination *examination)
{
    uint64_t locked = 0;
    for (unsigned i = 0; i < examination->port_count; i++)
        if (examination->ports[i].kind == BORA_SPEC_PCI)
            locked += examine_hugepages(examination, &examination->ports[i]);
    if (!locked)
        cli_add_verdict(examination, "hugepages", CLI_UNNEEDED,
                        "only pci: ports use them; %llu MB are free",
                        bora_megabytes(bora_hugepages_read(examination->root, BORA_NO_NODE).free));
    examine_memlock(examination, locked);
    examine_capabilities(examination);
    examine_priorities(examination);
    examine_isolation(examination);
    examine_governors(examination);
}
