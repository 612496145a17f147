#include "tests/interop/shapes/shapes.h"

#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: bora-shapes -P|-S -t TOPIC [OPTION]...      Times are in milliseconds.\n"
    "  -P, -S                     publish, subscribe\n"
    "  -d DOMAIN                  default 0\n"
    "  -b, -r                     best effort, reliable (the default)\n"
    "  -k DEPTH                   0 keeps all; default 1\n"
    "  -D v|l|t|p                 volatile, transient local, transient, persistent\n"
    "  -x 1|2                     XCDR1 (the default), XCDR2\n"
    "  -s STRENGTH                exclusive ownership; -1 is shared\n"
    "  -f TIME                    deadline\n"
    "  -p PARTITION\n"
    "  -c COLOR                   to write (default BLUE), or the only one to read\n"
    "  -v e|d                     log errors, or more, to bora-shapes.log\n"
    "  --coherent, --ordered      presentation\n"
    "  --access-scope i|t|g       instance, topic, group\n"
    "  --num-iterations N         rounds to run; default no end\n"
    "  --num-topics N\n"
    "  --datafrag-size BYTES      the largest fragment; 0 suits the path\n"
    "  --periodic-announcement TIME   how often to announce\n"
    "Publisher:\n"
    "  -w                         print each sample\n"
    "  -z SIZE                    0 counts from 1; default 20\n"
    "  --size-modulo N            count up to N, and again\n"
    "  --write-period TIME        default 33\n"
    "  --lifespan TIME\n"
    "  --num-instances N\n"
    "  --final-instance-state u|d unregister or dispose at the end\n"
    "  --coherent-sample-count N  rounds in each set\n"
    "  --additional-payload-size BYTES\n"
    "Subscriber:\n"
    "  -R                         read instead of taking\n"
    "  --take-read                fetch all instances in one call\n"
    "  --read-period TIME         default 100\n"
    "  --time-filter TIME\n"
    "  --cft EXPRESSION           content filter\n";

// clang-format off
#define NUMBERS(X) \
    X(size_modulo, "size-modulo", 1, INT32_MAX) \
    X(write_period, "write-period", 0, INT32_MAX) \
    X(read_period, "read-period", 0, INT32_MAX) \
    X(time_filter, "time-filter", 0, INT32_MAX) \
    X(lifespan, "lifespan", 0, INT32_MAX) \
    X(iterations, "num-iterations", 1, INT32_MAX) \
    X(instances, "num-instances", 1, INT32_MAX) \
    X(topics, "num-topics", 1, MAX_TOPICS) \
    X(rounds_per_set, "coherent-sample-count", 2, INT32_MAX) \
    X(padding, "additional-payload-size", 0, BORA_MAX_PAYLOAD_SIZE) \
    X(fragment_size, "datafrag-size", 0, 65535) \
    X(announcement_period, "periodic-announcement", 0, INT32_MAX)

#define CODE(field, name, least, most) SET_##field,
#define ENTRY(field, name, least, most) {name, required_argument, NULL, SET_##field},
#define CASE(field, name, least, most) \
    case SET_##field: options->field = number("--" name, least, most); break;

enum { FILTER = 256, TAKE_READ, FINAL_STATE, COHERENT, ORDERED, SCOPE, NUMBERS(CODE) };

static const struct option long_options[] = {
    {"help", no_argument, NULL, 'h'},
    {"cft", required_argument, NULL, FILTER},
    {"take-read", no_argument, NULL, TAKE_READ},
    {"final-instance-state", required_argument, NULL, FINAL_STATE},
    {"coherent", no_argument, NULL, COHERENT},
    {"ordered", no_argument, NULL, ORDERED},
    {"access-scope", required_argument, NULL, SCOPE},
    NUMBERS(ENTRY)
    {0}};
// clang-format on

static long number(const char *name, long least, long most)
{
    char *end;
    errno = 0;
    long value = strtol(optarg, &end, 10);
    if (errno || end == optarg || *end || value < least || value > most)
        errx(BAD_OPTIONS, "%s takes a whole number from %ld to %ld", name, least, most);
    return value;
}

/* The index of the argument among the letters. */
static unsigned letter(const char *name, const char *letters)
{
    const char *found = strlen(optarg) == 1 ? strchr(letters, *optarg) : NULL;
    if (!found)
        errx(BAD_OPTIONS, "%s takes one letter of '%s'", name, letters);
    return (unsigned)(found - letters);
}

static void apply(int code, struct options *options)
{
    bora_qos *qos = &options->qos, *group = &options->group.qos;
    // clang-format off
    switch (code) {
    case 'P': options->publisher = true; break;
    case 'S': options->subscriber = true; break;
    case 't': options->topic = optarg; break;
    case 'd': options->domain = number("-d", 0, BORA_MAX_DOMAIN); break;
    case 'b': qos->reliability = BORA_BEST_EFFORT; break;
    case 'r': qos->reliability = BORA_RELIABLE; break;
    case 'k': qos->depth = (uint32_t)number("-k", 0, INT32_MAX); break;
    case 'D': qos->durability = letter("-D", "vltp"); break;
    case 'x': qos->representation = BORA_XCDR1 + letter("-x", "12"); break;
    case 's': options->strength = number("-s", -1, INT32_MAX); break;
    case 'f': qos->deadline = BORA_MS(number("-f", 0, INT32_MAX)); break;
    case 'p': options->partitions[0] = optarg; break;
    case 'c': options->color = optarg; break;
    case 'z': options->size = number("-z", 0, INT32_MAX); break;
    case 'w': options->print_writes = true; break;
    case 'R': options->read = true; break;
    case 'v': options->verbose = letter("-v", "ed"); break;
    case FILTER: options->filter = optarg; break;
    case TAKE_READ: options->all_at_once = true; break;
    case FINAL_STATE: options->final_state = "ud"[letter("--final-instance-state", "ud")]; break;
    case COHERENT: group->coherent_access = true; break;
    case ORDERED: group->ordered_access = true; break;
    case SCOPE: group->access_scope = letter("--access-scope", "itg"); break;
    NUMBERS(CASE)
    case 'h': fputs(usage, stdout); exit(EXIT_SUCCESS);
    default: exit(BAD_OPTIONS); /* getopt has said why */
    }
    // clang-format on
}

void parse_options(int argc, char **argv, struct options *options)
{
    *options = (struct options){
        .qos = {.reliability = BORA_RELIABLE, .depth = 1, .representation = BORA_XCDR1},
        .strength = -1,
        .size = 20,
        .write_period = 33,
        .read_period = 100,
        .instances = 1,
        .topics = 1};
    const char *letters = "PSt:d:brk:D:x:s:f:p:c:z:wRv:h";
    for (int code; (code = getopt_long(argc, argv, letters, long_options, NULL)) != -1;)
        apply(code, options);

    bora_qos *qos = &options->qos, *group = &options->group.qos;
    bool presentation = group->coherent_access || group->ordered_access;
    if (optind < argc)
        errx(BAD_OPTIONS, "'%s' belongs to no option", argv[optind]);
    if (options->publisher == options->subscriber || !options->topic)
        errx(BAD_OPTIONS, "give -t, and one of -P and -S; see --help");
    if (options->subscriber && options->color && options->filter)
        errx(BAD_OPTIONS, "give only one of -c and --cft");
    if (options->publisher && options->rounds_per_set && !presentation)
        errx(BAD_OPTIONS, "--coherent-sample-count needs --coherent or --ordered");
    qos->history = qos->depth ? BORA_KEEP_LAST : BORA_KEEP_ALL;
    qos->ownership = options->strength < 0 ? BORA_SHARED : BORA_EXCLUSIVE;
    group->partitions = options->partitions;
    group->manual_enable = true;
    if (!presentation)
        group->access_scope = BORA_INSTANCE_SCOPE;
}
