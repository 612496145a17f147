/* Reading a machine, and what is decided from it, on made-up trees in the test's directory. */
#include "api/dcps/settings/thread_placement.h"
#include "pmd/dpdk/pci_check.h"
#include "pmd/open.h"
#include "tests/support/check.h"
#include "tests/unit/pmd/sandbox.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <stdio.h>

#define ROOT "."
#define NIC "0000:81:00.0"
#define MEGABYTE (UINT64_C(1) << 20)

/* Two nodes of four cores. CPU n shares its core with n + 8. A stock NIC is on node 1. */
static void make_machine(void)
{
    sandbox_enter();
    sandbox_run(
        "put() { mkdir -p \"${2%%/*}\"; echo \"$1\" >\"$2\"; }; s=sys/devices/system;"
        "put 0-15 $s/cpu/online; put 0-1 $s/node/online;"
        "put 0-3,8-11 $s/node/node0/cpulist; put 4-7,12-15 $s/node/node1/cpulist;"
        "for n in $(seq 0 15); do"
        "  put $((n %% 8)),$((n %% 8 + 8)) $s/cpu/cpu$n/topology/thread_siblings_list; done;"
        "for f in nr free; do put 64 $s/node/node0/hugepages/hugepages-2048kB/${f}_hugepages;"
        "  put 2 $s/node/node1/hugepages/hugepages-2048kB/${f}_hugepages; done;"
        "put 1 sys/class/net/eth7/device/numa_node; mkdir -p dev/vfio; cd sys;"
        "put 0x010802 bus/pci/devices/0000:81:00.1/class; cd bus/pci/devices;"
        "ln -s ../../drivers/nvme 0000:81:00.1/driver; put 0x020000 " NIC "/class; cd " NIC ";"
        "echo 1 >numa_node; mkdir -p net/eth7; ln -s ../../drivers/igb driver");
}

TestSuite(machine, .init = make_machine, .fini = sandbox_leave);

Test(machine, pci_addresses_are_read_as_lspci_prints_them)
{
    static const char *const good[][2] = {{"0000:03:00.0", "0000:03:00.0"},
                                          {"3B:1f.7", "0000:3b:1f.7"},
                                          {"10000:e1:0.1", "10000:e1:00.1"}};
    static const char *const bad[] = {"",          "eth0",       "03:00",          "03:20.0",
                                      "03:00.8",   "100:00.0",   "03:00.0x",       " 03:00.0",
                                      "0:0:0:0.0", "../03:00.0", "123456789:0:0.0"};
    char address[BORA_PCI_ADDRESS_SIZE];
    for (size_t i = 0; i < BORA_LENGTH(good); i++)
        cr_expect(bora_pci_parse_address(good[i][0], address) && !strcmp(address, good[i][1]));
    for (size_t i = 0; i < BORA_LENGTH(bad); i++)
        cr_expect_not(bora_pci_parse_address(bad[i], address), "%s", bad[i]);
}

static struct bora_error error;

static int check_nic(const char *address, uint64_t lockable)
{
    struct bora_pci_device device;
    return bora_pci_check(ROOT, address, &(struct bora_pci_needs){20 * MEGABYTE, lockable}, &device,
                          &error);
}

Test(machine, a_refusal_lists_all_that_is_missing_until_nothing_is)
{
    cr_assert_eq(check_nic("0000:03:00.0", 0), -ENODEV);
    ASSERT_CONTAINS(error.text, "no such device. The Ethernet devices are: " NIC " (eth7)");
    cr_assert_eq(check_nic("0000:81:00.1", 0), -ENODEV);
    ASSERT_CONTAINS(error.text, "not an Ethernet device");
    cr_assert_eq(check_nic(NIC, 8 * MEGABYTE), -EPERM);
    cr_assert_str_eq(
        error.text,
        "it needs an IOMMU (enable it in the firmware, and boot with intel_iommu=on); vfio-pci in "
        "place of igb (driverctl set-override " NIC " vfio-pci, which removes eth7); 20 MB of "
        "hugepages on node 1, where 4 are free (raise vm.nr_hugepages); leave to lock 20 MB "
        "(ulimit -l unlimited)");

    sandbox_run(
        "cd sys; echo 10 >devices/system/node/node1/hugepages/hugepages-2048kB/free_hugepages;"
        "g=kernel/iommu_groups/12; mkdir -p $g/devices/" NIC " $g/devices/0000:81:00.1;"
        "cd bus/pci/devices/" NIC "; ln -s ../../../../$g iommu_group;"
        "ln -sf ../../drivers/vfio-pci driver");
    cr_assert_eq(check_nic(NIC, UINT64_MAX), -EPERM);
    cr_assert_str_eq(
        error.text, "it needs an IOMMU group of its own (unbind 0000:81:00.1 from nvme); access to "
                    "/dev/vfio/12 (give this user's group read and write)");

    sandbox_run("rm sys/bus/pci/devices/0000:81:00.1/driver; touch dev/vfio/12");
    cr_assert_eq(check_nic(NIC, 20 * MEGABYTE), 0, "%s", error.text);
}

Test(machine, a_port_is_on_the_node_of_its_first_nic)
{
    cr_expect_eq(bora_spec_numa_node(ROOT, "shm+udp:lo+pci:81:00.0,ip=192.0.2.1/24"), 1);
    cr_expect_eq(bora_spec_numa_node(ROOT, "xdp:eth7"), 1);
    cr_expect_eq(bora_spec_numa_node(ROOT, "shm+udp:lo"), BORA_NO_NODE);
    sandbox_run("echo 0 >sys/devices/system/node/online");
    cr_expect_eq(bora_spec_numa_node(ROOT, "udp:eth7"), BORA_NO_NODE);
}

static void expect_choices(struct bora_cpu_marks *marks, int node, const char *expected)
{
    cpu_set_t all = bora_cpus_online(ROOT);
    char chosen[100] = "";
    while (strlen(chosen) < strlen(expected))
        snprintf(chosen + strlen(chosen), sizeof chosen - strlen(chosen), "%d ",
                 bora_cpu_choose(marks, ROOT, &all, node));
    cr_expect_str_eq(chosen, expected);
}

Test(machine, whole_cores_come_first_then_isolated_ones_then_near_ones)
{
    struct bora_cpu_marks own = {0}, other = {0};
    expect_choices(&own, 0, "11 10 9 8 15 14 13 12 3 2 1 0 7 6 5 4 -1 ");
    bora_cpu_marks_clear(&own);

    sandbox_run("echo 3-5,12 >sys/devices/system/cpu/isolated");
    expect_choices(&own, 1, "12 ");
    expect_choices(&other, 1, "5 3 15 ");
    bora_cpu_marks_clear(&own);
    expect_choices(&other, 1, "12 ");
    bora_cpu_marks_clear(&other);
}

/* On the first two CPUs that this process really has, the first of which is alone on node 1. */
Test(machine, a_plan_leaves_a_cpu_over_and_warns_of_a_far_worker)
{
    cpu_set_t allowed, kept = {0};
    unsigned cpus[2] = {0};
    cr_assert(sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_COUNT(&allowed) >= 2);
    for (unsigned cpu = 0; CPU_COUNT(&kept) < 2; cpu++) {
        cpus[CPU_COUNT(&kept)] = cpu;
        if (CPU_ISSET(cpu, &allowed))
            CPU_SET(cpu, &kept);
    }
    cr_assert_eq(sched_setaffinity(0, sizeof kept, &kept), 0);
    sandbox_run("cd sys/devices/system; rm -r cpu/cpu*; echo %u >node/node1/cpulist", cpus[0]);

    bora_engine_options options = {.port = "udp:eth7",
                                   .workers = {{BORA_WORKER_PINNED, BORA_CPU_AUTO}}};
    struct bora_placement_request request = {&options, &options, ROOT};
    struct bora_runtime_config config = {.worker_count = 1};
    struct bora_placement_outcome first, second;
    MUST(bora_place_threads(&request, &config, &first));
    cr_assert(CPU_ISSET(cpus[0], &config.workers[0].cpus) && !*first.warning);
    cr_assert(CPU_COUNT(&config.control.cpus) == 1 && CPU_ISSET(cpus[1], &config.control.cpus));
    MUST(bora_place_threads(&request, &config, &second));
    ASSERT_CONTAINS(second.warning, "worker 0 spins far from its NIC");
    bora_cpu_marks_clear(&first.marks);
    bora_cpu_marks_clear(&second.marks);

    options.workers[1] = options.workers[0];
    config.worker_count = 2;
    cr_assert_eq(bora_place_threads(&request, &config, &first), -EBUSY);
    ASSERT_CONTAINS(bora_last_error(), "no CPU is left for worker 1");
}
