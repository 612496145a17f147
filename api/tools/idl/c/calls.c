/* The typed calls of a header. */
#include "api/tools/idl/c/generator.h"

#include <string.h>

static const char for_any_type[] = "int $_init($ *sample);\n"
                                   "void $_free($ *sample);\n"
                                   "bool $_view_next(bora_elements *elements, $_view *view);";

/* A call that takes one pointer to the type, and only checks the endpoint's type before passing it
 * on. */
struct call {
    const char *name;
    const char *parameters; /* after the endpoint */
    const char *before;     /* the arguments on either side of the pointer */
    const char *after;
    bool of_writer;
    bool fills;
    const char *wrapped;      /* if it has another name */
    const char *before_types; /* those of `before`, if it has any */
};

#define MANY "struct $ *sample,\n    bora_sample_info *infos, size_t capacity"
#define LATEST "bora_duration max_age,\n    struct $ *sample, bora_sample_info *info"
#define BY_KEY "const struct $ *sample,\n    bora_instance *instance"

static const struct call calls[] = {
    {"write", "const $ *sample", "", "", true, false, NULL, NULL},
    {"write_at", "const struct $ *sample,\n    bora_timestamp timestamp", "", ", timestamp", true,
     false, NULL, NULL},
    {"write_many", "const struct $ *sample,\n    size_t count, bora_timestamp timestamp", "",
     ", count, timestamp", true, false, NULL, NULL},
    {"register", BY_KEY, "", ", instance", true, false, NULL, NULL},
    {"dispose", "const $ *sample", "", "", true, false, NULL, NULL},
    {"unregister", "const $ *sample", "", "", true, false, NULL, NULL},
    {"take", MANY, "", ", infos, capacity", false, true, NULL, NULL},
    {"read", MANY, "", ", infos, capacity", false, true, NULL, NULL},
    {"take_where", "const bora_selector *selector,\n    " MANY, "selector, ", ", infos, capacity",
     false, true, NULL, "const bora_selector *, "},
    {"read_where", "const bora_selector *selector,\n    " MANY, "selector, ", ", infos, capacity",
     false, true, NULL, "const bora_selector *, "},
    {"latest", LATEST, "max_age, ", ", info", false, true, NULL, "bora_duration, "},
    {"latest_of", "bora_instance instance,\n    " LATEST, "instance, max_age, ", ", info", false,
     true, NULL, "bora_instance, bora_duration, "},
    {"lookup", BY_KEY, "", ", instance", false, false, "reader_lookup", NULL},
};

static const char for_topics[] =
    "int $_view_open($_view *view, const void *payload, size_t size);\n"
    "extern const bora_type $_type;\n"
    "\n"
    "static inline int $_from_loan(const bora_loan *loan, $ *sample)\n"
    "{\n"
    "return bora_typed_from_loan(&$_type, loan, sample);\n"
    "}\n"
    "\n"
    "static inline int $_loan(bora_writer *writer, const $ *shape,\n"
    "    $_draft *draft)\n"
    "{\n"
    "void *payload = NULL;\n"
    "int result = bora_typed_loan(&$_type, writer, shape, &payload);\n"
    "return result < 0 ? result : $_view_open(&draft->view, payload, (size_t)result);\n"
    "}\n"
    "\n"
    "static inline int $_commit(bora_writer *writer, $_draft *draft,\n"
    "    bora_timestamp timestamp)\n"
    "{\n"
    "const bora_view *source = &draft->view.source;\n"
    "return bora_writer_commit(writer, (void *)source->payload, source->size, timestamp);\n"
    "}\n"
    "\n"
    "static inline int $_cancel(bora_writer *writer, $_draft *draft)\n"
    "{\n"
    "return bora_writer_cancel(writer, (void *)draft->view.source.payload);\n"
    "}\n";

/* <bora/typed.h> says how these check a call. */
static const char checks[] =
    "#ifndef __cplusplus\n"
    "BORA_DECLARE_POINTERS($);\n"
    "#define $_from_loan(...) \\\n"
    "    BORA_CHECKED($_from_loan, (const bora_loan *, BORA_POINTER_TO($)), __VA_ARGS__)\n"
    "#define $_loan(...) \\\n"
    "    BORA_CHECKED($_loan, (bora_writer *, BORA_CONST_POINTER_TO($), ...), __VA_ARGS__)";

static void write_function(struct bora_generator *g, const struct bora_model_type *type,
                           const struct call *call)
{
    const char *role = call->of_writer ? "writer" : "reader";
    bora_gen_template(g, type,
                      bora_gen_format(g,
                                      "static inline int $_%s(bora_%s *%s, %s)\n{\n"
                                      "if (bora_%s_type(%s) != &$_type) {\n"
                                      "return bora_typed_failure(&$_type, bora_%s_type(%s));\n}\n"
                                      "return bora_%s(%s, %ssample%s);\n}\n",
                                      call->name, role, role, call->parameters, role, role, role,
                                      role, call->wrapped ? call->wrapped : call->name, role,
                                      call->before, call->after));
}

static void write_macro(struct bora_generator *g, const struct bora_model_type *type,
                        const struct call *call)
{
    bora_gen_template(g, type,
                      bora_gen_format(g,
                                      "#define $_%s(...) \\\n    BORA_CHECKED($_%s, (bora_%s *, "
                                      "%sBORA_%sPOINTER_TO($), ...), __VA_ARGS__)",
                                      call->name, call->name, call->of_writer ? "writer" : "reader",
                                      call->before_types ? call->before_types : "",
                                      call->fills ? "" : "CONST_"));
}

void bora_c_name_calls(struct bora_generator *g, const struct bora_model_type *type)
{
    static const char *const of_any_type[] = {"init", "free", "view", "draft", "view_next"};
    static const char *const of_topics[] = {"type", "view_open", "from_loan",
                                            "loan", "commit",    "cancel"};
    for (size_t i = 0; i < sizeof of_any_type / sizeof *of_any_type; i++)
        bora_c_derive(g, type, of_any_type[i]);
    if (type->nested)
        return;
    for (size_t i = 0; i < sizeof of_topics / sizeof *of_topics; i++)
        bora_c_derive(g, type, of_topics[i]);
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        bora_c_derive(g, type, calls[i].name);
}

void bora_c_write_calls(struct bora_generator *g, const struct bora_model_type *type)
{
    bora_gen_line(g, "/* %s */\n", type->wire_name);
    bora_gen_template(g, type, for_any_type);
    if (!type->nested) {
        bora_gen_template(g, type, for_topics);
        for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
            write_function(g, type, &calls[i]);
        bora_gen_template(g, type, checks);
        for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
            write_macro(g, type, &calls[i]);
        bora_gen_line(g, "#endif");
    }
    bora_gen_blank(g);
}
