#include "api/ros/core/listing.h"

#include <stdlib.h>
#include <string.h>

#include "api/ros/core/error.h"

static int add_row(struct bora_ros_listing *listing, const char *first, const char *second,
                   const char *third)
{
    if (listing->count == listing->capacity) {
        size_t capacity = 2 * listing->capacity + 16;
        struct bora_ros_row *rows = reallocarray(listing->rows, capacity, sizeof *rows);
        if (!rows)
            return bora_ros_out_of_memory();
        listing->rows = rows;
        listing->capacity = capacity;
    }
    /* The first column's memory holds all three. */
    char **columns = listing->rows[listing->count].columns;
    if (!(columns[0] = malloc(strlen(first) + strlen(second) + strlen(third) + 3)))
        return bora_ros_out_of_memory();
    columns[1] = stpcpy(columns[0], first) + 1;
    columns[2] = stpcpy(columns[1], second) + 1;
    stpcpy(columns[2], third);
    listing->count++;
    return 0;
}

static int add_node(const struct bora_ros_node *node, const char *enclave, void *listing)
{
    return add_row(listing, node->name, node->namespace, enclave);
}

int bora_ros_list_nodes(struct bora_ros_graph *graph, struct bora_ros_listing *listing)
{
    *listing = (struct bora_ros_listing){0};
    return bora_ros_graph_nodes(graph, add_node, listing);
}

struct naming {
    struct bora_ros_listing *listing;
    enum bora_ros_role role;
};

static int add_name(const struct bora_ros_graph_entry *entry, void *context)
{
    const struct naming *naming = context;
    bora_ros_name name, type;
    if (!bora_ros_topic_of(naming->role, entry->data->topic_name, name))
        return 0;
    bora_ros_type_of(naming->role, entry->data->type_name, type);
    return add_row(naming->listing, name, type, "");
}

static int compare(const void *left, const void *right)
{
    const struct bora_ros_row *a = left, *b = right;
    int order = strcmp(a->columns[0], b->columns[0]);
    return order ? order : strcmp(a->columns[1], b->columns[1]);
}

int bora_ros_list_names(struct bora_ros_graph *graph, const struct bora_ros_graph_query *query,
                        enum bora_ros_role role, struct bora_ros_listing *listing)
{
    *listing = (struct bora_ros_listing){0};
    int result = bora_ros_graph_endpoints(graph, query, add_name, &(struct naming){listing, role});
    if (result < 0 || listing->count == 0)
        return result;
    struct bora_ros_row *rows = listing->rows;
    qsort(rows, listing->count, sizeof *rows, compare);
    size_t kept = 1;
    for (size_t i = 1; i < listing->count; i++)
        if (compare(&rows[i], &rows[kept - 1]) == 0)
            free(rows[i].columns[0]);
        else
            rows[kept++] = rows[i];
    listing->count = kept;
    return 0;
}

size_t bora_ros_rows_of_name(const struct bora_ros_listing *listing, size_t row)
{
    size_t end = row + 1;
    while (end < listing->count &&
           strcmp(listing->rows[end].columns[0], listing->rows[row].columns[0]) == 0)
        end++;
    return end - row;
}

void bora_ros_listing_free(struct bora_ros_listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        free(listing->rows[i].columns[0]);
    free(listing->rows);
}
