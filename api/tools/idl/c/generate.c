#include "api/tools/idl/c/generate.h"

#include "api/tools/idl/c/scope.h"

static const char *write_header(struct bora_generator *g)
{
    struct bora_code text = {g->model};
    bora_gen_start_file(g, &text);
    bora_c_open_header(g);
    for (const struct bora_declaration *d = bora_idl_declarations(g->model); d; d = d->next) {
        if (d->where.file == g->file)
            bora_c_write_declaration(g, d);
    }
    bora_gen_each_aggregate(g, bora_c_write_view_types);
    bora_gen_each_aggregate(g, bora_c_write_calls);
    bora_gen_each_aggregate(g, bora_c_write_accessors);
    bora_c_close_header(g);
    g->code = NULL;
    return text.bytes;
}

static const char *write_source(struct bora_generator *g)
{
    struct bora_code bodies = {g->model};
    g->code = &bodies;
    bora_gen_blank(g);
    bora_gen_write_tables(g);
    bora_gen_each_aggregate(g, bora_c_write_exports);
    bora_gen_write_functions(g);

    struct bora_code start = {g->model};
    bora_gen_start_file(g, &start);
    bora_gen_include_header(g);
    bora_gen_line(g, "#include <bora/cdr.h>\n");
    bora_gen_write_prototypes(g);
    g->code = NULL;
    return bora_gen_format(g, "%s%s", start.bytes, bodies.bytes);
}

struct request {
    const struct bora_model_file *file;
    struct bora_gen_output *output;
};

static void generate(struct bora_model *model, void *context)
{
    const struct request *request = context;
    struct bora_generator g = {.model = model, .file = request->file, .language = &bora_c_language};
    g.next_function = &g.functions;
    bora_gen_check_stems(&g);
    bora_c_check_stems(&g);
    bora_c_assign_names(&g);
    request->output->header = write_header(&g);
    request->output->source = write_source(&g);
}

int bora_c_generate(struct bora_model *model, const struct bora_model_file *file,
                    struct bora_gen_output *output)
{
    return bora_model_try(model, generate, &(struct request){file, output});
}
