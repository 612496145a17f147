#include "pmd/xdp/filter.h"

#include "pmd/dpdk/xsk.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/if_link.h>
#include <net/ethernet.h>
#include <netinet/in.h>
#include <sys/mman.h>
#include <unistd.h>

#define PROGRAM "bora_filter"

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

int bora_xdp_filter_check_free(const struct bora_interface *interface, struct bora_error *error)
{
    for (unsigned tries = 0; tries < BORA_XSK_BUSY_TRIES; tries++) {
        struct bpf_xdp_query_opts attached = {.sz = sizeof attached};
        if (bpf_xdp_query((int)interface->index, 0, &attached) < 0)
            return bora_fail_errno(error, "cannot ask for the interface's XDP program");
        if (attached.attach_mode == XDP_ATTACHED_NONE)
            return 0;
        usleep(BORA_XSK_BUSY_WAIT_US);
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
    if (filter->link)
        return 0;
    if (interface->mtu > ETHERMTU && (errno == EINVAL || errno == ERANGE || errno == EOPNOTSUPP))
        return bora_fail(error, -EMSGSIZE, "cannot attach the XDP program: " BORA_XSK_MTU_ADVICE,
                         interface->mtu);
    return bora_fail_errno(error, "cannot attach the XDP program");
}

void bora_xdp_filter_steer(const struct bora_xdp_filter *filter, struct bora_address to, bool steer)
{
    struct bora_xdp_target target = {.ip = htonl(to.ip), .udp_port = htons(to.port)};
    if (steer)
        bpf_map_update_elem(filter->targets, &target, &(struct bora_xdp_fallbacks){0}, BPF_NOEXIST);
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
