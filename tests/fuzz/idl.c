/* Any text, as IDL, as a message and as a service, either compiles or is refused with its place and
 * cause. */
#include <stdio.h>

#include "api/tools/idl/c/generate.h"
#include "api/tools/idl/cxx/generate.h"
#include "tests/fuzz/fuzzer.h"

static void compile(const char *path, const uint8_t *data, size_t size)
{
    struct bora_model *model = bora_idl_create(&(struct bora_idl_options){.appendable = size % 2});
    const struct bora_model_file *file;
    struct bora_gen_output output;
    if (bora_idl_load_text(model, path, (const char *)data, size, &file) < 0 ||
        bora_c_generate(model, file, &output) < 0 || bora_cxx_generate(model, file, &output) < 0) {
        char cause = 0;
        BORA_FUZZ_REQUIRE(sscanf(bora_model_error(model), "%*[^:]:%*u:%*u: %c", &cause) == 1);
    }
    bora_model_destroy(model);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    compile("fuzz.idl", data, size);
    compile("fuzz/msg/Fuzz.msg", data, size);
    compile("fuzz/srv/Fuzz.srv", data, size);
    return 0;
}
