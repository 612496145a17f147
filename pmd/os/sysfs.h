/* What the kernel says of this machine's PCI devices, hugepages, CPUs and NUMA nodes.
 *
 * These only read files, and are not for workers. `root` is the directory that holds sys/: "" for
 * the machine itself, or a made-up tree in a test. */
#pragma once

#include <net/if.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

#define BORA_NO_NODE (-1)
#define BORA_PCI_ADDRESS_SIZE 17 /* "0000:03:00.0", with a domain of up to eight digits */

/* The first line of the file whose path is formatted, without its end. False, with `text` empty, if
 * it cannot be read. */
bool bora_sysfs_text(char *text, size_t capacity, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The number in such a file, decimal or after 0x; or else `fallback`. */
long long bora_sysfs_number(long long fallback, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

struct bora_pci_device {
    char address[BORA_PCI_ADDRESS_SIZE];
    uint16_t vendor_id;
    uint16_t device_id;
    bool ethernet;
    char driver[32];             /* the kernel's, such as "vfio-pci"; empty if it has none */
    char interface[IF_NAMESIZE]; /* that driver's first; empty if there is none */
    int node;                    /* or BORA_NO_NODE */
    int iommu_group;             /* -1 if no IOMMU covers it */
    bool unsafe_group;           /* made up by VFIO's no-IOMMU mode: /dev/vfio/noiommu-N */

    /* The first other device in its group whose driver makes VFIO refuse the group; or empty. */
    char obstacle[BORA_PCI_ADDRESS_SIZE];
    char obstacle_driver[32];
};

/* Writes an address as the kernel does. The domain may be left out, as lspci does. False if `text`
 * is not an address. */
bool bora_pci_parse_address(const char *text, char address[static BORA_PCI_ADDRESS_SIZE]);

/* False if there is no such device. */
bool bora_pci_read(const char *root, const char *address, struct bora_pci_device *device);

/* Fills up to `capacity` Ethernet devices in order of address, and returns how many it filled. */
unsigned bora_pci_list_ethernet(const char *root, struct bora_pci_device *devices,
                                unsigned capacity);

/* In bytes, over all page sizes. */
struct bora_hugepages {
    uint64_t total;
    uint64_t free;
};

/* On one node, or with BORA_NO_NODE on the whole machine. */
struct bora_hugepages bora_hugepages_read(const char *root, int node);

/* Each set is empty if the kernel does not say. */
cpu_set_t bora_cpus_online(const char *root);
cpu_set_t bora_cpus_isolated(const char *root); /* by isolcpus= */
cpu_set_t bora_cpus_tickless(const char *root); /* by nohz_full= */
cpu_set_t bora_cpus_of_node(const char *root, int node);

/* The hyperthreads of a CPU's core, itself included. */
cpu_set_t bora_cpus_of_core(const char *root, unsigned cpu);

/* BORA_NO_NODE if the kernel does not say. */
int bora_node_of_cpu(const char *root, unsigned cpu);

/* As the kernel prints a set, such as "0-3,6". */
void bora_cpus_print(char *text, size_t capacity, const cpu_set_t *cpus);
