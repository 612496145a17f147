/* The graph's nodes, topics and services as rows of text, with ROS's names. Any thread may call
 * these. A listing must be freed even if making it failed. */
#pragma once

#include "api/ros/core/graph.h"
#include "api/ros/core/names.h"

struct bora_ros_row {
    char *columns[3];
};

struct bora_ros_listing {
    struct bora_ros_row *rows;
    size_t count, capacity;
};

/* Each row is a node's name, namespace and enclave. */
int bora_ros_list_nodes(struct bora_ros_graph *graph, struct bora_ros_listing *listing);

/* Each row is a name and a type that some of the chosen endpoints have in that role. The rows are
 * sorted and distinct. */
int bora_ros_list_names(struct bora_ros_graph *graph, const struct bora_ros_graph_query *query,
                        enum bora_ros_role role, struct bora_ros_listing *listing);

/* How many rows, from this one on, have its name. */
size_t bora_ros_rows_of_name(const struct bora_ros_listing *listing, size_t row);

void bora_ros_listing_free(struct bora_ros_listing *listing);
