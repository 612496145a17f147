#include "api/tools/idl/parse/load.h"

#include "api/tools/idl/parse/idl.h"
#include "api/tools/idl/parse/msg.h"
#include "api/tools/idl/parse/omission.h"
#include "api/tools/idl/parse/ros.h"
#include "api/types/model/keys.h"

struct request {
    const char *path;
    const char *text; /* NULL to read the file */
    size_t size;
    const struct bora_model_file **file;
};

static void start(struct bora_model *model, void *options)
{
    struct bora_idl *idl = model->front_end = bora_model_allocate(model, sizeof *idl);
    if (options)
        idl->options = *(const struct bora_idl_options *)options;
    idl->next_declaration = idl->unfinished = &idl->declarations;
    idl->next_omission = &idl->omissions;
    idl->next_warning = &idl->warnings;
    idl->next_file = &idl->files;
}

struct bora_model *bora_idl_create(const struct bora_idl_options *options)
{
    struct bora_model *model = bora_model_create(BORA_MODEL_MAX_MEMORY);
    if (model && bora_model_try(model, start, (void *)options) == 0)
        return model;
    bora_model_destroy(model);
    return NULL;
}

/* Does what had to wait until every declaration was read. */
static void finish(struct bora_model *model)
{
    struct bora_idl *idl = bora_idl_of(model);
    /* A map's entry was only declared if the type of its values was not yet defined. */
    for (const struct bora_declaration *d = *idl->unfinished; d; d = d->next) {
        if (d->type->is_map_entry && !d->type->defined && d->type->members[1].type->defined)
            bora_idl_define(model, d->type);
    }
    bora_collect_omissions(model);
    for (const struct bora_declaration *d = *idl->unfinished; d; d = d->next) {
        if (!d->type->defined)
            bora_model_fail(model, d->where, "'%s' is declared but never defined", d->name);
    }
    for (const struct bora_declaration *d = *idl->unfinished; d; d = d->next) {
        if (d->kind == BORA_DECLARES_TYPE && d->type->keyed)
            bora_plan_key(model, d->type);
    }
    idl->unfinished = idl->next_declaration;
}

static void load(struct bora_model *model, void *context)
{
    const struct request *request = context;
    bora_idl_of(model)->text_only = request->text;
    struct bora_matched_writer source =
        request->text ? bora_source_from_text(model, request->path, request->text, request->size)
                      : bora_source_read(model, request->path, (struct bora_location){0});
    if (source.text && bora_source_ros_kind(request->path))
        bora_parse_msg(model, source);
    else if (source.text)
        bora_parse_idl(model, source);
    if (source.text && bora_idl_of(model)->options.ros)
        bora_complete_action_idl(model, source.file);
    finish(model);
    if (request->file)
        *request->file = source.file;
}

int bora_idl_load(struct bora_model *model, const char *path, const struct bora_model_file **file)
{
    return bora_model_try(model, load, &(struct request){path, NULL, 0, file});
}

int bora_idl_load_text(struct bora_model *model, const char *path, const char *text, size_t size,
                       const struct bora_model_file **file)
{
    return bora_model_try(model, load, &(struct request){path, size ? text : "", size, file});
}
