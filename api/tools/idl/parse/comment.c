#include "api/tools/idl/parse/comment.h"

#include <string.h>

#include "api/tools/idl/parse/annotation_name.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

/* Such as "ID" and "3", from "//@ID 3 // remark". */
struct directive {
    const char *name;
    const char *rest; /* up to any other comment, without blanks at its ends */
    const char *next; /* the '@' of another annotation in the same comment, or NULL */
    enum bora_annotation which;
    struct bora_location where;
};

static struct directive split(struct bora_model *model, const char *text,
                              struct bora_location where)
{
    size_t length = strspn(++text, NAME_CHARACTERS);
    struct directive directive = {.name = bora_model_copy(model, text, length), .where = where};
    directive.which = bora_find_annotation(directive.name);
    text += length + strspn(text + length, " \t");
    const char *end = text;
    while (*end && *end != '@' && (end[0] != '/' || (end[1] != '/' && end[1] != '*')))
        end++;
    const char *next = end[0] == '/' && end[1] == '/' ? end + 2 : end;
    directive.next = *next == '@' ? next : NULL;
    while (end > text && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    directive.rest = bora_model_copy(model, text, (size_t)(end - text));
    return directive;
}

static bool needs_value(enum bora_annotation which)
{
    return which == BORA_AT_ID || which == BORA_AT_EXTENSIBILITY || which == BORA_AT_VALUE ||
           which == BORA_AT_POSITION || which == BORA_AT_BIT_BOUND || which == BORA_AT_AUTOID ||
           which == BORA_AT_DATA_REPRESENTATION || which == BORA_AT_DEFAULT;
}

/* What stands between the brackets, which are optional. Words after a flag are a remark. */
static const char *argument_of(struct bora_model *model, const struct directive *directive)
{
    const char *rest = directive->rest;
    const char *close = strrchr(rest, ')');
    if (*rest == '(' && close)
        return bora_model_copy(model, rest + 1, (size_t)(close - rest - 1));
    const char *word = bora_model_copy(model, rest, strcspn(rest, " \t"));
    if (needs_value(directive->which))
        return strchr(rest, '|') || *rest == '"' ? rest : word;
    return strcasecmp(word, "true") == 0 || strcasecmp(word, "false") == 0 ? word : "";
}

/* Such as "//@id of the robot". */
static bool is_prose(const struct directive *directive)
{
    const char *rest = directive->rest;
    return needs_value(directive->which) && directive->which != BORA_AT_EXTENSIBILITY &&
           strpbrk(rest, " \t") && !strchr("0123456789(\"", *rest) && !strchr(rest, '|');
}

static void attach(struct bora_model *model, const struct directive *directive,
                   struct bora_token *to)
{
    const char *text = bora_model_format(model, "@%s(%s)", bora_annotation_name(directive->which),
                                         argument_of(model, directive));
    struct bora_lexer lexer = bora_lexer_start(model, text, directive->where);
    struct bora_token *tokens = NULL;
    for (size_t count = 0; !count || tokens[count - 1].kind != BORA_TOKEN_END; count++) {
        tokens = bora_model_extend(model, tokens, count, sizeof *tokens);
        tokens[count] = bora_lex(&lexer);
        tokens[count].where = directive->where;
    }
    struct bora_comment_annotation *trailer = bora_model_allocate(model, sizeof *trailer);
    *trailer = (struct bora_comment_annotation){tokens, to->comment_annotations};
    to->comment_annotations = trailer;
}

/* Whether a comment on a line of its own annotates the declaration before it. It could also be an
 * annotation of the next one that was commented out, so a doubtful case is an error. */
static bool annotates_previous(struct bora_model *model, const struct directive *directive,
                               const struct bora_token *before, const struct bora_token *after)
{
    bool has_bare_value = *directive->rest && !strpbrk(directive->rest, "( \t");
    bool only_rti_writes =
        directive->which == BORA_AT_TOP_LEVEL || (needs_value(directive->which) && has_bare_value);
    bool is_flag = directive->which == BORA_AT_KEY || directive->which == BORA_AT_OPTIONAL;
    bool ends_declaration = before && bora_token_is(before, ";");
    if (ends_declaration && only_rti_writes)
        return true;
    if (!is_flag || (*directive->rest && !*argument_of(model, directive)))
        return false;
    if (ends_declaration && (before->comment_annotations || bora_token_is(after, "}")))
        return true;
    bora_model_fail(
        model, directive->where,
        "//@%s could be for the member before or after it; put it on its member's line, "
        "or write \"// @%s\" for a comment",
        directive->name, directive->name);
}

static void attach_comment(struct bora_model *model, const struct bora_comment *comment,
                           struct bora_token *before, const struct bora_token *after)
{
    bool trails = before && before->where.line == comment->where.line;
    /* Such a comment holds code that was taken out, or text for another compiler to copy. */
    if (!trails && strpbrk(comment->text, ";{"))
        return;
    for (const char *text = comment->text; text;) {
        struct directive directive = split(model, text, comment->where);
        text = directive.next;
        bool is_bare = !strpbrk(directive.rest, " \t");
        if (directive.which == BORA_AT_COUNT) {
            const char *meant = bora_is_ignored_annotation(directive.name)
                                    ? NULL
                                    : bora_suggest_annotation(directive.name);
            if (meant && trails && is_bare && comment->is_directive)
                bora_model_fail(model, comment->where,
                                "unknown annotation //@%.60s; did you mean //@%s?", directive.name,
                                meant);
            if (strncmp(directive.name, "copy", strlen("copy")) == 0)
                return;
        } else if (!comment->is_directive) {
            if (trails && is_bare && directive.which == BORA_AT_KEY)
                bora_idl_warn(model, comment->where, "this comment makes no key; //@key would");
        } else if (!is_prose(&directive) &&
                   (trails || annotates_previous(model, &directive, before, after))) {
            attach(model, &directive, before);
        }
    }
}

void bora_attach_comments(struct bora_model *model, const struct bora_comment *comments,
                          struct bora_token *before, const struct bora_token *after)
{
    for (; comments; comments = comments->next)
        attach_comment(model, comments, before, after);
}
