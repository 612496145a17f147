/* Whether DPDK can be given a PCI device, judged without touching it. */
#pragma once

#include "pmd/os/error.h"
#include "pmd/os/sysfs.h"

struct bora_pci_needs {
    uint64_t hugepage_bytes; /* on the device's node; 0 if the process has its memory already */
    uint64_t lockable_bytes; /* what this process may lock */
};

/* What a pci: port takes. `mtu` may be 0. It is defined beside the rings, in pmd/dpdk/pci.c. */
uint64_t bora_pci_hugepage_bytes(unsigned queue_count, uint32_t mtu);

/* Whether DPDK drives it through its kernel driver, and not through VFIO. */
bool bora_pci_keeps_driver(const struct bora_pci_device *device);

/* Reads the device. -ENODEV if it is not an Ethernet device. Otherwise a failure is -EPERM, and its
 * message lists all that is missing, each with its remedy. `root` is as in pmd/os/sysfs.h. */
int bora_pci_check(const char *root, const char *address, const struct bora_pci_needs *needs,
                   struct bora_pci_device *device, struct bora_error *error);

/* Whether another process has the device's IOMMU group open. This one must not have. */
bool bora_pci_is_taken(const struct bora_pci_device *device);

/* The limit on locked memory, which VFIO charges for all that a device can reach. */
uint64_t bora_lockable_bytes(void);

/* Rounded up, for messages. */
static inline unsigned long long bora_megabytes(uint64_t bytes)
{
    return (bytes + (1 << 20) - 1) >> 20;
}
