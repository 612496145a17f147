#include "pmd/shm/fd_passing.h"

#include <stdalign.h>
#include <string.h>
#include <sys/socket.h>

struct message {
    struct iovec part;
    struct msghdr header;
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void prepare(struct message *message, void *bytes, size_t size)
{
    *message = (struct message){.part = {bytes, size},
                                .header = {.msg_iov = &message->part,
                                           .msg_iovlen = 1,
                                           .msg_control = message->control,
                                           .msg_controllen = CMSG_LEN(sizeof(int))}};
}

ssize_t bora_send_with_fd(int fd, const void *bytes, size_t size, int passed_fd)
{
    struct message message;
    prepare(&message, (void *)bytes, size);
    struct cmsghdr rights = {
        .cmsg_len = CMSG_LEN(sizeof passed_fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(message.control, &rights, sizeof rights);
    memcpy(message.control + CMSG_LEN(0), &passed_fd, sizeof passed_fd);
    return sendmsg(fd, &message.header, MSG_DONTWAIT | MSG_NOSIGNAL);
}

ssize_t bora_receive_with_fd(int fd, void *bytes, size_t size, int *passed_fd)
{
    struct message message;
    prepare(&message, bytes, size);
    ssize_t received = recvmsg(fd, &message.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    const struct cmsghdr *rights = received > 0 ? CMSG_FIRSTHDR(&message.header) : NULL;
    *passed_fd = -1;
    if (rights && rights->cmsg_type == SCM_RIGHTS &&
        rights->cmsg_len == CMSG_LEN(sizeof *passed_fd))
        memcpy(passed_fd, CMSG_DATA(rights), sizeof *passed_fd);
    return received;
}
