#include "pmd/dpdk/packet_socket.h"

#include "pmd/net/wire.h"
#include "pmd/os/fd.h"

#include <linux/filter.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <netinet/in.h>

#define IP_GROUP_PREFIX 0x01005e00

static bool attach_filter(int fd)
{
    /* The kernel has taken any VLAN tag out by now. */
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_H | BPF_ABS, BORA_ETH_TYPE),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ETH_P_ARP, 3, 0),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, 0xffffff00),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, IP_GROUP_PREFIX, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, UINT16_MAX),
        BPF_STMT(BPF_RET | BPF_K, 0),
    };
    struct sock_fprog program = {RTE_DIM(steps), steps};
    return setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof program) == 0;
}

int bora_packet_socket_open(unsigned interface, struct bora_error *error)
{
    struct sockaddr_ll address = {
        .sll_family = AF_PACKET, .sll_protocol = htons(ETH_P_ALL), .sll_ifindex = (int)interface};
    int fd = socket(AF_PACKET, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && attach_filter(fd) && bora_socket_set(fd, SOL_PACKET, PACKET_AUXDATA, 1) &&
        bora_socket_set(fd, SOL_PACKET, PACKET_IGNORE_OUTGOING, 1) &&
        bora_socket_enlarge(fd, SO_RCVBUFFORCE, SO_RCVBUF) &&
        bind(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return fd;
    bora_fd_close(fd);
    return bora_fail_errno(error, "sharing a NIC with the kernel needs root or CAP_NET_RAW");
}

bool bora_packet_socket_join(int fd, unsigned interface, const uint8_t mac[static 6], bool hear)
{
    struct packet_mreq request = {
        .mr_ifindex = (int)interface, .mr_type = PACKET_MR_MULTICAST, .mr_alen = ETH_ALEN};
    memcpy(request.mr_address, mac, ETH_ALEN);
    return setsockopt(fd, SOL_PACKET, hear ? PACKET_ADD_MEMBERSHIP : PACKET_DROP_MEMBERSHIP,
                      &request, sizeof request) == 0;
}

unsigned bora_packet_socket_missed(int fd)
{
    struct tpacket_stats statistics = {0};
    getsockopt(fd, SOL_PACKET, PACKET_STATISTICS, &statistics, &(socklen_t){sizeof statistics});
    return statistics.tp_drops;
}

static bool receive(int fd, struct rte_mbuf *mbuf)
{
    struct tpacket_auxdata facts = {0};
    alignas(struct cmsghdr) uint8_t control[CMSG_SPACE(sizeof facts)] = {0};
    struct iovec frame = {rte_pktmbuf_mtod(mbuf, void *), rte_pktmbuf_tailroom(mbuf)};
    struct msghdr message = {.msg_iov = &frame,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    ssize_t size = recvmsg(fd, &message, 0);
    if (size < 0)
        return false;
    mbuf->pkt_len = mbuf->data_len = (uint16_t)size;
    memcpy(&facts, control + CMSG_LEN(0), sizeof facts);
    if (facts.tp_status & TP_STATUS_VLAN_VALID) {
        mbuf->ol_flags = RTE_MBUF_F_RX_VLAN | RTE_MBUF_F_RX_VLAN_STRIPPED;
        mbuf->vlan_tci = facts.tp_vlan_tci;
    }
    return true;
}

unsigned bora_packet_socket_receive(int fd, struct rte_mempool *pool, struct rte_mbuf **mbufs,
                                    unsigned room)
{
    unsigned count = 0;
    for (; count < room && (mbufs[count] = bora_mbufs_take(pool)); count++) {
        if (!receive(fd, mbufs[count])) {
            bora_mbufs_give(pool, mbufs[count]);
            break;
        }
    }
    return count;
}
