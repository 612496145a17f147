#include "pmd/shm/rendezvous.h"

#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Of the handshake and the rings. It is part of the name, so other versions are never met. */
#define VERSION 1

#define GROUP_ENTRY_SIZE (1 << 20)

/* How the kernel reports an id that this user namespace has no number for. */
#define UNMAPPED_ID 65534

static bool find_group(const char *text, id_t *id)
{
    char *end;
    unsigned long number = strtoul(text, &end, 10);
    *id = (id_t)number;
    if (!*end)
        return number < UINT_MAX;
    struct group entry, *found = NULL;
    char *strings = malloc(GROUP_ENTRY_SIZE);
    if (strings && getgrnam_r(text, &entry, strings, GROUP_ENTRY_SIZE, &found) == 0 && found)
        *id = found->gr_gid;
    free(strings);
    return found;
}

static int choose_members(struct bora_rendezvous *rendezvous, const char *group,
                          struct bora_error *error)
{
    *rendezvous = (struct bora_rendezvous){.by_group = *group, .id = geteuid()};
    if (*group && !find_group(group, &rendezvous->id))
        return bora_fail(error, -ENOENT, "there is no group '%s'", group);
    return 0;
}

int bora_rendezvous_init_open(struct bora_rendezvous *rendezvous, const char *purpose,
                              const char *group, struct bora_error *error)
{
    int result = choose_members(rendezvous, group, error);
    rendezvous->open = true;
    snprintf(rendezvous->prefix, sizeof rendezvous->prefix, "bora/%d/%s", VERSION, purpose);
    return result;
}

int bora_rendezvous_init(struct bora_rendezvous *rendezvous, const char *group, const char *name,
                         struct bora_error *error)
{
    int result = choose_members(rendezvous, group, error);
    if (result < 0)
        return result;
    if (*group && rendezvous->id != getegid() && !group_member(rendezvous->id))
        return bora_fail(error, -EACCES, "this process is not in the group '%s'", group);
    /* Nothing is kept there, but a container with its own has chosen not to share memory. */
    struct stat directory = {0};
    stat("/dev/shm", &directory);
    snprintf(rendezvous->prefix, sizeof rendezvous->prefix, "bora/%d/%llx/%s%u%s%s", VERSION,
             (unsigned long long)directory.st_dev, *group ? "group" : "user", rendezvous->id,
             *name ? "/" : "", name);
    return 0;
}

static bool has_group(int fd, gid_t group)
{
    socklen_t size = 0;
    getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, NULL, &size);
    gid_t *groups = size ? malloc(size) : NULL;
    bool found = false;
    if (groups && getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, groups, &size) == 0)
        for (size_t i = 0; i < size / sizeof *groups; i++)
            found |= groups[i] == group;
    free(groups);
    return found;
}

static bool maps_every_id(const char *path)
{
    FILE *map = fopen(path, "re");
    unsigned count = 0;
    bool all = map && fscanf(map, "%*u %*u %u", &count) == 1 && count == UINT_MAX;
    if (map)
        fclose(map);
    return all;
}

static bool is_inside(const struct bora_rendezvous *rendezvous, int fd)
{
    struct ucred peer = bora_unix_peer(fd);
    if (rendezvous->admits_root && peer.uid == 0)
        return true;
    if (rendezvous->id == UNMAPPED_ID &&
        !maps_every_id(rendezvous->by_group ? "/proc/self/gid_map" : "/proc/self/uid_map"))
        return false;
    return rendezvous->by_group ? peer.gid == rendezvous->id || has_group(fd, rendezvous->id)
                                : peer.uid == rendezvous->id;
}

bool bora_rendezvous_trusts(const struct bora_rendezvous *rendezvous, int fd)
{
    return is_inside(&(struct bora_rendezvous){.admits_root = true, .id = geteuid()}, fd) ||
           is_inside(rendezvous, fd);
}

bool bora_socket_peer_is_own_user(int fd)
{
    return is_inside(&(struct bora_rendezvous){.id = geteuid()}, fd);
}

static struct bora_unix_address address_of(const struct bora_rendezvous *rendezvous,
                                           const char *name)
{
    return bora_unix_address(true, "%s/%.40s", rendezvous->prefix, name);
}

/* Passes on a new connection, or a failure to make one, and hangs up on an outsider. */
static int admit(const struct bora_rendezvous *rendezvous, int fd)
{
    if (fd < 0 || rendezvous->open || is_inside(rendezvous, fd))
        return fd;
    close(fd);
    return -ECONNREFUSED;
}

int bora_rendezvous_listen(const struct bora_rendezvous *rendezvous, const char *name)
{
    return bora_unix_listen(SOCK_STREAM, address_of(rendezvous, name), SOMAXCONN);
}

int bora_rendezvous_connect_with(const struct bora_rendezvous *rendezvous, const char *name,
                                 int *unused)
{
    struct bora_unix_address address = address_of(rendezvous, name);
    int fd = *unused =
        *unused >= 0 ? *unused : socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || connect(fd, &address.any, address.size) < 0)
        return -errno;
    *unused = -1;
    return admit(rendezvous, fd);
}

int bora_rendezvous_connect(const struct bora_rendezvous *rendezvous, const char *name)
{
    return admit(rendezvous, bora_unix_connect(SOCK_STREAM, address_of(rendezvous, name)));
}

int bora_rendezvous_accept(const struct bora_rendezvous *rendezvous, int listener)
{
    return admit(rendezvous, bora_unix_accept(listener));
}
