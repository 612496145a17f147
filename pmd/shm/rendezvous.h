/* Where processes find each other with no daemon and no file: abstract Unix sockets, which belong
 * to the network namespace and vanish with their owner. Such a name has no permissions, so both
 * ends ask the kernel who the other is. Nothing here blocks. Not for workers. */
#pragma once

#include "pmd/os/error.h"
#include "pmd/os/unix_socket.h"

/* Who may meet: the processes of one user, or of one group's members, that see one /dev/shm. */
struct bora_rendezvous {
    char prefix[80];
    bool by_group;
    bool admits_root; /* as well */
    bool open;        /* anybody may meet, and each end then decides whom it trusts */
    id_t id;
};

/* `group` is a name or a number, or empty for the user alone. Only those that give the same `name`
 * meet; it is usually empty. */
int bora_rendezvous_init(struct bora_rendezvous *rendezvous, const char *group, const char *name,
                         struct bora_error *error);

/* A rendezvous that is open to the whole network namespace. `purpose` keeps its names apart from
 * others'. */
int bora_rendezvous_init_open(struct bora_rendezvous *rendezvous, const char *purpose,
                              const char *group, struct bora_error *error);

/* Whether the other end is root, this user, or in the rendezvous's group. */
bool bora_rendezvous_trusts(const struct bora_rendezvous *rendezvous, int fd);

/* These return a non-blocking descriptor or a negative errno. */

/* -EADDRINUSE if somebody has the name. */
int bora_rendezvous_listen(const struct bora_rendezvous *rendezvous, const char *name);

/* -ECONNREFUSED if no process that may meet this one has the name. It succeeds even if that process
 * is stopped. */
int bora_rendezvous_connect(const struct bora_rendezvous *rendezvous, const char *name);

/* The same, for trying many names: making a socket costs more than a refusal. One that fails to
 * connect is left in `*unused` for the next call. That starts as -1, and the caller closes it. */
int bora_rendezvous_connect_with(const struct bora_rendezvous *rendezvous, const char *name,
                                 int *unused);

/* -EAGAIN if nobody is waiting; -ECONNREFUSED, having hung up, if the caller was an outsider. */
int bora_rendezvous_accept(const struct bora_rendezvous *rendezvous, int listener);

/* Whether the other end is this very user. */
bool bora_socket_peer_is_own_user(int fd);
