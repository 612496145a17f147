#include "tests/policies/harness.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/unit/pmd/sandbox.h"

#define MAX_ENDS 256
#define MAX_ENTRIES 32

const struct stack *sender, *receiver;
char place[80];

static struct {
    struct end end;
    char topic[24];
} ends[MAX_ENDS];
static unsigned end_count, topic_number;
static enum form topic_form;

const char *describe(const char *text)
{
    static char line[256];
    snprintf(line, sizeof line, "%s: %s", place, text);
    return line;
}

void new_topic(enum form form)
{
    topic_number++;
    topic_form = form;
}

static struct end *open_on(const char *prefix, unsigned number, struct end end)
{
    EXPECT(end_count < MAX_ENDS);
    struct end *made = &ends[end_count].end;
    sprintf(ends[end_count].topic, "%s%u", prefix, number);
    *made = end;
    made->topic = ends[end_count++].topic;
    if (made->stack == &bora && (sender == &fastdds || receiver == &fastdds))
        made->qos.representation = BORA_XCDR1;
    made->stack->open(made);
    return made;
}

struct end *open_end(const struct stack *stack, bool is_writer, bora_qos qos)
{
    return open_on("Policy", topic_number, (struct end){stack, is_writer, topic_form, .qos = qos});
}

void close_end(struct end *end)
{
    if (end->handle)
        end->stack->close(end);
    end->handle = NULL;
}

void close_all(void)
{
    while (end_count)
        close_end(&ends[--end_count].end);
}

struct tally tally(struct end *end)
{
    return end->stack->tally(end);
}

void meet(struct end *writer, struct end *reader, int writers)
{
    AWAIT(tally(reader).matched == writers && tally(writer).matched > 0);
}

struct pair open_pair(bora_qos offered, bora_qos requested)
{
    new_topic(SHAPE);
    struct pair pair = {open_end(sender, true, offered), open_end(receiver, false, requested)};
    meet(pair.writer, pair.reader, 1);
    return pair;
}

/* Announcements keep their order, so when a later pair has matched, the earlier ones have come. */
void settle(void)
{
    static unsigned number;
    number++;
    struct end *writer = open_on("Settle", number, (struct end){sender, true, .qos = LOSSLESS()});
    meet(writer, open_on("Settle", number, (struct end){receiver, false, .qos = LOSSLESS()}), 1);
}

void act(struct end *writer, enum action action, int key)
{
    writer->stack->act(writer, action, key, 0, BORA_TIMESTAMP_NOW);
}

void write_at(struct end *writer, int key, int value, bora_timestamp time)
{
    writer->stack->act(writer, WRITE, key, value, time);
}

void play(struct end *writer, const char *words)
{
    for (const char *at = words; *at; at += strspn(at, " ")) {
        if (at[1] == '=')
            write_at(writer, at[0] - '0', atoi(at + 2), BORA_TIMESTAMP_NOW);
        else
            act(writer, at[1] == 'D' ? DISPOSE : UNREGISTER, at[0] - '0');
        at += strcspn(at, " ");
    }
    act(writer, FLUSH, 0);
}

/* An entry without data must name the very instance that its key's samples had. */
static void identify(struct end *reader, struct entry *entry)
{
    for (int key = 1; key <= MAX_KEY && !entry->key; key++)
        if (reader->instances[key] == entry->instance)
            entry->key = key;
    EXPECT(entry->key >= 1 && entry->key <= MAX_KEY);
    uint64_t *known = &reader->instances[entry->key];
    EXPECT(entry->has_data || !*known || *known == entry->instance);
    *known = entry->instance;
}

static void compare(struct end *reader, const char *words, bool by_key)
{
    size_t wanted = *words != '\0', count = 0;
    for (const char *at = words; *at; at++)
        wanted += *at == ' ';
    struct entry entries[MAX_ENTRIES];
    for (unsigned polls = 0; count < MAX_ENTRIES && polls < BORA_TEST_PATIENCE / BORA_MS(1);) {
        struct entry entry = {0};
        if (reader->stack->take(reader, &entry)) {
            identify(reader, &entry);
            size_t at = count++;
            for (; by_key && at && entries[at - 1].key > entry.key; at--)
                entries[at] = entries[at - 1];
            entries[at] = entry;
        } else if (count >= wanted) {
            break;
        } else {
            polls++;
            pause_for(BORA_MS(1));
        }
    }
    char got[MAX_ENTRIES * 16] = " ", *end = got;
    for (const struct entry *entry = entries; entry < entries + count; entry++)
        end += entry->has_data ? sprintf(end, " %d=%d", entry->key, entry->value)
                               : sprintf(end, " %d%c", entry->key, entry->disposed ? 'D' : 'U');
    if (strcmp(got + 1, words) != 0)
        errx(EXIT_FAILURE, "%s: expected '%s' and got '%s'", place, words, got + 1);
}

void expect(struct end *reader, const char *words)
{
    compare(reader, words, true);
}

void expect_in_order(struct end *reader, const char *words)
{
    compare(reader, words, false);
}

void cut_link(void)
{
    sandbox_run("nft 'add table ip cut; add chain ip cut input "
                "{ type filter hook input priority 0; policy drop; }'");
}

void mend_link(void)
{
    sandbox_run("nft delete table ip cut");
}

void pause_for(bora_duration time)
{
    usleep((useconds_t)(time / BORA_US(1)));
}
