#include "api/tools/idl/parse/idl.h"
#include "api/tools/idl/parse/msg.h"
#include "api/tools/idl/parse/omission.h"
#include "api/tools/idl/parse/ros.h"

struct request {
    const char *path;
    const char *text; /* NULL to read the file */
    size_t size;
    const struct bora_model_file **file;
};

static void load(struct bora_model *model, void *context)
{
    const struct request *request = context;
    model->sealed = request->text;
    struct bora_source source =
        request->text ? bora_source_from_text(model, request->path, request->text, request->size)
                      : bora_source_read(model, request->path, (struct bora_location){0});
    if (source.text && bora_source_ros_kind(request->path))
        bora_parse_msg(model, source);
    else if (source.text)
        bora_parse_idl(model, source);
    if (source.text && model->options.ros)
        bora_complete_action_idl(model, source.file);
    bora_model_define_entries(model);
    bora_collect_omissions(model);
    bora_model_finish(model);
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
