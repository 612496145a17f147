#include "api/tools/idl/parse/msg.h"

#include <string.h>

#include "api/tools/idl/parse/expression.h"
#include "api/tools/idl/parse/literal.h"
#include "api/tools/idl/parse/ros.h"

struct message {
    struct bora_model *model;
    struct bora_model_file *file;
    struct bora_model_type *type;
    const char *package;
    const char *kind; /* "msg", "srv" or "action" */
    unsigned depth;   /* how many messages led here */
    const char *at;   /* in the current line */
    struct bora_location where;
};

static void parse_message(struct bora_model *model, struct bora_matched_writer source,
                          unsigned depth);

static void advance(struct message *message, size_t length)
{
    bora_source_advance(&message->where, message->at, length);
    message->at += length;
}

static bool accept(struct message *message, const char *text)
{
    bool found = strncmp(message->at, text, strlen(text)) == 0;
    if (found)
        advance(message, strlen(text));
    return found;
}

/* Says whether there were any. */
static bool skip_blanks(struct message *message)
{
    size_t length = strspn(message->at, " \t");
    advance(message, length);
    return length;
}

static bool line_ended(const struct message *message)
{
    return *message->at == '\0' || *message->at == '#';
}

static const char *take_until(struct message *message, const char *stops)
{
    size_t length = strcspn(message->at, stops);
    const char *text = bora_model_copy(message->model, message->at, length);
    advance(message, length);
    return text;
}

static bool is_name(const char *text)
{
    return bora_is_word(text) && *text != '_' && strlen(text) <= BORA_MODEL_MAX_NAME;
}

static const char *expect_name(struct message *message, const char *what)
{
    struct bora_location where = message->where;
    const char *name = take_until(message, " \t#/[<=");
    if (strstr(name, BORA_NO_BREAK_SPACE))
        bora_model_fail(message->model, where, "'%.60s' has a no-break space; type a plain one",
                        name);
    if (!is_name(name))
        bora_model_fail(message->model, where, "expected %s, found '%.60s'", what, name);
    return name;
}

static uint32_t expect_size(struct message *message)
{
    struct bora_location where = message->where;
    struct bora_operand size =
        bora_read_number(message->model, take_until(message, " \t#[]"), false, where);
    if (size.value.integer < 1 || size.value.integer > INT32_MAX)
        bora_model_fail(message->model, where, "expected an integer from 1 to %d", INT32_MAX);
    return (uint32_t)size.value.integer;
}

/* Looks among this message's own package and its neighbours, then in the include directories. */
static const char *find_message(struct message *message, const char *package, const char *name)
{
    struct bora_model *model = message->model;
    const char *directory = bora_source_directory(model, message->file->path);
    const char *file = bora_model_format(model, "%s.msg", name);
    const char *qualified = bora_model_format(model, "%s/msg/%s", package, file);
    const char *path = NULL;
    if (strcmp(package, message->package) == 0 && strcmp(message->kind, "msg") == 0)
        path = bora_source_beside(model, directory, file);
    else if (strcmp(package, message->package) == 0)
        path = bora_source_beside(model, bora_model_format(model, "%s/../msg", directory), file);
    if (!path)
        path = bora_source_search(model, NULL, qualified);
    return path ? path
                : bora_source_beside(model, bora_model_format(model, "%s/../..", directory),
                                     qualified);
}

static struct bora_model_type *refer(struct message *message, const char *package, const char *name,
                                     struct bora_location where)
{
    struct bora_model *model = message->model;
    const char *path = find_message(message, package, name);
    if (!path)
        bora_model_fail(model, where,
                        "cannot find %s/msg/%s.msg; name the directory that holds %s with -I",
                        package, name, package);
    struct bora_matched_writer source = bora_source_read(model, path, where);
    if (source.text) {
        bora_model_check_depth(model, where, message->depth + 1, "messages");
        parse_message(model, source, message->depth + 1);
    }
    const struct bora_model_type *type =
        bora_idl_find(model, bora_model_format(model, "%s::msg::%s", package, name));
    if (!type)
        bora_model_fail(model, where, "%s is a link to another message", path);
    if (!type->defined)
        bora_model_fail(model, where, "a message cannot contain itself");
    return (struct bora_model_type *)type;
}

static struct bora_model_type *parse_base_type(struct message *message)
{
    static const struct {
        const char *name;
        enum bora_kind kind;
    } primitives[] = {
        {"bool", BORA_KIND_BOOL},       {"byte", BORA_KIND_OCTET},
        {"char", BORA_KIND_UINT8},      {"int8", BORA_KIND_INT8},
        {"uint8", BORA_KIND_UINT8},     {"int16", BORA_KIND_INT16},
        {"uint16", BORA_KIND_UINT16},   {"int32", BORA_KIND_INT32},
        {"uint32", BORA_KIND_UINT32},   {"int64", BORA_KIND_INT64},
        {"uint64", BORA_KIND_UINT64},   {"float32", BORA_KIND_FLOAT32},
        {"float64", BORA_KIND_FLOAT64},
    };
    struct bora_model *model = message->model;
    struct bora_location where = message->where;
    const char *name = expect_name(message, "a type");
    if (accept(message, "/")) {
        accept(message, "msg/");
        return refer(message, name, expect_name(message, "the name of a message"), where);
    }
    for (size_t i = 0; i < sizeof primitives / sizeof *primitives; i++) {
        if (strcmp(name, primitives[i].name) == 0)
            return bora_model_primitive(model, primitives[i].kind, true);
    }
    if (strcmp(name, "string") == 0 || strcmp(name, "wstring") == 0)
        return bora_model_string(model, *name == 'w' ? BORA_KIND_WSTRING : BORA_KIND_STRING,
                                 accept(message, "<=") ? expect_size(message) : 0, true, where);
    if (strcmp(name, "time") == 0 || strcmp(name, "duration") == 0)
        bora_model_fail(model, where, "'%s' is from ROS 1; ROS 2 has builtin_interfaces/%s", name,
                        *name == 't' ? "Time" : "Duration");
    if (*name >= 'a')
        bora_model_fail(model, where, "'%s' is not a type", name);
    return refer(message, message->package, name, where);
}

static struct bora_model_type *parse_type(struct message *message)
{
    struct bora_model *model = message->model;
    struct bora_location where = message->where;
    struct bora_model_type *type = parse_base_type(message);
    if (!accept(message, "["))
        return type;
    if (*message->at == ']' || accept(message, "<=")) {
        uint32_t bound = message->at[-1] == '=' ? expect_size(message) : 0;
        type = bora_model_sequence(model, type, bound, where);
    } else {
        uint32_t *length = bora_model_allocate(model, sizeof *length);
        *length = expect_size(message);
        type = bora_model_array(model, type, length, 1, where);
    }
    if (!accept(message, "]"))
        bora_model_fail(model, message->where, "expected ']'");
    return type;
}

/* Its scope is the one that ROS 2's generated IDL gives it. */
static void add_constant(struct message *message, struct bora_model_type *type, const char *name,
                         struct bora_location where)
{
    struct bora_model *model = message->model;
    if (!bora_is_primitive(type) && !bora_is_string(type))
        bora_model_fail(model, where, "a constant must be a primitive or a string");
    struct bora_value value = bora_parse_msg_value(model, type, message->at, message->where);
    name = bora_idl_scoped(model, bora_model_format(model, "%s_Constants", message->type->name),
                           name, where);
    bora_idl_bind(model, name, (struct bora_symbol){BORA_SYMBOL_CONSTANT, type, value, where});
    bora_idl_declare(model, BORA_DECLARES_CONSTANT, name, type, where)->value = value;
}

static struct bora_member *add_field(struct message *message, struct bora_model_type *type,
                                     const char *name, struct bora_location where)
{
    struct bora_member *member = bora_model_add_member(message->model, message->type, where);
    member->name = name;
    member->type = type;
    member->id = (uint32_t)message->type->member_count - 1;
    return member;
}

static void parse_line(struct message *message)
{
    if (line_ended(message))
        return;
    message->model->progress = message->where;
    struct bora_model_type *type = parse_type(message);
    if (!skip_blanks(message) || line_ended(message))
        bora_model_fail(message->model, message->where, "expected a space and then a name");
    struct bora_location where = message->where;
    const char *name = expect_name(message, "a name");
    bool spaced = skip_blanks(message);
    if (accept(message, "=")) {
        add_constant(message, type, name, where);
        return;
    }
    struct bora_member *member = add_field(message, type, name, where);
    if (line_ended(message))
        return;
    if (!spaced)
        bora_model_fail(message->model, message->where,
                        "expected nothing, or a space and a default");
    bora_parse_msg_default(message->model, member, message->at, message->where);
}

/* Gives the scoped name that the file's path stands for. */
static const char *read_path(struct message *message)
{
    struct bora_model *model = message->model;
    const char *stem = message->file->stem;
    const char *directory = bora_model_format(model, "/%s/", message->kind);
    const char *middle = strchr(stem, '/');
    const char *name = "";
    if (middle && strncmp(middle, directory, strlen(directory)) == 0) {
        message->package = bora_model_copy(model, stem, (size_t)(middle - stem));
        name = middle + strlen(directory);
    }
    if (!is_name(name) || !is_name(message->package))
        bora_model_fail(model, message->where,
                        "the path must end in PACKAGE%sName.%s, with only letters, "
                        "digits and underscores in PACKAGE and Name",
                        directory, message->kind);
    return bora_model_format(model, "%s::%s::%s", message->package, message->kind, name);
}

static void begin_type(struct message *message, const char *name, const char *suffix)
{
    struct bora_model *model = message->model;
    name =
        bora_idl_scoped(model, "", bora_model_format(model, "%s%s", name, suffix), message->where);
    message->type = bora_model_new(model, BORA_KIND_STRUCT, name, message->where);
    bora_idl_bind_type(model, message->type);
    bora_idl_name_for_ros(model, message->type);
}

static void end_type(struct message *message)
{
    struct bora_model *model = message->model;
    struct bora_model_type *type = message->type;
    if (type->member_count == 0)
        add_field(message, bora_model_primitive(model, BORA_KIND_UINT8, true),
                  "structure_needs_at_least_one_member", type->where);
    bora_idl_define(model, type);
}

/* The files of each kind have parts, with a line of "---" between them. */
static const struct form {
    const char *kind;
    const char *suffixes[4];
    const char *rule;
} forms[] = {
    {"msg", {""}, "a message has no '---'; only a .srv or .action file does"},
    {"srv", {"_Request", "_Response"}, "a service has one '---', between its request and response"},
    {"action",
     {"_Goal", "_Result", "_Feedback"},
     "an action has two '---', between its goal, result and feedback"},
};

static bool accept_divider(struct message *message)
{
    skip_blanks(message);
    if (!accept(message, "---"))
        return false;
    skip_blanks(message);
    if (!line_ended(message))
        bora_model_fail(message->model, message->where, "expected nothing after '---'");
    return true;
}

static void parse_message(struct bora_model *model, struct bora_matched_writer source,
                          unsigned depth)
{
    struct bora_location start = {source.file, 1, 1};
    struct message message = {
        .model = model,
        .file = source.file,
        .package = "",
        .kind = bora_source_ros_kind(source.file->path),
        .depth = depth,
        .where = start,
    };
    const struct form *form = forms;
    while (strcmp(form->kind, message.kind) != 0)
        form++;
    const char *name = read_path(&message);
    const char *const *suffix = form->suffixes;
    begin_type(&message, name, *suffix++);
    for (const char *line = source.text; *line; message.where.line++) {
        const char *end = strchrnul(line, '\n');
        message.at = end == line ? "" : bora_model_copy(model, line, (size_t)(end - line));
        message.where.column = 1;
        line = *end ? end + 1 : end;
        if (!accept_divider(&message)) {
            parse_line(&message);
            continue;
        }
        message.where.column = 1;
        if (!*suffix)
            bora_model_fail(model, message.where, "%s", form->rule);
        end_type(&message);
        begin_type(&message, name, *suffix++);
    }
    if (*suffix)
        bora_model_fail(model, start, "%s", form->rule);
    end_type(&message);
    if (strcmp(message.kind, "action") == 0) {
        refer(&message, "builtin_interfaces", "Time", start);
        refer(&message, "unique_identifier_msgs", "UUID", start);
        bora_derive_action(model, name, start);
    }
}

void bora_parse_msg(struct bora_model *model, struct bora_matched_writer source)
{
    parse_message(model, source, 0);
}
