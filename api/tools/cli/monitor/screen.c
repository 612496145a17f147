#include "api/tools/cli/monitor/screen.h"

#include "api/tools/cli/base/output.h"
#include "engine/base/util.h"

#include <limits.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define MOST_COLUMNS 8

enum form {
    LABEL,
    NUMBER, /* a label whose value is a number */
    LEVEL,
    RATE,
    SHARE, /* of a worker's time */
    LINK,
    FULLEST_RING,
};

struct column {
    const char *heading;
    int width; /* negative to align on the left */
    enum form form;
    const char *name;
    const char *addend; /* a second counter, or NULL */
};

/* In each table, a column whose text can be of any length comes last. */
static const struct table {
    const char *scopes;
    const char *identity[2]; /* the labels that tell its rows apart */
    struct column columns[MOST_COLUMNS];
} tables[] = {
    {"workers",
     {"worker"},
     {{"WORKER", -6, NUMBER, "worker"},
      {"MODE", -8, LABEL, "mode"},
      {"WORKING", 7, SHARE, "worker.working_ns"},
      {"SPINNING", 8, SHARE, "worker.spinning_ns"},
      {"ASLEEP", 6, SHARE, "worker.asleep_ns"},
      {"BUSY/s", 7, RATE, "worker.busy_polls"},
      {"IDLE/s", 7, RATE, "worker.idle_polls"},
      {"FULLEST RING", 0, FULLEST_RING}}},
    {"ports",
     {"port", "worker"},
     {{"ADDRESS", -15, LABEL, "address"},
      {"WORKER", 7, NUMBER, "worker"},
      {"LINK", 8, LINK, "port.link_up"},
      {"IN/s", 6, RATE, "port.rx_datagrams", "port.shm_rx_datagrams"},
      {"OUT/s", 7, RATE, "port.tx_datagrams", "port.shm_tx_datagrams"},
      {"PORT", 0, LABEL, "port"}}},
    {"writers",
     {"guid"},
     {{"DOMAIN", -6, NUMBER, "domain"},
      {"READERS", 8, LEVEL, "writer.matched"},
      {"SENT/s", 7, RATE, "writer.sent"},
      {"UNSENT", 8, LEVEL, "writer.unsent"},
      {"UNACKNOWLEDGED", 14, LEVEL, "writer.unacknowledged"},
      {"WRITER OF", 0, LABEL, "topic"}}},
    {"readers",
     {"guid"},
     {{"DOMAIN", -6, NUMBER, "domain"},
      {"WRITERS", 8, LEVEL, "reader.matched"},
      {"IN/s", 7, RATE, "reader.delivered"},
      {"UNREAD", 8, LEVEL, "reader.unread"},
      {"LOST", 14, LEVEL, "reader.lost"},
      {"READER OF", 0, LABEL, "topic"}}},
};

struct drawing {
    struct cli_screen screen;
    const json_t *meanings;
    long lines_left; /* below zero once some have not fitted */
    const json_t *engine;
    double seconds; /* that rates are taken over */
};

struct row {
    const json_t *now;
    const json_t *before; /* or NULL */
};

struct cell {
    char text[48];
};

static bool begin_line(struct drawing *drawing)
{
    return --drawing->lines_left >= 0;
}

static double growth(struct row row, const char *name)
{
    return name ? (double)(cli_counter(row.now, name) - cli_counter(row.before, name)) : 0;
}

static struct cell rate_of(const struct drawing *drawing, double amount)
{
    struct cell cell;
    double rate = amount / drawing->seconds;
    if (rate >= 1e5)
        snprintf(cell.text, sizeof cell.text, "%.*f%c", rate < 1e6 ? 0 : 1,
                 rate / (rate < 1e6 ? 1e3 : 1e6), rate < 1e6 ? 'k' : 'M');
    else
        snprintf(cell.text, sizeof cell.text, "%.*f", rate > 0 && rate < 10, rate);
    return cell;
}

static struct cell share_of(struct row row, const char *name)
{
    struct cell cell = {"-"};
    double all = growth(row, "worker.working_ns") + growth(row, "worker.spinning_ns") +
                 growth(row, "worker.asleep_ns");
    if (all > 0)
        snprintf(cell.text, sizeof cell.text, "%.1f%%", 100 * growth(row, name) / all);
    return cell;
}

static struct cell fullest_ring(const json_t *engine, const json_t *worker)
{
    struct cell cell = {"all empty"};
    const json_t *rings = json_object_get(engine, "rings");
    double most = 0;
    for (size_t i = 0; i < json_array_size(rings); i++) {
        const json_t *ring = json_array_get(rings, i);
        double fill = (double)cli_counter(ring, "ring.used_bytes") /
                      (double)bora_max((uint64_t)cli_counter(ring, "ring.size_bytes"), 1);
        if (fill <= most ||
            !json_equal(json_object_get(ring, "worker"), json_object_get(worker, "worker")))
            continue;
        most = fill;
        snprintf(cell.text, sizeof cell.text, "%.1f%% %s", 100 * fill, cli_text_of(ring, "ring"));
    }
    return cell;
}

static void print_cell(const struct drawing *drawing, const struct column *column, struct row row)
{
    struct cell cell = {""};
    const char *text = NULL;
    enum cli_style style = CLI_PLAIN;
    switch (column->form) {
    case LABEL:
        text = cli_text_of(row.now, column->name);
        break;
    case NUMBER:
    case LEVEL:
        snprintf(cell.text, sizeof cell.text, "%" JSON_INTEGER_FORMAT,
                 column->form == LEVEL
                     ? cli_counter(row.now, column->name)
                     : json_integer_value(json_object_get(row.now, column->name)));
        break;
    case RATE:
        cell = rate_of(drawing, growth(row, column->name) + growth(row, column->addend));
        break;
    case SHARE:
        cell = share_of(row, column->name);
        break;
    case LINK:
        style = cli_counter(row.now, column->name) ? CLI_PLAIN : CLI_BAD;
        text = style == CLI_BAD ? "down" : "up";
        break;
    case FULLEST_RING:
        cell = fullest_ring(drawing->engine, row.now);
        break;
    }
    cli_print(style, "  %*s", column->width, text ? text : cell.text);
}

static bool has_column(const struct table *table, const char *name)
{
    for (size_t i = 0; table && i < MOST_COLUMNS; i++) {
        const struct column *column = &table->columns[i];
        if ((column->name && !strcmp(column->name, name)) ||
            (column->addend && !strcmp(column->addend, name)))
            return true;
    }
    return false;
}

/* These counters repeat what a column shows, so they are not listed under each row. */
static bool is_routine(const char *name)
{
    return !strcmp(name, "writer.written") || !strcmp(name, "writer.sent") ||
           !strcmp(name, "reader.delivered");
}

static bool is_loss(const char *meaning)
{
    static const char *const verdicts[] = {"dropped", "rejected", "refused", "lost", "not sent"};
    for (size_t i = 0; i < BORA_LENGTH(verdicts); i++)
        if (!strncmp(meaning, verdicts[i], strlen(verdicts[i])))
            return true;
    return false;
}

static bool is_listed(const struct drawing *drawing, const struct table *table, const char *name,
                      const json_t *value)
{
    return drawing->screen.zeros ||
           (json_integer_value(value) && !has_column(table, name) && !is_routine(name));
}

/* Under a row: each counter that has no column, with its total, its rate and its meaning. */
static void print_others(struct drawing *drawing, const struct table *table, struct row row)
{
    const char *name;
    json_t *value;
    json_object_foreach(json_object_get(row.now, "counters"), name, value) {
        if (!is_listed(drawing, table, name, value) || !begin_line(drawing))
            continue;
        const char *meaning = cli_text_of(drawing->meanings, name);
        double added = growth(row, name);
        enum cli_style style = CLI_FAINT;
        if (is_loss(meaning) && json_integer_value(value))
            style = added > 0 ? CLI_BAD : CLI_WARNING;
        cli_print(style, "    %14" JSON_INTEGER_FORMAT " %7s/s  %s (%s)\n",
                  json_integer_value(value), rate_of(drawing, added).text, name, meaning);
    }
}

static char *identity_of(const struct table *table, const json_t *scope)
{
    json_auto_t *labels = json_array();
    for (size_t i = 0; i < BORA_LENGTH(table->identity) && table->identity[i]; i++)
        json_array_append(labels, json_object_get(scope, table->identity[i]));
    return cli_need(json_dumps(labels, 0));
}

static void print_table(struct drawing *drawing, const struct table *table, const json_t *before)
{
    const json_t *scopes = json_object_get(drawing->engine, table->scopes);
    const json_t *former_scopes = json_object_get(before, table->scopes);
    json_auto_t *former = json_object();
    for (size_t i = 0; i < json_array_size(former_scopes); i++) {
        CLI_AUTO char *identity = identity_of(table, json_array_get(former_scopes, i));
        json_object_set(former, identity, json_array_get(former_scopes, i));
    }
    if (json_array_size(scopes) && begin_line(drawing)) {
        for (size_t i = 0; i < MOST_COLUMNS && table->columns[i].heading; i++)
            cli_print(CLI_BOLD, "  %*s", table->columns[i].width, table->columns[i].heading);
        putchar('\n');
    }
    for (size_t index = 0; index < json_array_size(scopes); index++) {
        CLI_AUTO char *identity = identity_of(table, json_array_get(scopes, index));
        struct row row = {json_array_get(scopes, index), json_object_get(former, identity)};
        if (begin_line(drawing)) {
            for (size_t i = 0; i < MOST_COLUMNS && table->columns[i].heading; i++)
                print_cell(drawing, &table->columns[i], row);
            putchar('\n');
        }
        print_others(drawing, table, row);
    }
}

static void print_control(struct drawing *drawing, const json_t *before)
{
    struct row row = {json_object_get(drawing->engine, "control"),
                      json_object_get(before, "control")};
    bool any = false;
    const char *name;
    json_t *value;
    json_object_foreach(json_object_get(row.now, "counters"), name, value) {
        any |= is_listed(drawing, NULL, name, value);
    }
    if (any && begin_line(drawing))
        cli_print(CLI_BOLD, "  CONTROL\n");
    print_others(drawing, NULL, row);
}

static const json_t *find_engine(const json_t *engines, const json_t *engine)
{
    for (size_t i = 0; i < json_array_size(engines); i++) {
        const json_t *other = json_array_get(engines, i);
        if (!strcmp(cli_text_of(other, "engine"), cli_text_of(engine, "engine")))
            return other;
    }
    return NULL;
}

static void print_engine(struct drawing *drawing, const json_t *before)
{
    const json_t *engine = drawing->engine;
    double elapsed = growth((struct row){engine, before}, "engine.uptime_ns");
    drawing->seconds = elapsed > 0 ? elapsed / 1e9 : 1;
    if (begin_line(drawing)) {
        json_int_t up = cli_counter(engine, "engine.uptime_ns") / 1000000000;
        cli_print(CLI_BOLD, "%s", cli_text_of(engine, "process"));
        cli_print(CLI_PLAIN, "  pid %lld  engine %s  ",
                  json_integer_value(json_object_get(engine, "pid")),
                  cli_text_of(engine, "engine"));
        if (*cli_text_of(engine, "error"))
            cli_print(CLI_BAD, "%s\n", cli_text_of(engine, "error"));
        else
            printf("up %lld:%02lld:%02lld  peers %lld\n", up / 3600, up / 60 % 60, up % 60,
                   cli_counter(engine, "engine.peers"));
    }
    for (size_t i = 0; i < BORA_LENGTH(tables); i++)
        print_table(drawing, &tables[i], before);
    print_control(drawing, before);
}

void cli_draw_screen(struct cli_screen screen, const struct cli_snapshots *now,
                     const struct cli_snapshots *before)
{
    struct drawing drawing = {.screen = screen, .meanings = now->meanings, .lines_left = LONG_MAX};
    struct winsize window;
    if (screen.live && ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_row > 2)
        drawing.lines_left = window.ws_row - 2;
    if (screen.live)
        fputs("\033[H\033[J\033[?7l", stdout); /* home, erase, and cut long lines */
    for (size_t i = 0; i < json_array_size(now->engines); i++) {
        if (i > 0 && begin_line(&drawing))
            putchar('\n');
        drawing.engine = json_array_get(now->engines, i);
        print_engine(&drawing, find_engine(before->engines, drawing.engine));
    }
    if (!json_array_size(now->engines))
        cli_print(CLI_FAINT, "Waiting for a Bora process.\n");
    if (drawing.lines_left < 0)
        cli_print(CLI_FAINT, "%ld more lines: name a process, or pipe this to a pager.\n",
                  -drawing.lines_left);
    if (screen.live)
        fputs("\033[?7h", stdout);
}
