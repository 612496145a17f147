#include "pmd/shm/fd_passing.h"

#include <stdalign.h>
#include <string.h>
#include <sys/socket.h>

struct parcel {
    struct iovec part;
    struct msghdr header;
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void prepare(struct parcel *parcel, void *bytes, size_t size)
{
    *parcel = (struct parcel){.part = {bytes, size},
                              .header = {.msg_iov = &parcel->part,
                                         .msg_iovlen = 1,
                                         .msg_control = parcel->control,
                                         .msg_controllen = CMSG_LEN(sizeof(int))}};
}

ssize_t bora_send_with_fd(int fd, const void *bytes, size_t size, int enclosed)
{
    struct parcel parcel;
    prepare(&parcel, (void *)bytes, size);
    struct cmsghdr rights = {
        .cmsg_len = CMSG_LEN(sizeof enclosed), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(parcel.control, &rights, sizeof rights);
    memcpy(parcel.control + CMSG_LEN(0), &enclosed, sizeof enclosed);
    return sendmsg(fd, &parcel.header, MSG_DONTWAIT | MSG_NOSIGNAL);
}

ssize_t bora_receive_with_fd(int fd, void *bytes, size_t size, int *enclosed)
{
    struct parcel parcel;
    prepare(&parcel, bytes, size);
    ssize_t received = recvmsg(fd, &parcel.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    const struct cmsghdr *rights = received > 0 ? CMSG_FIRSTHDR(&parcel.header) : NULL;
    *enclosed = -1;
    if (rights && rights->cmsg_type == SCM_RIGHTS && rights->cmsg_len == CMSG_LEN(sizeof *enclosed))
        memcpy(enclosed, CMSG_DATA(rights), sizeof *enclosed);
    return received;
}
