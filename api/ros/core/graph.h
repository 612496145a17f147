/* The ROS graph as one participant sees it: the domain's endpoints, from the built-in topics, and
 * the nodes that they belong to, from `ros_discovery_info`. It announces the participant's own
 * nodes there too. Any thread may call these. */
#pragma once

#include <bora/builtin.h>
#include <bora/waitset.h>

#include "api/ros/core/discovery_info.h"

struct bora_ros_graph;

/* `changed` is set whenever the graph may have changed. `gid_size` is that of the distribution.
 * The graph must be freed even if this fails. */
int bora_ros_graph_create(bora_participant *participant, bora_guard *changed, size_t gid_size,
                          struct bora_ros_graph **created);

/* Its endpoints stay until the participant is deleted. NULL is ignored. */
void bora_ros_graph_free(struct bora_ros_graph *graph);

/* The node belongs to the graph. Removing does not fail, but its announcement may. */
int bora_ros_graph_add_node(struct bora_ros_graph *graph, const char *name, const char *namespace,
                            struct bora_ros_node **added);
int bora_ros_graph_remove_node(struct bora_ros_graph *graph, struct bora_ros_node *node);

/* The same for a node's writer or reader. */
int bora_ros_graph_add_endpoint(struct bora_ros_graph *graph, struct bora_ros_node *node,
                                bora_guid guid, bool writer);
int bora_ros_graph_remove_endpoint(struct bora_ros_graph *graph, bora_guid guid, bool writer);

/* Visitors run with the graph locked, and what they are given lasts only that long. One that
 * returns other than 0 ends the visit, with that result. */

typedef int bora_ros_node_visitor(const struct bora_ros_node *node, const char *enclave,
                                  void *context);
int bora_ros_graph_nodes(struct bora_ros_graph *graph, bora_ros_node_visitor *visitor,
                         void *context);

struct bora_ros_graph_query {
    bool writers, readers;
    const char *topic;                 /* a DDS name; NULL for any */
    const char *node, *node_namespace; /* NULL for any; -ENOENT if there is no such node */
    bool find_owners;
};

struct bora_ros_graph_entry {
    const bora_EndpointData *data;
    /* With `find_owners`. NULL if no node has listed the endpoint yet, or none ever will. */
    const struct bora_ros_node *owner;
    bool of_ros; /* with `find_owners`: its participant is one of ROS's */
};

typedef int bora_ros_endpoint_visitor(const struct bora_ros_graph_entry *entry, void *context);
int bora_ros_graph_endpoints(struct bora_ros_graph *graph, const struct bora_ros_graph_query *query,
                             bora_ros_endpoint_visitor *visitor, void *context);
