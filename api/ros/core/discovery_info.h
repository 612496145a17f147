/* The payloads of `ros_discovery_info`, in which a participant lists its nodes and their endpoints.
 * A GUID is padded to 24 bytes there in Humble and is 16 from Iron on, under one type name. */
#pragma once

#include <bora/base.h>

#define BORA_ROS_DISCOVERY_TOPIC "ros_discovery_info"
#define BORA_ROS_DISCOVERY_TYPE "rmw_dds_common::msg::dds_::ParticipantEntitiesInfo_"
#define BORA_ROS_PADDED_GID_SIZE 24
#define BORA_ROS_GID_SIZE 16

struct bora_ros_guids {
    bora_guid *items;
    size_t count;
};

/* It owns all that it points to. Nodes form a list, oldest first. */
struct bora_ros_node {
    struct bora_ros_node *next;
    char *name, *namespace;
    struct bora_ros_guids readers, writers;
};

void bora_ros_nodes_free(struct bora_ros_node *nodes);

/* Returns the payload's size, and writes it unless `payload` is NULL. */
size_t bora_ros_encode_nodes(bora_guid participant, const struct bora_ros_node *nodes,
                             size_t gid_size, void *payload);

/* Reads either form from untrusted bytes. -EBADMSG, also if they speak for another participant, or
 * -ENOMEM. */
int bora_ros_decode_nodes(bora_guid participant, const void *payload, size_t size,
                          struct bora_ros_node **nodes);
