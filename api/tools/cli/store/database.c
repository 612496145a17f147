#include "api/tools/cli/store/database.h"

#include <libgen.h>
#include <string.h>
#include <unistd.h>

bool cli_database_fail(struct cli_database *database, const char *format, ...)
{
    if (database->error)
        return false;
    va_list values;
    va_start(values, format);
    char *text = NULL;
    cli_need(vasprintf(&text, format, values) < 0 ? NULL : text);
    va_end(values);
    database->error = cli_format("%s %s", database->path, text);
    free(text);
    return false;
}

static bool check(struct cli_database *database, int code)
{
    if (code == SQLITE_OK || code == SQLITE_DONE)
        return true;
    int cause = database->handle ? sqlite3_system_errno(database->handle) : 0;
    const char *message = sqlite3_errmsg(database->handle);
    switch (code) {
    case SQLITE_FULL:
        return cli_database_fail(database, "cannot be written: the disk is full");
    case SQLITE_BUSY:
        return cli_database_fail(database, "is in use by another program");
    case SQLITE_CORRUPT:
        return cli_database_fail(database, "is damaged: %s", message);
    case SQLITE_NOTADB:
        return cli_database_fail(database, "is damaged, or is no SQLite file");
    case SQLITE_READONLY:
        return cli_database_fail(database, "cannot be written: it or its directory is read-only");
    case SQLITE_CANTOPEN:
        return cli_database_fail(database, "cannot be opened: %s",
                                 cause ? strerror(cause) : message);
    default:
        return cli_database_fail(database, "cannot be used: %s",
                                 code == SQLITE_IOERR && cause ? strerror(cause) : message);
    }
}

/* To read a file in WAL mode SQLite makes a log beside it, unless it is told that nobody writes. */
static bool cannot_have_log(const char *path)
{
    CLI_AUTO char *log = cli_format("%s-wal", path);
    CLI_AUTO char *copy = cli_format("%s", path);
    return access(log, F_OK) < 0 && access(dirname(copy), W_OK) < 0;
}

/* Every byte is escaped, since SQLite gives meanings of its own to ":memory:", "?" and the like. */
static char *uri_of(const char *path, const char *query)
{
    char *uri;
    size_t size;
    FILE *out = cli_need(open_memstream(&uri, &size));
    fputs(*path == '/' ? "file:" : "file:./", out);
    for (; *path; path++)
        fprintf(out, "%%%02x", (unsigned char)*path);
    fputs(query, out);
    fclose(out);
    return cli_need(uri);
}

bool cli_database_open(struct cli_database *database, const char *path, int flags)
{
    *database = (struct cli_database){.path = cli_format("%s", path)};
    bool immutable = flags & SQLITE_OPEN_READONLY && cannot_have_log(path);
    CLI_AUTO char *uri = uri_of(path, immutable ? "?immutable=1" : "");
    return check(database, sqlite3_open_v2(uri, &database->handle,
                                           flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL));
}

void cli_database_close(struct cli_database *database)
{
    for (sqlite3_stmt *statement;
         database->handle && (statement = sqlite3_next_stmt(database->handle, NULL));)
        sqlite3_finalize(statement);
    sqlite3_close(database->handle);
    free(database->path);
    free(database->error);
    *database = (struct cli_database){0};
}

bool cli_database_run(struct cli_database *database, const char *sql)
{
    return !database->error &&
           check(database, sqlite3_exec(database->handle, sql, NULL, NULL, NULL));
}

sqlite3_stmt *cli_database_prepare(struct cli_database *database, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    if (!database->error)
        check(database, sqlite3_prepare_v2(database->handle, sql, -1, &statement, NULL));
    return statement;
}

int64_t cli_database_number(struct cli_database *database, const char *sql)
{
    sqlite3_stmt *query = cli_database_prepare(database, sql);
    int64_t number = cli_database_next(database, query) ? sqlite3_column_int64(query, 0) : 0;
    sqlite3_finalize(query);
    return number;
}

bool cli_database_execute(struct cli_database *database, sqlite3_stmt *statement, const char *types,
                          ...)
{
    va_list values;
    va_start(values, types);
    for (int i = 1; !database->error && types[i - 1]; i++) {
        if (types[i - 1] == 'i') {
            check(database, sqlite3_bind_int64(statement, i, va_arg(values, int64_t)));
        } else if (types[i - 1] == 't') {
            check(database,
                  sqlite3_bind_text(statement, i, va_arg(values, const char *), -1, SQLITE_STATIC));
        } else {
            bora_bytes bytes = va_arg(values, bora_bytes);
            check(database, sqlite3_bind_blob64(statement, i, bytes.size ? bytes.data : "",
                                                bytes.size, SQLITE_STATIC));
        }
    }
    va_end(values);
    while (cli_database_next(database, statement)) {
    }
    return !database->error;
}

bool cli_database_next(struct cli_database *database, sqlite3_stmt *statement)
{
    int code = database->error ? SQLITE_DONE : sqlite3_step(statement);
    if (code == SQLITE_ROW)
        return true;
    check(database, code);
    sqlite3_reset(statement);
    return false;
}

bora_bytes cli_column_bytes(sqlite3_stmt *statement, int column)
{
    const void *data = sqlite3_column_blob(statement, column);
    return (bora_bytes){data ? data : "",
                        data ? (size_t)sqlite3_column_bytes(statement, column) : 0};
}

const char *cli_column_text(sqlite3_stmt *statement, int column)
{
    const char *text = (const char *)sqlite3_column_text(statement, column);
    return text ? text : "";
}

void cli_database_recover(struct cli_database *database)
{
    if (!sqlite3_get_autocommit(database->handle))
        sqlite3_exec(database->handle, "ROLLBACK", NULL, NULL, NULL);
    free(database->error);
    database->error = NULL;
}
