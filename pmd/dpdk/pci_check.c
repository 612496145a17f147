#include "pmd/dpdk/pci_check.h"

#include "pmd/os/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define MOST_NAMED 8

__attribute__((format(printf, 2, 3))) static void add(struct bora_error *list, const char *format,
                                                      ...)
{
    struct bora_error item, before = *list;
    BORA_FORMAT_INTO(item.text, sizeof item.text, format);
    bora_fail(list, 0, "%s%s%s", before.text, *before.text ? "; " : "", item.text);
}

static int refuse_address(const char *root, const char *why, struct bora_error *error)
{
    struct bora_pci_device others[MOST_NAMED];
    struct bora_error list = {""};
    unsigned count = bora_pci_list_ethernet(root, others, MOST_NAMED);
    for (const struct bora_pci_device *other = others; other < others + count; other++)
        add(&list, "%s (%s)", other->address,
            *other->interface ? other->interface
            : *other->driver  ? other->driver
                              : "no driver");
    return bora_fail(error, -ENODEV, "%s. The Ethernet devices are: %s", why,
                     count ? list.text : "none");
}

static void group_path(char path[static PATH_MAX], const char *root,
                       const struct bora_pci_device *device)
{
    snprintf(path, PATH_MAX, "%s/dev/vfio/%s%d", root, device->unsafe_group ? "noiommu-" : "",
             device->iommu_group);
}

static void check_vfio(const char *root, const struct bora_pci_device *device,
                       struct bora_error *missing)
{
    char path[PATH_MAX];
    group_path(path, root, device);
    if (device->iommu_group < 0)
        add(missing, "an IOMMU (enable it in the firmware, and boot with intel_iommu=on)");
    if (*device->obstacle)
        add(missing, "an IOMMU group of its own (unbind %s from %s)", device->obstacle,
            device->obstacle_driver);
    if (strcmp(device->driver, "vfio-pci") != 0)
        add(missing, "vfio-pci in place of %s (driverctl set-override %s vfio-pci%s%s)",
            *device->driver ? device->driver : "no driver", device->address,
            *device->interface ? ", which removes " : "", device->interface);
    else if (faccessat(AT_FDCWD, path, R_OK | W_OK, AT_EACCESS) < 0)
        add(missing, "access to %s (give this user's group read and write)", path + strlen(root));
}

static void check_memory(const char *root, int node, const struct bora_pci_needs *needs,
                         struct bora_error *missing)
{
    /* Firmware may name a node to a kernel that keeps none. */
    if (!bora_hugepages_read(root, node).total && bora_node_of_cpu(root, 0) == BORA_NO_NODE)
        node = BORA_NO_NODE;
    struct bora_hugepages pages = bora_hugepages_read(root, node);
    char where[32] = "";
    if (node != BORA_NO_NODE)
        snprintf(where, sizeof where, " on node %d", node);
    if (pages.free < needs->hugepage_bytes)
        add(missing, "%llu MB of hugepages%s, where %llu are free (raise vm.nr_hugepages)",
            bora_megabytes(needs->hugepage_bytes), where, bora_megabytes(pages.free));
    if (needs->lockable_bytes < needs->hugepage_bytes)
        add(missing, "leave to lock %llu MB (ulimit -l unlimited)",
            bora_megabytes(needs->hugepage_bytes));
}

bool bora_pci_keeps_driver(const struct bora_pci_device *device)
{
    return !strcmp(device->driver, "mlx5_core") || !strcmp(device->driver, "mlx4_core");
}

int bora_pci_check(const char *root, const char *address, const struct bora_pci_needs *needs,
                   struct bora_pci_device *device, struct bora_error *error)
{
    if (!bora_pci_read(root, address, device))
        return refuse_address(root, "there is no such device", error);
    if (!device->ethernet)
        return refuse_address(root, "it is not an Ethernet device", error);
    struct bora_error missing = {""};
    if (!bora_pci_keeps_driver(device))
        check_vfio(root, device, &missing);
    check_memory(root, device->node, needs, &missing);
    return *missing.text ? bora_fail(error, -EPERM, "it needs %s", missing.text) : 0;
}

bool bora_pci_is_taken(const struct bora_pci_device *device)
{
    char path[PATH_MAX];
    group_path(path, "", device);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    bora_fd_close(fd);
    return fd < 0 && errno == EBUSY;
}

uint64_t bora_lockable_bytes(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    struct rlimit limit = {0};
    syscall(SYS_capget, &header, sets);
    getrlimit(RLIMIT_MEMLOCK, &limit);
    return sets[0].effective & CAP_TO_MASK(CAP_IPC_LOCK) ? UINT64_MAX : limit.rlim_cur;
}
