/* The typed calls of a header. */
#include "api/idl/c/template.h"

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
    const char *wrapped; /* if it has another name */
};

#define MANY "$ *sample,\n    bora_sample_info *infos, size_t capacity"
#define LATEST "bora_duration max_age,\n    $ *sample, bora_sample_info *info"
#define BY_KEY "const $ *sample,\n    bora_instance *instance"

static const struct call calls[] = {
    {"write", "const $ *sample", "", "", true, false, NULL},
    {"write_at", "const $ *sample,\n    bora_timestamp timestamp", "", ", timestamp", true, false,
     NULL},
    {"write_many", "const $ *sample,\n    size_t count, bora_timestamp timestamp", "",
     ", count, timestamp", true, false, NULL},
    {"register", BY_KEY, "", ", instance", true, false, NULL},
    {"dispose", "const $ *sample", "", "", true, false, NULL},
    {"unregister", "const $ *sample", "", "", true, false, NULL},
    {"take", MANY, "", ", infos, capacity", false, true, NULL},
    {"read", MANY, "", ", infos, capacity", false, true, NULL},
    {"take_where", "const bora_selector *selector,\n    " MANY, "selector, ", ", infos, capacity",
     false, true, NULL},
    {"read_where", "const bora_selector *selector,\n    " MANY, "selector, ", ", infos, capacity",
     false, true, NULL},
    {"latest", LATEST, "max_age, ", ", info", false, true, NULL},
    {"latest_of", "bora_instance instance,\n    " LATEST, "instance, max_age, ", ", info", false,
     true, NULL},
    {"lookup", BY_KEY, "", ", instance", false, false, "reader_lookup"},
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

static const char checked_loans[] = "#define $_from_loan(loan, sample) \\\n"
                                    "    $_from_loan(loan, BORA_POINTER_TO($, sample))\n"
                                    "#define $_loan(writer, shape, draft) \\\n"
                                    "    $_loan(writer, BORA_CONST_POINTER_TO($, shape), draft)\n"
                                    "#endif";

static void write_function(struct bora_c *c, const struct bora_model_type *type,
                           const struct call *call)
{
    const char *role = call->of_writer ? "writer" : "reader";
    bora_c_template(
        c, type,
        bora_c_format(c,
                      "static inline int $_%s(bora_%s *%s, %s)\n{\n"
                      "return BORA_FOR_%s($_type, %s,\n    bora_%s(%s, %ssample%s));\n}\n",
                      call->name, role, role, call->parameters,
                      call->of_writer ? "WRITER" : "READER", role,
                      call->wrapped ? call->wrapped : call->name, role, call->before, call->after));
}

/* A pointer that comes last may be a compound literal, with commas of its own. */
static void write_macro(struct bora_c *c, const struct bora_model_type *type,
                        const struct call *call)
{
    bora_c_template(
        c, type,
        bora_c_format(
            c,
            "#define $_%s(endpoint, %s%s%s) \\\n    $_%s(endpoint, %sBORA_%sPOINTER_TO($, %s)%s)",
            call->name, call->before, *call->after ? "sample" : "...", call->after, call->name,
            call->before, call->fills ? "" : "CONST_", *call->after ? "sample" : "__VA_ARGS__",
            call->after));
}

void bora_c_write_calls(struct bora_c *c, const struct bora_model_type *type)
{
    bora_c_line(c, "/* %s */\n", type->wire_name);
    bora_c_template(c, type, for_any_type);
    if (!type->nested) {
        bora_c_template(c, type, for_topics);
        for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
            write_function(c, type, &calls[i]);
        bora_c_line(c, "#ifndef __cplusplus");
        for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
            write_macro(c, type, &calls[i]);
        bora_c_template(c, type, checked_loans);
    }
    bora_c_blank(c);
}
