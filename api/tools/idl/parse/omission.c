#include "api/tools/idl/parse/omission.h"

#include "api/types/model/keys.h"

/* A list of types. */
struct link {
    struct bora_model_type *type;
    struct link *next;
};

struct analysis {
    struct bora_model *model;
    struct bora_table users;         /* of each named type */
    struct bora_table key_obstacles; /* of each struct that was looked at; "" if it has none */
    struct link *pending; /* types that are left out, whose users have yet to be marked */
};

void bora_unsupported(struct bora_model *model, const char *format, ...)
{
    if (bora_idl_of(model)->unsupported)
        return;
    va_list arguments;
    va_start(arguments, format);
    bora_idl_of(model)->unsupported = bora_model_vformat(model, format, arguments);
    va_end(arguments);
}

const char *bora_begin_definition(struct bora_model *model)
{
    const char *outer = bora_idl_of(model)->unsupported;
    bora_idl_of(model)->unsupported = NULL;
    return outer;
}

const char *bora_end_definition(struct bora_model *model, const char *outer)
{
    const char *cause = bora_idl_of(model)->unsupported;
    bora_idl_of(model)->unsupported = outer;
    return cause;
}

struct bora_model_type *bora_declare_omitted(struct bora_model *model, const char *name,
                                             const char *cause, struct bora_location where)
{
    const struct bora_symbol *earlier = bora_table_get(&bora_idl_of(model)->symbols, name);
    if (earlier && earlier->kind == BORA_SYMBOL_TYPE && earlier->type->omitted)
        return earlier->type;
    struct bora_model_type *type = bora_model_new(model, BORA_KIND_STRUCT, name, where);
    type->omitted = cause;
    bora_idl_bind_type(model, type);
    bora_idl_define(model, type);
    return type;
}

static void push(struct bora_model *model, struct link **list, struct bora_model_type *type)
{
    struct link *link = bora_model_allocate(model, sizeof *link);
    *link = (struct link){type, *list};
    *list = link;
}

static struct link **users_of(struct analysis *analysis, const struct bora_model_type *type)
{
    return (struct link **)bora_table_slot(analysis->model, &analysis->users, type->name);
}

static void note_use(struct analysis *analysis, struct bora_model_type *user,
                     const struct bora_model_type *part)
{
    for (; part && !part->name; part = part->element) {
        const struct bora_model_type *element = part->element;
        /* Nothing in a payload would limit how many of them a reader allocates. */
        if (part->kind == BORA_KIND_SEQUENCE && element->defined && !element->omitted &&
            element->layout.min_wire_size == 0 && !user->omitted)
            user->omitted = "a sequence's elements must take some room on the wire";
    }
    if (!part)
        return;
    push(analysis->model, users_of(analysis, part), user);
    if (part->omitted && !user->omitted)
        user->omitted = bora_model_format(analysis->model, "it uses '%s'", part->name);
}

/* Why a struct cannot have the key that it has, or NULL. */
static const char *key_obstacle(struct analysis *analysis, const struct bora_model_type *type)
{
    const char **known =
        (const char **)bora_table_slot_at(analysis->model, &analysis->key_obstacles, type);
    for (size_t i = 0; !*known && i < type->member_count; i++) {
        const struct bora_member *member = &type->members[i];
        const struct bora_model_type *part = bora_resolve(member->type);
        if (!bora_is_in_key(type, member))
            continue;
        if (bora_key_obstacle(member))
            *known = bora_model_format(analysis->model, "'%s' is part of a key, so it cannot be %s",
                                       member->name, bora_key_obstacle(member));
        else if (part->kind == BORA_KIND_STRUCT)
            *known = key_obstacle(analysis, part);
    }
    if (!*known)
        *known = "";
    return **known ? *known : NULL;
}

static void examine(struct analysis *analysis, struct bora_model_type *type)
{
    note_use(analysis, type, type->base ? type->base : type->element);
    for (size_t i = 0; i < type->member_count; i++)
        note_use(analysis, type, type->members[i].type);
    if (type->keyed && !type->omitted)
        type->omitted = key_obstacle(analysis, type);
    if (type->omitted)
        push(analysis->model, &analysis->pending, type);
}

/* A forward declaration lets a type be used before it turns out to be unsupported. */
static void spread(struct analysis *analysis)
{
    while (analysis->pending) {
        const struct bora_model_type *used = analysis->pending->type;
        analysis->pending = analysis->pending->next;
        for (const struct link *user = *users_of(analysis, used); user; user = user->next) {
            if (user->type->omitted)
                continue;
            user->type->omitted = bora_model_format(analysis->model, "it uses '%s'", used->name);
            push(analysis->model, &analysis->pending, user->type);
        }
    }
}

void bora_collect_omissions(struct bora_model *model)
{
    struct analysis analysis = {.model = model};
    for (const struct bora_declaration *d = *bora_idl_of(model)->unfinished; d; d = d->next) {
        if (d->kind == BORA_DECLARES_TYPE)
            examine(&analysis, d->type);
    }
    spread(&analysis);

    bora_idl_of(model)->next_declaration = bora_idl_of(model)->unfinished;
    for (struct bora_declaration *d; (d = *bora_idl_of(model)->next_declaration);) {
        bool is_unused = !d->type->defined && !*users_of(&analysis, d->type);
        if (!d->type->omitted && !is_unused) {
            bora_idl_of(model)->next_declaration = &d->next;
            continue;
        }
        *bora_idl_of(model)->next_declaration = d->next;
        if (d->kind == BORA_DECLARES_FORWARD || d->type->is_map_entry)
            continue;
        bora_idl_warn(model, d->where, "'%s' is left out: %s", d->name, d->type->omitted);
        d->next = NULL;
        *bora_idl_of(model)->next_omission = d;
        bora_idl_of(model)->next_omission = &d->next;
    }
}
