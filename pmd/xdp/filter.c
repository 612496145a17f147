#include "pmd/xdp/filter.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/if_link.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PROGRAM "bora_filter"
#define BUSY_TRIES 20
#define BUSY_WAIT_US 25000

/* Compiled from filter.bpf.c. */
extern const unsigned char bora_xdp_object[];
extern const unsigned bora_xdp_object_size;

int bora_xdp_filter_load(struct bora_xdp_filter *filter, struct bora_error *error)
{
    if (!(filter->object = bpf_object__open_mem(bora_xdp_object, bora_xdp_object_size, NULL)) ||
        bpf_object__load(filter->object) < 0)
        return bora_fail_errno(error, "cannot load the XDP program");
    filter->targets = bpf_object__find_map_fd_by_name(filter->object, "targets");
    filter->sockets = bpf_object__find_map_fd_by_name(filter->object, "xsks_map");
    void *state = mmap(NULL, sizeof *filter->state, PROT_READ | PROT_WRITE, MAP_SHARED,
                       bpf_object__find_map_fd_by_name(filter->object, "state"), 0);
    if (state == MAP_FAILED)
        return bora_fail_errno(error, "cannot map the XDP program's state");
    filter->state = state;
    return 0;
}

int bora_xdp_filter_file(struct bora_error *error)
{
    int fd = memfd_create(PROGRAM, MFD_CLOEXEC);
    if (fd >= 0 && write(fd, bora_xdp_object, bora_xdp_object_size) == bora_xdp_object_size)
        return fd;
    int result = bora_fail_errno(error, "cannot hand the XDP program to DPDK");
    if (fd >= 0)
        close(fd);
    return result;
}

static bool is_filter(uint32_t id)
{
    struct bpf_prog_info info = {0};
    int fd = bpf_prog_get_fd_by_id(id);
    if (fd < 0)
        return false;
    bpf_obj_get_info_by_fd(fd, &info, &(uint32_t){sizeof info});
    close(fd);
    return !strcmp(info.name, PROGRAM);
}

/* The kernel refuses this for a program that has a link, as a running port's does. */
void bora_xdp_filter_remove_copy(const struct bora_interface *interface)
{
    bpf_xdp_detach((int)interface->index, 0, NULL);
}

/* A process that has just died keeps its link for a moment. One that died while opening the port
 * has left DPDK's copy. */
int bora_xdp_filter_make_way(const struct bora_interface *interface, struct bora_error *error)
{
    for (unsigned tries = 0; tries < BUSY_TRIES; tries++) {
        struct bpf_xdp_query_opts attached = {.sz = sizeof attached};
        if (bpf_xdp_query((int)interface->index, 0, &attached) < 0)
            return bora_fail_errno(error, "cannot ask for the interface's XDP program");
        if (attached.attach_mode == XDP_ATTACHED_NONE)
            return 0;
        if (is_filter(attached.prog_id))
            bora_xdp_filter_remove_copy(interface);
        usleep(BUSY_WAIT_US);
    }
    return bora_fail(error, -EBUSY,
                     "the interface has an XDP program already. If that is another Bora process's, "
                     "give it share=NAME and use via:NAME here; if it is left over, run 'ip link "
                     "set dev %s xdp off'",
                     interface->name);
}

int bora_xdp_filter_attach(struct bora_xdp_filter *filter, const struct bora_interface *interface,
                           const int *sockets, unsigned count, struct bora_error *error)
{
    for (uint32_t queue = 0; queue < count; queue++)
        if (bpf_map_update_elem(filter->sockets, &queue, &sockets[queue], BPF_ANY) < 0)
            return bora_fail_errno(error, "cannot steer queue %u", queue);
    filter->link = bpf_program__attach_xdp(
        bpf_object__find_program_by_name(filter->object, PROGRAM), (int)interface->index);
    return filter->link ? 0 : bora_fail_errno(error, "cannot attach the XDP program");
}

void bora_xdp_filter_steer(const struct bora_xdp_filter *filter, struct bora_address to, bool steer)
{
    struct bora_xdp_target target = {.ip = htonl(to.ip), .udp_port = htons(to.port)};
    if (steer)
        bpf_map_update_elem(filter->targets, &target, &(struct bora_xdp_detours){0}, BPF_NOEXIST);
    else
        bpf_map_delete_elem(filter->targets, &target);
}

void bora_xdp_filter_close(struct bora_xdp_filter *filter)
{
    if (filter->link)
        bpf_link__detach(filter->link); /* a forked child may hold it open */
    bpf_link__destroy(filter->link);
    if (filter->state)
        munmap(filter->state, sizeof *filter->state);
    bpf_object__close(filter->object);
}
