#include "api/tools/idl/c/scope.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Words that C or C++ does not let anything be called. */
static const char keywords[] =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr"
    " constinit continue decltype default delete do double dynamic_cast else enum errno explicit"
    " export extern false float for friend goto if inline int linux long mutable namespace new"
    " noexcept not not_eq nullptr operator or or_eq private protected public register"
    " reinterpret_cast requires restrict return short signed sizeof static static_assert"
    " static_cast struct switch template this thread_local throw true try typedef typeid typename"
    " typeof union unix unsigned using virtual void volatile wchar_t while xor xor_eq NULL size_t"
    " contract_assert typeof_unqual int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t "
    "uint64_t ";

/* What generated code calls its own variables and fields, with or without a number after. A type or
 * constant outside any module would hide them. */
static const char generated_words[] =
    " at capacity depth discriminator draft elements end flat hash i in index infos key key_hash"
    " keyed keys_only length loan member one out parent part payload present reader remaining"
    " representation result sample samples scope seen shape size source start swap timestamp value"
    " view writer xcdr id ";

/* What a declared name is in C. */
enum role {
    TYPE,
    ENUMERATOR,
    CONSTANT,
};

struct name {
    const char *key;
    const char *spelling;
    struct bora_location where;
    const char *lost; /* the spelling that was taken, until a warning has said so */
    bool is_macro;
};

struct link {
    const struct bora_declaration *declaration;
    struct link *next;
};

/* One file's part of the scope. */
struct unit {
    struct link *declarations, **next_declaration;
    struct bora_table visible; /* the files that it includes, at any depth, once that is needed */
    bool named;
};

struct bora_c_scope {
    struct bora_table by_key;
    struct bora_table by_spelling;
    struct bora_table members;         /* the first with each C name */
    struct bora_table renamed_members; /* by place and name */
    struct bora_table units;
    struct bora_location where; /* of what is being named */
    bool is_public;             /* programs use it, so its author is told if it is renamed */
};

static struct bora_c_scope *scope_of(struct bora_generator *g)
{
    return g->names;
}

static bool is_among(const char *words, const char *name, size_t length)
{
    char padded[32];
    return length < sizeof padded - 2 && sprintf(padded, " %.*s ", (int)length, name) &&
           strstr(words, padded);
}

bool bora_c_is_keyword(const char *name)
{
    return is_among(keywords, name, strlen(name));
}

static bool is_generated_word(const char *name)
{
    size_t stem = strlen(name);
    while (name[stem - 1] >= '0' && name[stem - 1] <= '9')
        stem--;
    return is_among(generated_words, name, stem);
}

static int by_name(const void *name, const void *entry)
{
    return strcmp(name, ((const struct bora_c_reserved *)entry)->name);
}

enum bora_c_use bora_c_use_in(const struct bora_c_reserved_names *table, const char *name)
{
    const struct bora_c_reserved *entry =
        bsearch(name, table->entries, table->count, sizeof *entry, by_name);
    return entry ? entry->use : BORA_C_UNUSED;
}

static struct unit *unit_of(struct bora_generator *g, const struct bora_model_file *file)
{
    struct unit **unit = (struct unit **)bora_table_slot_at(g->model, &scope_of(g)->units, file);
    if (!*unit) {
        *unit = bora_model_allocate(g->model, sizeof **unit);
        (*unit)->next_declaration = &(*unit)->declarations;
    }
    return *unit;
}

static void add_visible(struct bora_generator *g, struct bora_table *visible,
                        const struct bora_model_file *file)
{
    void **seen = bora_table_slot_at(g->model, visible, file);
    if (*seen)
        return;
    *seen = g;
    for (const struct bora_model_include *i = file->includes; i; i = i->next)
        add_visible(g, visible, i->file);
}

/* The name being assigned clashes with one at `other`, and must change. That fails unless its file
 * includes the other, or else its name would depend on what is compiled with it. */
static void require_visible(struct bora_generator *g, const char *spelling,
                            struct bora_location other)
{
    struct bora_location where = scope_of(g)->where;
    struct bora_table *visible = &unit_of(g, where.file)->visible;
    add_visible(g, visible, where.file);
    if (!*bora_table_slot_at(g->model, visible, other.file))
        bora_model_fail(
            g->model, where,
            "this and %s:%u:%u both need the C name %s; let one file #include the other",
            other.file->path, other.line, other.column, spelling);
}

static bool is_free(struct bora_generator *g, const char *key, const char *spelling, enum role role)
{
    if (bora_c_is_keyword(spelling) || is_generated_word(spelling) ||
        bora_c_use_in(&bora_c_reserved, spelling) >= (role == TYPE ? BORA_C_TAG : BORA_C_GLOBAL))
        return false;
    const struct name *other = bora_table_get(&scope_of(g)->by_spelling, spelling);
    if (!other || strcmp(other->key, key) == 0)
        return true;
    require_visible(g, spelling, other->where);
    return false;
}

static struct name *assign(struct bora_generator *g, const char *key, const char *wanted,
                           enum role role)
{
    struct bora_c_scope *scope = scope_of(g);
    /* The documented underscore of a keyword needs no warning. */
    if (bora_c_is_keyword(wanted) || is_generated_word(wanted))
        wanted = bora_gen_format(g, "%s_", wanted);
    const char *spelling = wanted;
    for (size_t tries = 1; !is_free(g, key, spelling, role); tries++) {
        bora_model_check_depth(g->model, scope->where, tries, "names that are alike in C");
        spelling = bora_gen_format(g, "%s_", spelling);
    }
    struct name **name = (struct name **)bora_table_slot(g->model, &scope->by_spelling, spelling);
    if (!*name) {
        *name = bora_model_allocate(g->model, sizeof **name);
        **name = (struct name){key, spelling, scope->where,
                               scope->is_public && spelling != wanted ? wanted : NULL, false};
    }
    *bora_table_slot(g->model, &scope->by_key, key) = *name;
    return *name;
}

static void warn_renamed(struct bora_generator *g, struct bora_location where, const char *lost,
                         const char *spelling)
{
    bora_idl_warn(g->model, where, "the C name %s is taken, so %s is used for this", lost,
                  spelling);
}

const char *bora_c_assign(struct bora_generator *g, const char *key, const char *wanted)
{
    struct name *name = bora_table_get(&scope_of(g)->by_key, key);
    if (!name || scope_of(g)->is_public)
        return assign(g, key, wanted, TYPE)->spelling;
    if (name->lost)
        warn_renamed(g, name->where, name->lost, name->spelling);
    name->lost = NULL;
    return name->spelling;
}

static const char *flatten(struct bora_generator *g, const char *scoped_name)
{
    char *name = bora_model_allocate(g->model, strlen(scoped_name) + 1);
    for (char *to = name; *scoped_name; scoped_name++) {
        *to++ = (char)(*scoped_name == ':' ? '_' : *scoped_name);
        scoped_name += *scoped_name == ':';
    }
    return name;
}

/* The name if it has been assigned and no warning is due, or else NULL. */
static const char *known_name(struct bora_generator *g, const char *key)
{
    const struct name *name = bora_table_get(&scope_of(g)->by_key, key);
    return name && (!name->lost || scope_of(g)->is_public) ? name->spelling : NULL;
}

const char *bora_c_name(struct bora_generator *g, const char *scoped_name)
{
    const char *known = known_name(g, scoped_name);
    return known ? known : bora_c_assign(g, scoped_name, flatten(g, scoped_name));
}

const char *bora_c_derive(struct bora_generator *g, const struct bora_model_type *type,
                          const char *suffix)
{
    char key[3 * BORA_MODEL_MAX_NAME];
    snprintf(key, sizeof key, "%s %s", type->name, suffix);
    const char *known = known_name(g, key);
    return known ? known
                 : bora_c_assign(g, bora_model_copy(g->model, key, strlen(key)),
                                 bora_gen_format(g, "%s_%s", bora_c_type_name(g, type), suffix));
}

bool bora_c_is_taken(struct bora_generator *g, const char *name)
{
    return bora_table_get(&scope_of(g)->by_spelling, name);
}

bool bora_c_is_member(struct bora_generator *g, const char *name)
{
    return bora_table_get(&scope_of(g)->members, name);
}

bool bora_c_is_macro(struct bora_generator *g, const char *scoped_name)
{
    return ((const struct name *)bora_table_get(&scope_of(g)->by_key, scoped_name))->is_macro;
}

/* Identifies a member by its place, so that its copies in derived types and key lists share a
 * name. */
static const char *key_of(struct bora_generator *g, const struct bora_member *member)
{
    return bora_gen_format(g, "%p %u %u %s", (void *)member->where.file, member->where.line,
                           member->where.column, member->name);
}

const char *bora_c_member_name(struct bora_generator *g, const struct bora_member *member)
{
    const struct bora_table *renamed = &scope_of(g)->renamed_members;
    const char *name = renamed->root ? bora_table_get(renamed, key_of(g, member)) : NULL;
    return name ? name : member->name;
}

static bool suits_member(struct bora_generator *g, const struct bora_model_type *owner,
                         const char *spelling)
{
    const struct name *other = bora_table_get(&scope_of(g)->by_spelling, spelling);
    if (other && other->is_macro)
        require_visible(g, spelling, other->where);
    return !bora_c_is_keyword(spelling) &&
           bora_c_use_in(&bora_c_reserved, spelling) != BORA_C_MACRO &&
           !(other && other->is_macro) && !(owner->base && strcmp(spelling, "parent") == 0);
}

static void name_members(struct bora_generator *g, const struct bora_model_type *type,
                         const struct bora_member *members, size_t count)
{
    struct bora_table taken = {0};
    for (size_t i = 0; i < count; i++) {
        if (!members[i].inherited)
            *bora_table_slot(g->model, &taken, members[i].name) = g;
    }
    for (size_t i = 0; i < count; i++) {
        const struct bora_member *member = &members[i];
        const char *spelling = member->name;
        if (member->inherited)
            continue;
        scope_of(g)->where = member->where;
        while (!suits_member(g, type, spelling) ||
               (spelling != member->name && bora_table_get(&taken, spelling)))
            spelling = bora_gen_format(g, "%s_", spelling);
        if (spelling != member->name) {
            *bora_table_slot(g->model, &taken, spelling) = g;
            *bora_table_slot(g->model, &scope_of(g)->renamed_members, key_of(g, member)) =
                (void *)spelling;
            if (!bora_c_is_keyword(member->name) || strlen(spelling) > strlen(member->name) + 1)
                warn_renamed(g, member->where, member->name, spelling);
        }
        void **first = bora_table_slot(g->model, &scope_of(g)->members, spelling);
        if (!*first)
            *first = (void *)member;
    }
}

static void name_fields(struct bora_generator *g, const struct bora_model_type *type)
{
    name_members(g, type, type->members, type->member_count);
    if (type->bitfield_count == 0)
        return;
    struct bora_member *members =
        bora_model_allocate(g->model, type->bitfield_count * sizeof *members);
    for (size_t i = 0; i < type->bitfield_count; i++)
        members[i] = (struct bora_member){.name = type->bitfields[i].name, .where = type->where};
    name_members(g, type, members, type->bitfield_count);
}

static void name_declared(struct bora_generator *g, const char *scoped_name, enum role role,
                          struct bora_location where, bool may_rename)
{
    const char *wanted = flatten(g, scoped_name);
    scope_of(g)->where = where;
    if (bora_table_get(&scope_of(g)->by_key, scoped_name) ||
        (!may_rename && !is_free(g, scoped_name, wanted, role)))
        return;
    struct name *name = assign(g, scoped_name, wanted, role);
    if (role != CONSTANT)
        return;
    const struct bora_member *member = bora_table_get(&scope_of(g)->members, name->spelling);
    name->is_macro = bora_c_use_in(&bora_c_reserved, name->spelling) == BORA_C_UNUSED && !member;
    if (member)
        require_visible(g, name->spelling, member->where);
}

static void name_declaration(struct bora_generator *g, const struct bora_declaration *d,
                             bool may_rename)
{
    bool is_constant = d->kind == BORA_DECLARES_CONSTANT;
    name_declared(g, d->name, is_constant ? CONSTANT : TYPE, d->where, may_rename);
    for (size_t i = 0; !is_constant && i < d->type->literal_count; i++)
        name_declared(g, d->type->literals[i].scoped_name,
                      d->type->kind == BORA_KIND_ENUM ? ENUMERATOR : CONSTANT,
                      d->type->literals[i].where, may_rename);
}

static void name_sequences(struct bora_generator *g, const struct bora_model_type *type)
{
    for (; type && !type->name; type = type->element) {
        if (type->kind == BORA_KIND_SEQUENCE)
            bora_c_sequence_guard(g, type);
    }
}

static void name_generated(struct bora_generator *g, const struct bora_model_type *type)
{
    const struct bora_model_type *element = type->element;
    if (type->kind == BORA_KIND_ALIAS && element->kind == BORA_KIND_SEQUENCE) {
        bora_c_derive(g, type, "DEFINED");
        element = element->element;
    }
    name_sequences(g, element);
    for (size_t i = 0; i < type->member_count; i++)
        name_sequences(g, type->members[i].type);
    if (bora_is_aggregate(type))
        bora_c_name_calls(g, type);
}

/* Reserves every accessor's name for each member, whichever of them it turns out to have. */
static void name_accessors(struct bora_generator *g, const struct bora_model_type *type)
{
    static const char *const verbs[] = {"get", "set", "has", "edit"};
    if (type->kind == BORA_KIND_UNION)
        bora_c_derive(g, type, "get__d");
    for (size_t i = 0; i < type->member_count; i++) {
        scope_of(g)->where = type->members[i].where;
        for (size_t j = 0; j < sizeof verbs / sizeof *verbs; j++)
            bora_c_derive(g, type, bora_gen_format(g, "%s_%s", verbs[j], type->members[i].name));
    }
}

/* In order of precedence. */
enum step {
    MEMBERS,
    AS_DECLARED,
    RENAMED,
    GENERATED,
    ACCESSORS,
    OMITTED,
};

static void take_step(struct bora_generator *g, enum step step, const struct bora_declaration *d)
{
    g->model->progress = scope_of(g)->where = d->where;
    if (d->type->omitted) {
        if (step == OMITTED)
            bora_c_derive(g, d->type, "type");
    } else if (step == AS_DECLARED || step == RENAMED) {
        name_declaration(g, d, step == RENAMED);
    } else if (d->kind == BORA_DECLARES_TYPE) {
        if (step == MEMBERS)
            name_fields(g, d->type);
        else if (step == GENERATED)
            name_generated(g, d->type);
        else if (step == ACCESSORS)
            name_accessors(g, d->type);
    }
}

static void name_file(struct bora_generator *g, const struct bora_model_file *file)
{
    struct unit *unit = unit_of(g, file);
    if (unit->named)
        return;
    unit->named = true;
    for (const struct bora_model_include *i = file->includes; i; i = i->next)
        name_file(g, i->file);
    for (enum step step = MEMBERS; step <= OMITTED; step++) {
        for (const struct link *link = unit->declarations; link; link = link->next)
            take_step(g, step, link->declaration);
    }
}

static void sort_by_file(struct bora_generator *g, const struct bora_declaration *d)
{
    for (; d; d = d->next) {
        struct unit *unit = unit_of(g, d->where.file);
        struct link *link = bora_model_allocate(g->model, sizeof *link);
        link->declaration = d;
        *unit->next_declaration = link;
        unit->next_declaration = &link->next;
    }
}

void bora_c_assign_names(struct bora_generator *g)
{
    g->names = bora_model_allocate(g->model, sizeof(struct bora_c_scope));
    sort_by_file(g, bora_idl_declarations(g->model));
    sort_by_file(g, bora_idl_omissions(g->model));
    scope_of(g)->is_public = true;
    name_file(g, g->file);
    scope_of(g)->is_public = false;
    scope_of(g)->where = (struct bora_location){(struct bora_model_file *)g->file, 1, 1};
}
