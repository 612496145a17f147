/* For qemu-user, which refuses the socket options that it has no table for, and garbles an
 * ip_mreqn. Interfaces are named in other ways instead. The rest of those options are ignored, and
 * the tests that depend on them are left out. */
#include <errno.h>
#include <net/if.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved
int setsockopt(int fd, int level, int option, const void *value, socklen_t size)
{
    char name[IF_NAMESIZE];
    if (level == SOL_SOCKET && option == SO_BINDTOIFINDEX) {
        if (!if_indextoname(*(const unsigned *)value, name))
            return -1;
        return (int)syscall(SYS_setsockopt, fd, level, SO_BINDTODEVICE, name, strlen(name));
    }
    if (level == IPPROTO_IP && option == IP_ADD_MEMBERSHIP)
        size = sizeof(struct ip_mreq);
    bool set = syscall(SYS_setsockopt, fd, level, option, value, size) == 0;
    return set || errno == ENOPROTOOPT ? 0 : -1;
}
