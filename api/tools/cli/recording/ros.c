#include "api/tools/cli/recording/ros.h"

#include "api/tools/cli/base/output.h"
#include "engine/base/util.h"

#include <bora/ros.h>

#include <fnmatch.h>
#include <inttypes.h>
#include <yaml.h>

#define TYPE_INFIX "::dds_::"
#define LEAST_ENDLESS_SECONDS INT32_MAX /* each middleware has had its own value for infinity */
#define MAX_BRACKETS 16384              /* libyaml's time grows with the square of their depth */

/* Bags give a policy by number before Jazzy, and by name since. The names are in order of number.
 */
enum {
    ROS_KEEP_LAST = 1,
    ROS_KEEP_ALL
};
enum {
    ROS_RELIABLE = 1,
    ROS_BEST_EFFORT
};
enum {
    ROS_TRANSIENT_LOCAL = 1,
    ROS_VOLATILE
};
enum {
    ROS_AUTOMATIC = 1,
    ROS_MANUAL_BY_NODE,
    ROS_MANUAL_BY_TOPIC
};
static const char *const histories[] = {"keep_last", "keep_all", NULL};
static const char *const reliabilities[] = {"reliable", "best_effort", NULL};
static const char *const durabilities[] = {"transient_local", "volatile", NULL};
static const char *const livelinesses[] = {"automatic", "manual_by_node", "manual_by_topic", NULL};

char *cli_topic_to_ros(const char *name)
{
    char again[BORA_MAX_NAME + 1];
    bool is_ros = strncmp(name, "rt/", 3) == 0 && bora_ros_topic_name(name + 2, again) == 0;
    return cli_format("%s", is_ros ? name + 2 : name);
}

char *cli_topic_from_ros(const char *name)
{
    return cli_format("%s%s", *name == '/' ? "rt" : "", name);
}

bool cli_topic_matches(const char *pattern, const char *topic)
{
    const char *ros_name = *pattern == '/' && strncmp(topic, "rt/", 3) == 0 ? topic + 2 : topic;
    return strcmp(pattern, topic) == 0 || fnmatch(pattern, topic, 0) == 0 ||
           fnmatch(pattern, ros_name, 0) == 0;
}

char *cli_type_to_ros(const char *name)
{
    int package = (int)strcspn(name, ":");
    const char *kind = name + package + strspn(name + package, ":");
    const char *infix = kind + strcspn(kind, ":");
    if (strncmp(infix, TYPE_INFIX, strlen(TYPE_INFIX)) != 0 || name[strlen(name) - 1] != '_')
        return cli_format("%s", name);
    const char *last = infix + strlen(TYPE_INFIX);
    return cli_format("%.*s/%.*s/%.*s", package, name, (int)(infix - kind), kind,
                      (int)strlen(last) - 1, last);
}

/* The earliest bags leave out the "msg". */
char *cli_type_from_ros(const char *name)
{
    const char *first = strchr(name, '/'), *last = strrchr(name, '/');
    if (!first)
        return cli_format("%s", name);
    int kind = first == last ? (int)strlen("msg") : (int)(last - first - 1);
    return cli_format("%.*s::%.*s" TYPE_INFIX "%s_", (int)(first - name), name, kind,
                      first == last ? "msg" : first + 1, last + 1);
}

static void print_duration(FILE *out, const char *key, bora_duration duration)
{
    duration = duration > 0 ? duration : BORA_FOREVER;
    fprintf(out, "  %s:\n    sec: %" PRId64 "\n    nsec: %" PRId64 "\n", key,
            duration / BORA_SECOND, duration % BORA_SECOND);
}

/* By number, which every release reads. */
char *cli_qos_to_ros(const bora_qos *qos)
{
    char *text;
    size_t size;
    FILE *out = cli_need(open_memstream(&text, &size));
    bool keeps_all = qos->history == BORA_KEEP_ALL;
    fprintf(out, "- history: %d\n  depth: %" PRIu64 "\n  reliability: %d\n  durability: %d\n",
            keeps_all ? ROS_KEEP_ALL : ROS_KEEP_LAST, keeps_all ? 0 : bora_max(qos->depth, 1),
            qos->reliability == BORA_BEST_EFFORT ? ROS_BEST_EFFORT : ROS_RELIABLE,
            qos->durability ? ROS_TRANSIENT_LOCAL : ROS_VOLATILE);
    print_duration(out, "deadline", qos->deadline);
    print_duration(out, "lifespan", qos->lifespan);
    fprintf(out, "  liveliness: %d\n",
            qos->liveliness == BORA_MANUAL_BY_TOPIC ? ROS_MANUAL_BY_TOPIC : ROS_AUTOMATIC);
    print_duration(out, "liveliness_lease_duration", qos->liveliness_lease);
    fputs("  avoid_ros_namespace_conventions: false\n", out);
    fclose(out);
    return cli_need(text);
}

/* A node with its document. `node` is NULL for a member that is absent. */
struct value {
    yaml_document_t *document;
    const yaml_node_t *node;
};

static const char *text_of(const yaml_node_t *node)
{
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

static struct value member(struct value map, const char *key)
{
    if (map.node && map.node->type == YAML_MAPPING_NODE) {
        for (const yaml_node_pair_t *pair = map.node->data.mapping.pairs.start;
             pair < map.node->data.mapping.pairs.top; pair++)
            if (strcmp(text_of(yaml_document_get_node(map.document, pair->key)), key) == 0)
                return (struct value){map.document,
                                      yaml_document_get_node(map.document, pair->value)};
    }
    return (struct value){map.document, NULL};
}

static uint64_t number_of(struct value value)
{
    return strtoull(text_of(value.node), NULL, 10);
}

static uint64_t kind_of(struct value value, const char *const *names)
{
    for (size_t i = 0; names[i]; i++)
        if (strcmp(names[i], text_of(value.node)) == 0)
            return i + 1;
    return number_of(value);
}

static bora_duration duration_of(struct value value)
{
    uint64_t seconds = number_of(member(value, "sec"));
    uint64_t rest = bora_min(number_of(member(value, "nsec")), UINT32_MAX);
    if (seconds >= LEAST_ENDLESS_SECONDS || (!seconds && !rest))
        return BORA_FOREVER;
    return (bora_duration)(seconds * BORA_SECOND + rest);
}

/* Where ROS did not learn a writer's history, all is kept until it has been delivered. */
static void raise_offer(bora_qos *qos, struct value profile)
{
    if (kind_of(member(profile, "reliability"), reliabilities) != ROS_BEST_EFFORT)
        qos->reliability = BORA_RELIABLE;
    uint64_t history = kind_of(member(profile, "history"), histories);
    uint32_t depth = (uint32_t)bora_min(number_of(member(profile, "depth")), BORA_MAX_DEPTH);
    if (history != ROS_KEEP_LAST || !depth)
        depth = history == ROS_KEEP_ALL ? BORA_DEPTH_ALL : 0;
    if (!depth || depth == BORA_DEPTH_ALL)
        qos->history = BORA_KEEP_ALL;
    else
        qos->depth = (uint32_t)bora_max(qos->depth, depth);
    /* Each of the topic's writers kept samples of its own, as those of /tf_static do. */
    if (kind_of(member(profile, "durability"), durabilities) == ROS_TRANSIENT_LOCAL) {
        uint64_t kept = qos->durability_depth + bora_max(depth, 1);
        qos->durability = BORA_TRANSIENT_LOCAL;
        qos->durability_depth = kept > BORA_MAX_DEPTH ? BORA_DEPTH_ALL : (uint32_t)kept;
    }
    if (kind_of(member(profile, "liveliness"), livelinesses) == ROS_MANUAL_BY_TOPIC)
        qos->liveliness = BORA_MANUAL_BY_TOPIC;
    qos->deadline = bora_shorter(qos->deadline, duration_of(member(profile, "deadline")));
    qos->liveliness_lease = bora_shorter(qos->liveliness_lease,
                                         duration_of(member(profile, "liveliness_lease_duration")));
    qos->lifespan = bora_longer(qos->lifespan, duration_of(member(profile, "lifespan")));
}

static bool load(yaml_document_t *document, const char *text)
{
    size_t size = 0, brackets = 0;
    for (; text[size]; size++)
        brackets += text[size] == '[' || text[size] == '{';
    yaml_parser_t parser;
    if (brackets > MAX_BRACKETS || !yaml_parser_initialize(&parser))
        return false;
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, size);
    bool loaded = yaml_parser_load(&parser, document);
    yaml_parser_delete(&parser);
    return loaded;
}

static struct value root_of(yaml_document_t *document)
{
    return (struct value){document, yaml_document_get_root_node(document)};
}

static bool is_list(struct value value)
{
    return value.node && value.node->type == YAML_SEQUENCE_NODE;
}

static size_t length_of(struct value list)
{
    return is_list(list)
               ? (size_t)(list.node->data.sequence.items.top - list.node->data.sequence.items.start)
               : 0;
}

static struct value item(struct value list, size_t index)
{
    return (struct value){
        list.document,
        yaml_document_get_node(list.document, list.node->data.sequence.items.start[index])};
}

bool cli_qos_from_ros(const char *profiles, bora_qos *qos)
{
    yaml_document_t document;
    if (!load(&document, profiles))
        return false;
    struct value list = root_of(&document);
    bool valid = !list.node || is_list(list);
    *qos = length_of(list) ? (bora_qos){.reliability = BORA_BEST_EFFORT,
                                        .deadline = BORA_FOREVER,
                                        .liveliness_lease = BORA_FOREVER}
                           : bora_ros_qos_default();
    for (size_t i = 0; valid && i < length_of(list); i++) {
        valid = member(item(list, i), "reliability").node;
        raise_offer(qos, item(list, i));
    }
    qos->depth = qos->history == BORA_KEEP_ALL ? 0 : qos->depth;
    yaml_document_delete(&document);
    return valid;
}

/* Early bags put the folder's own name before each file's. */
char **cli_files_from_ros(const char *metadata)
{
    yaml_document_t document;
    if (!load(&document, metadata))
        return NULL;
    struct value list =
        member(member(root_of(&document), "rosbag2_bagfile_information"), "relative_file_paths");
    char **names = length_of(list) ? cli_need(calloc(length_of(list) + 1, sizeof *names)) : NULL;
    for (size_t i = 0; names && i < length_of(list); i++)
        names[i] = cli_format("%s", basename(text_of(item(list, i).node)));
    yaml_document_delete(&document);
    return names;
}
