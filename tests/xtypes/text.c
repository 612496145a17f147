#include "tests/xtypes/text.h"

#include "api/types/xtypes/interpreter.h"
#include "api/types/xtypes/print.h"
#include "tests/support/check.h"

static struct bora_model *models[1024];
static size_t model_count;

const struct bora_model_type *type_in(const char *idl)
{
    CHECK(model_count < sizeof models / sizeof(void *));
    struct bora_model *model = models[model_count++] = bora_idl_create(NULL);
    CHECK(bora_idl_load_text(model, "text.idl", idl, strlen(idl), NULL) == 0, "%s: %s", idl,
          bora_model_error(model));
    return bora_idl_find(model, "T");
}

const bora_type *descriptor_in(const char *idl)
{
    const struct bora_model_type *type = type_in(idl);
    const bora_type *descriptor;
    CHECK(bora_interpret_type(models[model_count - 1], type, &descriptor) == 0);
    return descriptor;
}

const char *idl_of(const struct bora_model_type *type)
{
    static char text[4096];
    FILE *out = fmemopen(text, sizeof text, "w");
    CHECK(bora_print_idl(out, type) == 0 && fclose(out) == 0);
    return text;
}
