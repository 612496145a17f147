#include "api/tools/cli/doctor/doctor.h"

#include "api/dcps/settings/settings.h"
#include "api/tools/cli/base/command.h"
#include "pmd/open.h"

#include <stdarg.h>
#include <sys/stat.h>

static const struct {
    const char *name;
    enum cli_style style;
} verdicts[] = {[CLI_UNNEEDED] = {"unneeded", CLI_FAINT},
                [CLI_OK] = {"ok", CLI_GOOD},
                [CLI_DOUBTFUL] = {"warning", CLI_WARNING},
                [CLI_BROKEN] = {"problem", CLI_BAD}};

static void set_text(struct cli_examination *examination, const char *key, const char *format,
                     va_list arguments)
{
    json_t *last =
        json_array_get(examination->findings, json_array_size(examination->findings) - 1);
    json_object_set_new(last, key, cli_json_format_list(format, arguments));
}

void cli_add_verdict(struct cli_examination *examination, const char *check,
                     enum cli_verdict verdict, const char *format, ...)
{
    json_array_append_new(examination->findings,
                          json_pack("{s:s,s:s}", "check", check, "status", verdicts[verdict].name));
    va_list arguments;
    va_start(arguments, format);
    set_text(examination, "finding", format, arguments);
    va_end(arguments);
}

void cli_suggest_fix(struct cli_examination *examination, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_text(examination, "remedy", format, arguments);
    va_end(arguments);
}

/* Where the workers would spin. This process's affinity says nothing of another root's CPUs. */
static void find_pinned(struct cli_examination *examination)
{
    const char *root = examination->root;
    struct bora_cpu_marks marks = {0};
    cpu_set_t online = bora_cpus_online(root);
    for (unsigned i = 0; i < BORA_MAX_WORKERS; i++) {
        const bora_worker_options *worker = &examination->options.workers[i];
        if (worker->mode == BORA_WORKER_PINNED && worker->cpu == BORA_CPU_AUTO)
            bora_cpu_choose(&marks, root, &online,
                            bora_spec_numa_node(root, examination->options.port));
        else if (worker->mode == BORA_WORKER_PINNED && worker->cpu < CPU_SETSIZE)
            bora_cpu_mark(&marks, root, worker->cpu);
    }
    examination->pinned = marks.cpus;
    bora_cpu_marks_clear(&marks);
}

/* False if the settings cannot be read, in which case nothing else can be checked. */
static bool examine_settings(struct cli_examination *examination, struct bora_settings *settings)
{
    bora_engine_options *options = &examination->options;
    int result = *examination->root ? 0 : bora_read_settings(options, settings);
    bool placed = !*examination->root && result == 0;
    bool readable = bora_apply_file_and_environment(options, &settings->sources) == 0;
    options->port = options->port ? options->port : BORA_DEFAULT_PORT;
    options->worker_count = options->worker_count ? options->worker_count : 1;
    if (result < 0 || !readable) {
        cli_add_verdict(examination, "settings", CLI_BROKEN, "%s", bora_last_error());
        cli_suggest_fix(examination,
                        "correct the BORA_* variable, or the file that BORA_CONFIG names");
    } else if (*settings->sources.warning) {
        cli_add_verdict(examination, "settings", CLI_DOUBTFUL, "%s", settings->sources.warning);
        cli_suggest_fix(examination, "rename the variable, or unset it");
    } else {
        cli_add_verdict(examination, "settings", CLI_OK, "the port is %s", options->port);
    }
    if (placed) {
        examination->pinned = settings->placement.marks.cpus;
        bora_cpu_marks_clear(&settings->placement.marks);
    } else {
        find_pinned(examination);
    }
    return readable;
}

/* A NIC can be examined before its address has been chosen. */
static void examine_spec(struct cli_examination *examination)
{
    struct bora_error error, unused;
    CLI_AUTO char *addressed = cli_format("%s,ip=192.0.2.1/24", examination->options.port);
    int count = bora_specs_parse(examination->options.port, examination->ports, &error);
    if (count < 0) {
        count = bora_specs_parse(addressed, examination->ports, &unused);
        cli_add_verdict(examination, "port", count < 0 ? CLI_BROKEN : CLI_DOUBTFUL, "%s",
                        error.text);
        cli_suggest_fix(examination, count < 0 ? "correct the spec; bora(7) lists the kinds of port"
                                               : "add ,ip=ADDRESS/PREFIX before the port is used");
    }
    examination->port_count = count < 0 ? 0 : (unsigned)count;
}

static void examine_machine(struct cli_examination *examination)
{
    examine_spec(examination);
    bool has_nic = false;
    for (unsigned i = 0; i < examination->port_count; i++) {
        cli_examine_port(examination, &examination->ports[i]);
        has_nic |= examination->ports[i].kind == BORA_SPEC_PCI;
    }
    if (!has_nic)
        cli_examine_nics(examination);
    cli_examine_host(examination);
}

/* Returns the exit status. */
static int report(const json_t *findings, bool json)
{
    size_t counts[BORA_LENGTH(verdicts)] = {0};
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        enum cli_verdict verdict = CLI_UNNEEDED;
        while (verdict < CLI_BROKEN &&
               strcmp(verdicts[verdict].name, cli_text_of(finding, "status")) != 0)
            verdict++;
        counts[verdict]++;
        if (json)
            continue;
        cli_print(verdicts[verdict].style, "%-9s", verdicts[verdict].name);
        cli_print(CLI_BOLD, "%-15s", cli_text_of(finding, "check"));
        cli_print(CLI_PLAIN, "%s\n", cli_text_of(finding, "finding"));
        if (*cli_text_of(finding, "remedy"))
            cli_print(CLI_PLAIN, "%24s%s\n", "remedy: ", cli_text_of(finding, "remedy"));
    }
    size_t problems = counts[CLI_BROKEN], warnings = counts[CLI_DOUBTFUL];
    if (json)
        cli_print_json(json_pack("{s:I,s:I,s:O}", "problems", (json_int_t)problems, "warnings",
                                 (json_int_t)warnings, "findings", findings));
    else
        printf("\n%zu problem%s, %zu warning%s\n", problems, cli_plural(problems), warnings,
               cli_plural(warnings));
    return problems ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run(const struct cli_arguments *arguments)
{
    const char *root = cli_value(arguments, "root", 0);
    CLI_AUTO char *sys = root ? cli_format("%s/sys", root) : NULL;
    if (sys && stat(sys, &(struct stat){0}) < 0)
        return cli_fail("cannot read %s: %m", sys);
    struct bora_settings settings;
    struct cli_examination examination = {
        .root = root ? root : "", .options.port = arguments->port, .findings = json_array()};
    if (examine_settings(&examination, &settings))
        examine_machine(&examination);
    int status = report(examination.findings, arguments->json);
    json_decref(examination.findings);
    return status;
}

const struct cli_command cli_doctor = {
    .name = "doctor",
    .summary = "check that this machine is ready for a port",
    .description =
        "Checks what a program would need here, with this port, these BORA_* settings and this "
        "user's privileges: hugepages, IOMMU groups, driver binding, the default route, locked "
        "memory, capabilities, isolated cores, the governor, NUMA placement and multicast. It "
        "gives a remedy for whatever is amiss. It changes nothing, and sends nothing.\n"
        "The exit status is 1 if there is a problem, and 0 if there are only warnings.",
    .lists = true,
    .options =
        (const struct cli_option[]){
            {"root", CLI_TEXT, "DIR",
             "read sys, proc and dev under this directory, as where a container has its host's"},
            {0},
        },
    .examples =
        (const struct cli_example[]){
            {"bora doctor", "Check the configured port, and list the NICs."},
            {"BORA_WORKER_CPUS=3 bora doctor --port pci:0000:03:00.0,ip=192.0.2.1/24",
             "Check a NIC, and the CPU that would poll it."},
            {0},
        },
    .run = run,
};
