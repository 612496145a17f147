#include "api/tools/cli/topic/type_choice.h"

#include <stdio.h>

#include "api/dcps/entity.h"
#include "api/dcps/remote_type.h"
#include "api/tools/cli/base/output.h"
#include "api/tools/cli/base/stop.h"
#include "api/tools/idl/parse/load.h"
#include "api/types/model/build.h"
#include "api/types/xtypes/interpreter.h"

static bool is_topic_type(const struct bora_model_type *type)
{
    return type && bora_is_aggregate(bora_resolve(type));
}

static void ask_for_type(const struct cli_idl *idl, const char *lacking)
{
    CLI_AUTO char *names = NULL;
    size_t count = 0;
    for (const struct bora_declaration *d = bora_idl_declarations(idl->model); d; d = d->next)
        if (bora_declares_topic_type(d, idl->file))
            cli_append_choice(&names, count++, d->name);
    if (!names)
        cli_fail("%s declares no struct or union that a topic can have", idl->file->path);
    else if (lacking)
        cli_fail("%s has no type %s; give --type one of %s", idl->file->path, lacking, names);
    else
        cli_fail("%s has several types; give --type one of %s", idl->file->path, names);
}

/* ROS 2's users write a type as sensor_msgs/msg/Imu. */
static const struct bora_model_type *find_as_typed(const struct cli_idl *idl, const char *typed)
{
    char *name = cli_need(calloc(2 * strlen(typed) + 1, 1)), *end = name;
    for (const char *at = typed; *at; at++)
        end = *at == '/' ? mempcpy(end, "::", 2) : mempcpy(end, at, 1);
    const struct bora_model_type *type = bora_idl_find(idl->model, name + strspn(name, ":"));
    free(name);
    return is_topic_type(type) ? type : NULL;
}

int cli_idl_load(struct cli_idl *idl, const struct cli_arguments *arguments)
{
    static const struct cli_option options[] = {CLI_IDL_OPTIONS};
    const char *path = cli_value(arguments, "idl", 0), *name = cli_value(arguments, "type", 0);
    *idl = (struct cli_idl){0};
    for (size_t i = 0; !path && i < BORA_LENGTH(options); i++) {
        if (cli_flag(arguments, options[i].name))
            return cli_misuse("--%s needs --idl", options[i].name);
    }
    if (!path)
        return EXIT_SUCCESS;
    struct bora_idl_options settings = {.appendable = cli_flag(arguments, "appendable"),
                                        .wchar32 = cli_flag(arguments, "wchar32"),
                                        .ros = cli_flag(arguments, "ros")};
    settings.include_dirs = idl->include_dirs =
        cli_values(arguments, "include", &settings.include_dir_count);
    settings.macros = idl->macros = cli_values(arguments, "define", &settings.macro_count);
    idl->model = cli_need(bora_idl_create(&settings));
    if (bora_idl_load(idl->model, path, &idl->file) < 0)
        return cli_fail("%s", bora_model_error(idl->model));
    for (const struct bora_idl_warning *w = bora_idl_warnings(idl->model); w; w = w->next)
        fprintf(stderr, "%s\n", w->text);
    if (name && !(idl->named = find_as_typed(idl, name))) {
        ask_for_type(idl, name);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

void cli_idl_free(struct cli_idl *idl)
{
    bora_model_destroy(idl->model);
    free(idl->include_dirs);
    free(idl->macros);
}

static const struct bora_model_type *only_candidate(const struct cli_idl *idl)
{
    const struct bora_model_type *only = NULL;
    size_t count = 0;
    for (const struct bora_declaration *d = bora_idl_declarations(idl->model); d; d = d->next) {
        only = bora_declares_topic_type(d, idl->file) ? d->type : only;
        count += bora_declares_topic_type(d, idl->file);
    }
    return count == 1 ? only : NULL;
}

static bool interpret(struct cli_type *type, struct bora_model *model,
                      const struct bora_model_type *definition)
{
    const bora_type *descriptor;
    if (bora_interpret_type(model, definition, &descriptor) < 0)
        return false;
    type->model = bora_resolve(definition);
    type->descriptor = *descriptor;
    return true;
}

bool cli_type_from_idl(struct cli_type *type, const struct cli_idl *idl, const char *announced)
{
    const struct bora_model_type *chosen = idl->named;
    *type = (struct cli_type){0};
    const char *omitted = !chosen && announced ? bora_idl_why_omitted(idl->model, announced) : NULL;
    if (omitted)
        return !cli_fail("%s cannot be supported: %s", announced, omitted);
    if (!chosen && announced)
        chosen = bora_idl_find(idl->model, announced);
    if (!is_topic_type(chosen) && !(chosen = only_candidate(idl)))
        ask_for_type(idl, announced);
    else if (!interpret(type, idl->model, chosen))
        cli_fail("%s", bora_model_error(idl->model));
    return type->model != NULL;
}

void cli_type_by_name(struct cli_type *type, const struct bora_endpoint *endpoint)
{
    *type = (struct cli_type){.name = cli_need(strdup(endpoint->type_name))};
    type->descriptor =
        (bora_type){.name = type->name, .keyed = bora_entity_is_keyed(endpoint->guid.entity)};
}

int cli_type_learn(struct cli_type *type, const struct cli_domain *domain,
                   const struct bora_endpoint *endpoint)
{
    struct bora_remote_type remote;
    int result;
    do
        result = bora_fetch_remote_type(domain->participant, bora_public_guid(&endpoint->guid),
                                        CLI_POLL_PERIOD, &remote);
    while (result == -ETIMEDOUT && !cli_stopping());
    if (result < 0)
        return result;
    if (!interpret(type, remote.loaded.model, remote.loaded.type)) {
        result = BORA_FAIL(-ENOTSUP, "%s", bora_model_error(remote.loaded.model));
        bora_model_destroy(remote.loaded.model);
        return result;
    }
    if (remote.rules & BORA_NO_INT8 && remote.loaded.model->primitives[BORA_KIND_CHAR][0])
        cli_note("Cyclone DDS 0.10 describes int8 as char; if %s has any, give --idl", type->name);
    type->learnt = remote.loaded.model;
    type->descriptor.name = type->name; /* a minimal type object has none */
    return 0;
}

void cli_type_free(struct cli_type *type)
{
    bora_model_destroy(type->learnt);
    free(type->name);
}
