#include "api/ros/core/discovery_info.h"

#include <bora/cdr/reader.h>
#include <bora/cdr/writer.h>
#include <stdlib.h>

#define MAX_NODE_NAME 256

void bora_ros_nodes_free(struct bora_ros_node *nodes)
{
    for (struct bora_ros_node *node; (node = nodes);) {
        nodes = node->next;
        free(node->name);
        free(node->namespace);
        free(node->readers.items);
        free(node->writers.items);
        free(node);
    }
}

static void put_gid(bora_cdr_writer *out, bora_guid guid, size_t gid_size)
{
    uint8_t gid[BORA_ROS_PADDED_GID_SIZE] = {0};
    memcpy(gid, guid.bytes, sizeof guid);
    bora_cdr_put(out, 1, gid, gid_size);
}

static void put_gids(bora_cdr_writer *out, const struct bora_ros_guids *guids, size_t gid_size)
{
    bora_cdr_put_uint(out, 4, (uint32_t)guids->count);
    for (size_t i = 0; i < guids->count; i++)
        put_gid(out, guids->items[i], gid_size);
}

static void put_nodes(bora_cdr_writer *out, bora_guid participant,
                      const struct bora_ros_node *nodes, size_t gid_size)
{
    uint32_t count = 0;
    for (const struct bora_ros_node *node = nodes; node; node = node->next)
        count++;
    put_gid(out, participant, gid_size);
    bora_cdr_put_uint(out, 4, count);
    for (const struct bora_ros_node *node = nodes; node; node = node->next) {
        bora_cdr_put_string(out, node->namespace, BORA_CDR_UNBOUNDED);
        bora_cdr_put_string(out, node->name, BORA_CDR_UNBOUNDED);
        put_gids(out, &node->readers, gid_size);
        put_gids(out, &node->writers, gid_size);
    }
}

size_t bora_ros_encode_nodes(bora_guid participant, const struct bora_ros_node *nodes,
                             size_t gid_size, void *payload)
{
    bora_cdr_writer out = bora_cdr_measuring(false, false);
    put_nodes(&out, participant, nodes, gid_size);
    size_t size = bora_cdr_measured(&out);
    if (payload) {
        out = bora_cdr_writing(false, payload, size);
        put_nodes(&out, participant, nodes, gid_size);
        bora_cdr_written(&out, BORA_CDR_FINAL);
    }
    return size;
}

static bool allocated(bora_cdr_reader *in, const void *memory)
{
    in->out_of_memory = !memory;
    return memory;
}

static bool get_gid(bora_cdr_reader *in, bora_guid *guid, size_t gid_size)
{
    return bora_cdr_get(in, 1, guid, sizeof *guid, 1) &&
           bora_cdr_skip(in, 1, gid_size - sizeof *guid);
}

static bool get_gids(bora_cdr_reader *in, struct bora_ros_guids *guids, size_t gid_size)
{
    uint32_t count = 0;
    BORA_TRY(bora_cdr_get_uint(in, 4, &count) && count <= (in->end - in->at) / gid_size);
    if (count == 0)
        return true;
    BORA_TRY(allocated(in, guids->items = calloc(count, sizeof *guids->items)));
    while (guids->count < count)
        BORA_TRY(get_gid(in, &guids->items[guids->count++], gid_size));
    return true;
}

static bool get_name(bora_cdr_reader *in, char **name)
{
    size_t size = bora_cdr_skip_string(in, MAX_NODE_NAME);
    return size && allocated(in, *name = strndup((const char *)bora_cdr_skipped(in, size), size));
}

static bool get_nodes(bora_cdr_reader *in, bora_guid participant, size_t gid_size,
                      struct bora_ros_node **link)
{
    bora_guid named;
    uint32_t count = 0;
    BORA_TRY(get_gid(in, &named, gid_size) && memcmp(&named, &participant, sizeof named) == 0);
    BORA_TRY(bora_cdr_get_uint(in, 4, &count));
    for (; count > 0; count--, link = &(*link)->next) {
        struct bora_ros_node *node = *link = calloc(1, sizeof *node);
        BORA_TRY(allocated(in, node) && get_name(in, &node->namespace) &&
                 get_name(in, &node->name));
        BORA_TRY(get_gids(in, &node->readers, gid_size) && get_gids(in, &node->writers, gid_size));
    }
    return true;
}

int bora_ros_decode_nodes(bora_guid participant, const void *payload, size_t size,
                          struct bora_ros_node **nodes)
{
    *nodes = NULL;
    bora_cdr_reader in;
    if (!bora_cdr_begin(&in, payload, size, BORA_CDR_FINAL, false) || in.xcdr2)
        return -EBADMSG;

    /* After the GUID comes either padding or the count of nodes. If that is zero in the short form,
     * the payload ends too soon to be the padded one. */
    bool padded =
        in.end >= BORA_ROS_PADDED_GID_SIZE + 4 && bora_cdr_load(in.body + 16, 8, false) == 0;
    if (get_nodes(&in, participant, padded ? BORA_ROS_PADDED_GID_SIZE : BORA_ROS_GID_SIZE, nodes))
        return 0;
    bora_ros_nodes_free(*nodes);
    *nodes = NULL;
    return in.out_of_memory ? -ENOMEM : -EBADMSG;
}
