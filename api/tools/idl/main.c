/* bora-idl: compiles IDL and ROS 2 interface files to C or C++. */
#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/tools/idl/c/generate.h"
#include "api/tools/idl/cxx/generate.h"
#include "api/tools/idl/output.h"

#define EXIT_USAGE 2

static const char usage[] =
    "Usage: bora-idl [OPTION]... FILE...\n"
    "Compiles each OMG IDL file, or ROS 2 .msg, .srv or .action file, to a header and a source.\n"
    "\n"
    "  --language NAME  generate c (the default) or c++\n"
    "  -I DIR           look in DIR for included files and ROS 2 packages\n"
    "  -o DIR           write under DIR (default: the current directory)\n"
    "  -D NAME[=VALUE]  define a macro\n"
    "  --appendable     make structs and unions appendable unless annotated (default: final)\n"
    "  --wchar32        send wide characters in 4 bytes, as Fast DDS 2 does\n"
    "  --ros            take IDL as ROS 2's: --wchar32, and its type names on the wire\n"
    "  --depfile FILE   list the files read in FILE, for make or ninja\n"
    "  -h, --help       show this text\n"
    "  --version        show the version\n"
    "\n"
    "Options of Cyclone DDS's idlc:\n"
    "  -l NAME          the same as --language\n"
    "  -b DIR           the same as a first -I: outputs keep their paths below DIR\n"
    "  -x KIND          make types final, appendable or mutable unless annotated\n"
    "  -n true|false    whether structs and unions are nested unless annotated\n"
    "  -f FEATURE       case-sensitive or keylist, which are always on\n"
    "  -W WARNING, -t   change nothing\n"
    "\n"
    "Example: bora-idl -I idl -o build idl/robot/State.idl\n";

struct run {
    struct bora_idl_options options;
    bool cxx;
    const char *directory;
    const char *depfile;
    FILE *dependencies; /* the text of that file */
    struct bora_output *outputs;
};

static void *or_exit(void *memory)
{
    if (!memory)
        errx(EXIT_FAILURE, "out of memory");
    return memory;
}

static void put_make_word(FILE *stream, const char *word)
{
    for (; *word; word++) {
        if (*word == ' ' || *word == '#' || *word == ':' || *word == '$')
            fputc(*word == '$' ? '$' : '\\', stream);
        fputc(*word, stream);
    }
}

static void add_rule(struct run *run, const char *target, const struct bora_model *model)
{
    put_make_word(run->dependencies, target);
    fputc(':', run->dependencies);
    for (const struct bora_model_file *file = bora_idl_files(model); file; file = file->next) {
        fputc(' ', run->dependencies);
        put_make_word(run->dependencies, file->path);
    }
    fputc('\n', run->dependencies);
}

static char *output_path(const struct run *run, const struct bora_model_file *file,
                         const char *extension)
{
    char *path;
    if (asprintf(&path, "%s/%s.%s", run->directory, file->stem, extension) < 0)
        path = NULL;
    return or_exit(path);
}

/* Each file has a model of its own, so its output does not depend on what is compiled with it. */
static bool compile(struct run *run, const char *path)
{
    struct bora_model *model = or_exit(bora_idl_create(&run->options));
    const struct bora_model_file *file;
    struct bora_gen_output code;
    bool done = bora_idl_load(model, path, &file) == 0 &&
                (run->cxx ? bora_cxx_generate : bora_c_generate)(model, file, &code) == 0;
    if (done) {
        /* Those of an included file are given when it is compiled. */
        for (const struct bora_idl_warning *w = bora_idl_warnings(model); w; w = w->next) {
            if (w->file == file)
                fprintf(stderr, "%s\n", w->text);
        }
        char *source = output_path(run, file, run->cxx ? "cpp" : "c");
        char *header = output_path(run, file, run->cxx ? "hpp" : "h");
        done = bora_output_add(&run->outputs, source, code.source) &&
               bora_output_add(&run->outputs, header, code.header);
        add_rule(run, source, model);
        free(header);
        free(source);
    } else {
        fprintf(stderr, "%s\n", bora_model_error(model));
    }
    bora_model_destroy(model);
    return done;
}

static bool compile_all(struct run *run, char *const *paths)
{
    char *rules = NULL;
    size_t size;
    run->dependencies = or_exit(open_memstream(&rules, &size));
    bool done = true;
    for (; done && *paths; paths++)
        done = compile(run, *paths);
    fclose(run->dependencies);
    if (done && run->depfile)
        done = bora_output_add(&run->outputs, run->depfile, or_exit(rules));
    free(rules);
    return bora_output_finish(run->outputs, done);
}

/* The place of an option's argument in a list that ends with NULL. Exits if it is not there. */
static int choose(const char *option, const char *const *choices)
{
    for (int i = 0; choices[i]; i++) {
        if (strcmp(optarg, choices[i]) == 0)
            return i;
    }
    fprintf(stderr, "bora-idl: %s cannot be '%s'; it is one of:", option, optarg);
    while (*choices)
        fprintf(stderr, " %s", *choices++);
    fputc('\n', stderr);
    exit(EXIT_USAGE);
}

#define CHOOSE(option, ...) choose(option, (const char *const[]){__VA_ARGS__, NULL})

/* Returns the exit status. Both arrays have room for every argument. */
static int run_command(int argc, char **argv, const char **include_dirs, const char **macros)
{
    static const struct option long_options[] = {
        {"language", required_argument, NULL, 'l'}, {"appendable", no_argument, NULL, 'a'},
        {"wchar32", no_argument, NULL, 'w'},        {"ros", no_argument, NULL, 'r'},
        {"depfile", required_argument, NULL, 'd'},  {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},        {NULL, 0, NULL, 0},
    };
    struct run run = {.options = {.include_dirs = include_dirs, .macros = macros},
                      .directory = "."};
    for (int option;
         (option = getopt_long(argc, argv, "I:o:D:hl:b:x:n:f:W:t", long_options, NULL)) != -1;) {
        switch (option) {
        case 'I':
            include_dirs[run.options.include_dir_count++] = optarg;
            break;
        case 'b':
            memmove(include_dirs + 1, include_dirs,
                    run.options.include_dir_count++ * sizeof *include_dirs);
            include_dirs[0] = optarg;
            break;
        case 'l':
            run.cxx = CHOOSE("--language", "c", "c++", "cxx") > 0;
            break;
        case 'x':
            run.options.extensibility = CHOOSE("-x", "final", "appendable", "mutable");
            break;
        case 'n':
            run.options.nested = CHOOSE("-n", "false", "true");
            break;
        case 'f':
            CHOOSE("-f", "case-sensitive", "keylist");
            break;
        case 'W':
        case 't':
            break;
        case 'D':
            macros[run.options.macro_count++] = optarg;
            break;
        case 'o':
            run.directory = optarg;
            break;
        case 'd':
            run.depfile = optarg;
            break;
        case 'a':
            run.options.appendable = true;
            break;
        case 'w':
            run.options.wchar32 = true;
            break;
        case 'r':
            run.options.ros = true;
            break;
        case 'h':
        case 'v':
            fputs(option == 'h' ? usage : "bora-idl " BORA_VERSION "\n", stdout);
            return EXIT_SUCCESS;
        default:
            fputs(usage, stderr);
            return EXIT_USAGE;
        }
    }
    if (optind == argc || !*run.directory || (run.depfile && !*run.depfile)) {
        fputs(usage, stderr);
        return EXIT_USAGE;
    }
    return compile_all(&run, argv + optind) ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    const char **include_dirs = or_exit(calloc(argc, sizeof *include_dirs));
    const char **macros = or_exit(calloc(argc, sizeof *macros));
    int status = run_command(argc, argv, include_dirs, macros);
    free(macros);
    free(include_dirs);
    return status;
}
