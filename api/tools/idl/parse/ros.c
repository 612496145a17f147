#include "api/tools/idl/parse/ros.h"

#include <string.h>

#include "api/tools/idl/parse/idl.h"

struct field {
    const char *name;
    struct bora_model_type *type;
};

static struct bora_model_type *require(struct bora_model *model, const char *name,
                                       const char *suffix, struct bora_location where)
{
    name = bora_model_format(model, "%s%s", name, suffix);
    const struct bora_model_type *type = bora_idl_find(model, name);
    if (!type)
        bora_model_fail(model, where,
                        "an action needs %s; name the directory that holds its package with -I",
                        name);
    return (struct bora_model_type *)type;
}

void bora_derive_action(struct bora_model *model, const char *action, struct bora_location where)
{
    struct field id = {"goal_id", require(model, "unique_identifier_msgs::msg::UUID", "", where)};
    struct field stamp = {"stamp", require(model, "builtin_interfaces::msg::Time", "", where)};
    const struct {
        const char *suffix;
        struct field fields[2];
    } derived[] = {
        {"SendGoal_Request", {id, {"goal", require(model, action, "_Goal", where)}}},
        {"SendGoal_Response",
         {{"accepted", bora_model_primitive(model, BORA_KIND_BOOL, true)}, stamp}},
        {"GetResult_Request", {id}},
        {"GetResult_Response",
         {{"status", bora_model_primitive(model, BORA_KIND_INT8, true)},
          {"result", require(model, action, "_Result", where)}}},
        {"FeedbackMessage", {id, {"feedback", require(model, action, "_Feedback", where)}}},
    };
    for (size_t i = 0; i < sizeof derived / sizeof *derived; i++) {
        const char *name = bora_model_format(model, "%s_%s", action, derived[i].suffix);
        struct bora_model_type *type =
            bora_model_new(model, BORA_KIND_STRUCT, bora_idl_scoped(model, "", name, where), where);
        for (uint32_t j = 0; j < 2 && derived[i].fields[j].name; j++) {
            struct bora_member *member = bora_model_add_member(model, type, where);
            member->name = derived[i].fields[j].name;
            member->type = derived[i].fields[j].type;
            member->id = j;
        }
        bora_idl_bind_type(model, type);
        bora_idl_name_for_ros(model, type);
        bora_idl_define(model, type);
    }
}

void bora_load_ros_idl(struct bora_model *model, const char *type, struct bora_location where)
{
    const char *name = strrchr(type, ':');
    size_t package = strcspn(type, ":");
    if (!name || strncmp(type + package, "::msg::", strlen("::msg::")) != 0 ||
        name + 1 != type + package + strlen("::msg::"))
        return;
    const char *file = bora_model_format(model, "%.*s/msg/%s.idl", (int)package, type, name + 1);
    const char *share =
        bora_model_format(model, "%s/../..", bora_source_directory(model, where.file->path));
    const char *path = bora_source_search(model, NULL, file);
    if (!path && !(path = bora_source_beside(model, share, file)))
        return;
    struct bora_matched_writer source = bora_source_read(model, path, where);
    bora_model_check_depth(model, where, ++bora_idl_of(model)->implied_includes, "includes");
    if (source.text)
        bora_parse_idl(model, source);
    bora_idl_of(model)->implied_includes--;
}

void bora_complete_action_idl(struct bora_model *model, struct bora_model_file *file)
{
    for (const struct bora_declaration *d = *bora_idl_of(model)->unfinished; d; d = d->next) {
        const char *suffix = strrchr(d->name, '_');
        if (d->where.file != file || d->kind != BORA_DECLARES_TYPE ||
            !strstr(d->name, "::action::") || !suffix || strcmp(suffix, "_Feedback") != 0)
            continue;
        const char *action = bora_model_copy(model, d->name, (size_t)(suffix - d->name));
        if (bora_idl_find(model, bora_model_format(model, "%s_FeedbackMessage", action)))
            continue;
        bora_load_ros_idl(model, "builtin_interfaces::msg::Time", d->where);
        bora_load_ros_idl(model, "unique_identifier_msgs::msg::UUID", d->where);
        bora_derive_action(model, action, d->where);
    }
}
