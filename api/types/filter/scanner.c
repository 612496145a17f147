#include "api/types/filter/scanner.h"

#include <string.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

static bool is_one_of(char character, const char *set)
{
    return character && strchr(set, character);
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static void advance(struct bora_filter_scanner *scanner, size_t length)
{
    for (; length; length--)
        scanner->where.column += !continues_character(*scanner->rest++);
}

static size_t number_length(const char *text)
{
    size_t length = is_one_of(*text, "+-");
    if (!is_one_of(text[length + (text[length] == '.')], DIGITS))
        return 0;
    do
        length += 1 + strspn(text + length + 1, DIGITS LETTERS ".");
    while (is_one_of(text[length], "+-") && is_one_of(text[length - 1], "eE"));
    return length;
}

static size_t mark_length(const char *text)
{
    if ((is_one_of(*text, "<>!") && text[1] == '=') || (*text == '<' && text[1] == '>'))
        return 2;
    size_t length = 1;
    while (continues_character(text[length]))
        length++;
    return length;
}

static const char *scan_string(struct bora_filter_scanner *scanner)
{
    const char *end = strchr(scanner->rest + 1, '\'');
    while (end && end[1] == '\'')
        end = strchr(end + 2, '\'');
    if (!end)
        bora_model_fail(scanner->model, scanner->where, "the closing quote is missing");
    char *text = bora_model_allocate(scanner->model, (size_t)(end - scanner->rest));
    char *to = text;
    for (const char *from = scanner->rest + 1; from < end; from += 1 + (*from == '\''))
        *to++ = *from;
    advance(scanner, (size_t)(end + 1 - scanner->rest));
    return text;
}

static struct bora_filter_token scan_token(struct bora_filter_scanner *scanner)
{
    advance(scanner, strspn(scanner->rest, " \t\r\n"));
    const char *text = scanner->rest;
    struct bora_filter_token token = {BORA_FILTER_END, "", scanner->where};
    if (!*text)
        return token;
    if (*text == '"')
        bora_model_fail(scanner->model, token.where, "a string goes between single quotes");
    if (is_one_of(*text, "'`")) {
        token.kind = BORA_FILTER_STRING;
        token.text = scan_string(scanner);
        return token;
    }

    size_t length = number_length(text);
    if (length) {
        token.kind = BORA_FILTER_NUMBER;
    } else if (is_one_of(*text, LETTERS)) {
        token.kind = BORA_FILTER_WORD;
        length = strspn(text, LETTERS DIGITS);
    } else if (*text == '%' && is_one_of(text[1], DIGITS)) {
        token.kind = BORA_FILTER_PARAMETER;
        length = 1 + strspn(text + 1, DIGITS);
    } else {
        token.kind = BORA_FILTER_MARK;
        length = mark_length(text);
    }
    token.text = bora_model_copy(scanner->model, text, length);
    advance(scanner, length);
    return token;
}

struct bora_filter_scanner bora_filter_scan(struct bora_model *model, const char *name,
                                            const char *text)
{
    struct bora_model_file *source = bora_model_allocate(model, sizeof *source);
    source->path = name;
    struct bora_filter_scanner scanner = {.model = model, .rest = text, .where = {source, 0, 1}};
    scanner.token = scan_token(&scanner);
    return scanner;
}

struct bora_filter_token bora_filter_take(struct bora_filter_scanner *scanner)
{
    struct bora_filter_token token = scanner->token;
    scanner->token = scan_token(scanner);
    return token;
}

/* Not strcasecmp(): in a Turkish locale, "like" is not "LIKE". */
bool bora_filter_is_keyword(const char *word, const char *keyword)
{
    for (; *word; word++, keyword++) {
        if (*keyword != (*word >= 'a' && *word <= 'z' ? *word - 'a' + 'A' : *word))
            return false;
    }
    return !*keyword;
}

bool bora_filter_accept(struct bora_filter_scanner *scanner, const char *text)
{
    if (scanner->token.kind == BORA_FILTER_STRING ||
        !bora_filter_is_keyword(scanner->token.text, text))
        return false;
    bora_filter_take(scanner);
    return true;
}

void bora_filter_expected(const struct bora_filter_scanner *scanner, const char *what)
{
    const struct bora_filter_token *token = &scanner->token;
    if (token->kind == BORA_FILTER_END)
        bora_model_fail(scanner->model, token->where, "expected %s, but nothing follows", what);
    bora_model_fail(scanner->model, token->where, "expected %s, found '%.60s'", what, token->text);
}

void bora_filter_expect(struct bora_filter_scanner *scanner, const char *text)
{
    if (!bora_filter_accept(scanner, text))
        bora_filter_expected(scanner, bora_model_format(scanner->model, "'%s'", text));
}
