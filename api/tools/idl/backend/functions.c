/* The list of static functions that a source needs. It has its own copy of those of included types,
 * so that they can be inlined. */
#include "api/tools/idl/backend/serialiser.h"

static void write_free(struct bora_generator *g, const struct bora_model_type *type)
{
    g->language->free(g, type);
}

static const struct job {
    const char *verb;
    const char *result;
    const char *before; /* the parameters before the sample */
    const char *sample; /* how its type starts, or NULL if there is none */
    bora_gen_type_writer *write;
} jobs[] = {
    [BORA_GEN_PUT] = {"put", "bool", "bora_cdr_writer *__restrict out, ", "const ", bora_gen_put},
    [BORA_GEN_SCAN] = {"scan", "bool", "bora_cdr_reader *__restrict in, uint32_t *at", NULL,
                       bora_gen_scan},
    [BORA_GEN_GET] = {"get", "bool", "bora_cdr_reader *__restrict in, ", "", bora_gen_get},
    [BORA_GEN_SWAP] = {"swap", "void", "", "", bora_gen_swap},
    [BORA_GEN_RESET] = {"reset", "bool", "bora_cdr_reader *in, ", "", bora_gen_reset},
    [BORA_GEN_FREE] = {"free", "void", "", "", write_free},
    [BORA_GEN_KEY] = {"key", "void", "bora_cdr_key *key, ", "const ", bora_gen_key},
    [BORA_GEN_HASH] = {"hash", "bool", "bora_cdr_key *key, bora_cdr_reader *in", NULL,
                       bora_gen_hash},
    [BORA_GEN_VALID] = {"is", "bool", "uint32_t value", NULL, bora_gen_valid},
    [BORA_GEN_PUT_KEY] = {"putkey", "bool", "bora_cdr_writer *out, ", "const ", bora_gen_put_key},
    [BORA_GEN_COPY_KEY] = {"copykey", "bool",
                           "bora_cdr_writer *out, bora_cdr_reader *in, bool flat", NULL,
                           bora_gen_copy_key},
    [BORA_GEN_GET_KEY] = {"getkey", "bool", "bora_cdr_reader *in, ", "", bora_gen_get_key},
};

const char *bora_gen_call(struct bora_generator *g, enum bora_gen_job job,
                          const struct bora_model_type *type)
{
    const char *key = bora_gen_format(g, "%d %s %u", job, type->name, type->variant);
    struct bora_gen_function **function =
        (struct bora_gen_function **)bora_table_slot(g->model, &g->written, key);
    if (!*function) {
        *function = bora_model_allocate(g->model, sizeof **function);
        **function = (struct bora_gen_function){
            job, type, g->language->function_name(g, type, jobs[job].verb), NULL};
        *g->next_function = *function;
        g->next_function = &(*function)->next;
    }
    return (*function)->name;
}

static const char *signature(struct bora_generator *g, const struct bora_gen_function *function)
{
    const struct job *job = &jobs[function->job];
    const char *sample = "";
    if (job->sample) {
        const char *name = *job->sample && g->language->read_only_name
                               ? g->language->read_only_name(g, function->type)
                               : g->language->type_name(g, function->type);
        sample = bora_gen_format(g, "%s%s *sample", job->sample, name);
    }
    return bora_gen_format(g, "static %s %s(%s%s)", job->result, function->name, job->before,
                           sample);
}

void bora_gen_write_functions(struct bora_generator *g)
{
    for (const struct bora_gen_function *f = g->functions; f; f = f->next) {
        g->locals = 0;
        bora_gen_line(g, "%s\n{", signature(g, f));
        jobs[f->job].write(g, f->type);
        bora_gen_line(g, f->next ? "}\n" : "}");
    }
}

void bora_gen_write_prototypes(struct bora_generator *g)
{
    for (const struct bora_gen_function *f = g->functions; f; f = f->next)
        bora_gen_line(g, "%s;", signature(g, f));
}
