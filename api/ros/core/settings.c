#include "api/ros/core/settings.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "api/ros/core/error.h"

void bora_ros_settings_init(struct bora_ros_settings *settings, enum bora_ros_range range)
{
    memset(settings, 0, sizeof *settings);
    settings->range = range;
    settings->reaches_other_hosts = range == BORA_ROS_SUBNET;
    if (range == BORA_ROS_LOCALHOST) /* the stock middlewares then listen for no multicast */
        snprintf(settings->peers, sizeof settings->peers, "127.0.0.1");
    if (range == BORA_ROS_NOBODY) {
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        snprintf(settings->domain_tag, sizeof settings->domain_tag, "%d.%lld.%ld", getpid(),
                 (long long)now.tv_sec, now.tv_nsec);
    }
}

bool bora_ros_settings_equal(const struct bora_ros_settings *a, const struct bora_ros_settings *b)
{
    return a->range == b->range && strcmp(a->peers, b->peers) == 0 &&
           strcmp(a->domain_tag, b->domain_tag) == 0;
}

int bora_ros_settings_add_peer(struct bora_ros_settings *settings, const char *host)
{
    if (settings->range == BORA_ROS_NOBODY)
        return 0;
    struct addrinfo hints = {.ai_family = strchr(host, ':') ? AF_INET6 : AF_INET}, *found;
    char address[NI_MAXHOST];
    int error = getaddrinfo(host, NULL, &hints, &found);
    if (error == 0) {
        error = getnameinfo(found->ai_addr, found->ai_addrlen, address, sizeof address, NULL, 0,
                            NI_NUMERICHOST);
        freeaddrinfo(found);
    }
    if (error)
        return bora_ros_fail(-ENOENT, "static peer %s: %s", host, gai_strerror(error));
    size_t used = strlen(settings->peers);
    if (used + 1 + strlen(address) >= sizeof settings->peers)
        return bora_ros_fail(-E2BIG, "there are too many static peers");
    stpcpy(stpcpy(settings->peers + used, used ? "," : ""), address);
    settings->reaches_other_hosts = true;
    return 0;
}

static void add(const char ***end, const char *key, const char *value)
{
    *(*end)++ = key;
    *(*end)++ = value;
}

void bora_ros_settings_list(const struct bora_ros_settings *settings,
                            const char *list[BORA_ROS_SETTINGS_LENGTH])
{
    add(&list, "port",
        settings->reaches_other_hosts        ? "shm+udp:auto+udp:lo"
        : settings->range == BORA_ROS_NOBODY ? "shm"
                                             : "shm+udp:lo");
    if (settings->range != BORA_ROS_SUBNET && settings->reaches_other_hosts)
        add(&list, "multicast", "none");
    if (*settings->peers) {
        add(&list, "peers", settings->peers);
        add(&list, "participant_indices", "120"); /* a robot may well run over 32 processes */
    }
    if (*settings->domain_tag)
        add(&list, "domain_tag", settings->domain_tag);
    *list = NULL;
}
