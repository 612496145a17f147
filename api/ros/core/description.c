#include "api/ros/core/description.h"

#include <stdlib.h>

#include "api/ros/core/error.h"

#define NO_LINK (-1)

struct table {
    bora_description *rows;
    int count;
    bool out_of_memory;
};

/* Returns the row's index. */
static int add_row(struct table *table, bora_description row, int link)
{
    bora_description *rows = reallocarray(table->rows, (size_t)table->count + 1, sizeof *rows);
    if (!rows) {
        table->out_of_memory = true;
        return NO_LINK;
    }
    row.link = link == NO_LINK ? 0 : link - table->count;
    rows[table->count] = row;
    table->rows = rows;
    return table->count++;
}

static int add_message(struct table *table, const bora_ros_members *members);

static int add_type_of(struct table *table, const bora_ros_member *member)
{
    enum bora_kind kind = bora_ros_kind_of(member).kind;
    bora_description row = {.kind = kind,
                            .flags = kind == BORA_KIND_WSTRING ? BORA_IS_WCHAR32 : 0,
                            .number = (int64_t)member->string_upper_bound_};
    int element = kind == BORA_KIND_STRUCT ? add_message(table, member->members_->data)
                                           : add_row(table, row, NO_LINK);
    if (!member->is_array_)
        return element;
    int64_t size = (int64_t)member->array_size_;
    if (bora_ros_is_sequence(member))
        return add_row(table, (bora_description){BORA_KIND_SEQUENCE, .number = size}, element);
    int array = add_row(table, (bora_description){BORA_KIND_ARRAY}, element);
    add_row(table, (bora_description){BORA_ROW_DIMENSION, .number = size}, NO_LINK);
    return array;
}

static int add_message(struct table *table, const bora_ros_members *members)
{
    int *types = calloc(members->member_count_, sizeof *types);
    if (!types) {
        table->out_of_memory = true;
        return NO_LINK;
    }
    for (uint32_t i = 0; i < members->member_count_; i++)
        types[i] = add_type_of(table, &members->members_[i]);
    int message = add_row(
        table, (bora_description){BORA_KIND_STRUCT, .text = members->message_name_}, NO_LINK);
    for (uint32_t i = 0; i < members->member_count_; i++) {
        bora_description row = {BORA_ROW_MEMBER, .number = i, .text = members->members_[i].name_};
        add_row(table, row, types[i]);
    }
    free(types);
    return message;
}

int bora_ros_describe(const bora_ros_members *members, bora_description **rows)
{
    struct table table = {0};
    int message = add_message(&table, members);
    add_row(&table, (bora_description){BORA_ROW_END}, NO_LINK);
    *rows = table.rows;
    return table.out_of_memory ? bora_ros_out_of_memory() : message;
}
