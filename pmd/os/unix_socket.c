#include "pmd/os/unix_socket.h"

#include "pmd/os/error.h"
#include "pmd/os/fd.h"

#include <stdalign.h>
#include <stddef.h>
#include <string.h>

#define FLAGS (SOCK_NONBLOCK | SOCK_CLOEXEC)

struct bora_unix_address bora_unix_address(bool abstract, const char *format, ...)
{
    struct bora_unix_address address = {.name.sun_family = AF_UNIX};
    char *text = address.name.sun_path + abstract;
    BORA_FORMAT_INTO(text, sizeof address.name.sun_path - abstract, format);
    /* The 1 is the NUL before an abstract name, or after a path. */
    address.size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(text));
    return address;
}

int bora_unix_listen(int type, struct bora_unix_address address, int backlog)
{
    int fd = socket(AF_UNIX, type | FLAGS, 0);
    if (fd >= 0 && bind(fd, &address.any, address.size) == 0 && listen(fd, backlog) == 0)
        return fd;
    bora_fd_close(fd);
    return -errno;
}

int bora_unix_connect(int type, struct bora_unix_address address)
{
    int fd = socket(AF_UNIX, type | FLAGS, 0);
    if (fd >= 0 && connect(fd, &address.any, address.size) == 0)
        return fd;
    bora_fd_close(fd);
    return -errno;
}

int bora_unix_accept(int listener)
{
    int fd = accept4(listener, NULL, NULL, FLAGS);
    return fd < 0 ? -errno : fd;
}

struct ucred bora_unix_peer(int fd)
{
    struct ucred peer = {.uid = (uid_t)-1, .gid = (gid_t)-1};
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer;
}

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
    if (passed_fd < 0)
        message.header.msg_controllen = 0;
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
