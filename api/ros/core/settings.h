/* ROS's choices of whom to discover, as Bora's `default_settings`. */
#pragma once

#include <bora/engine.h>

enum bora_ros_range {
    BORA_ROS_SUBNET,
    BORA_ROS_LOCALHOST,
    BORA_ROS_NOBODY, /* not even static peers */
};

struct bora_ros_settings {
    enum bora_ros_range range;
    bool reaches_other_hosts;
    char peers[2048];
    char domain_tag[BORA_MAX_DOMAIN_TAG];
};

void bora_ros_settings_init(struct bora_ros_settings *settings, enum bora_ros_range range);

bool bora_ros_settings_equal(const struct bora_ros_settings *a, const struct bora_ros_settings *b);

/* Adds an address or a host's name, which may take a DNS query. -ENOENT if it cannot be resolved,
 * or -E2BIG. */
int bora_ros_settings_add_peer(struct bora_ros_settings *settings, const char *host);

#define BORA_ROS_SETTINGS_LENGTH 11

/* The list refers to `settings`. */
void bora_ros_settings_list(const struct bora_ros_settings *settings,
                            const char *list[BORA_ROS_SETTINGS_LENGTH]);
