/* An SQLite file. Every failure is put into words that name the file and the cause.
 *
 * The first failure sticks: later calls do nothing and fail too, until cli_database_recover(). So a
 * run of statements needs one check, at its end. For one thread at a time. */
#pragma once

#include "api/tools/cli/base/output.h"

#include <bora/qos.h>

#include <sqlite3.h>

struct cli_database {
    sqlite3 *handle;
    char *path;
    char *error; /* NULL, or a sentence without its full stop */
};

/* `flags` are sqlite3_open_v2()'s, and `path` is always a file's name, never a URI. Even after a
 * failure, the database goes to cli_database_close(). */
bool cli_database_open(struct cli_database *database, const char *path, int flags);

/* Also frees its statements, and rolls back what has not been committed. Zeroed is closed. */
void cli_database_close(struct cli_database *database);

/* Runs statements that have no parameters, and ignores their rows. */
bool cli_database_run(struct cli_database *database, const char *sql);

/* The first column of the first row, as of "PRAGMA user_version"; 0 if there is none. */
int64_t cli_database_number(struct cli_database *database, const char *sql);

/* The statement lasts until the database is closed, or until sqlite3_finalize(). NULL on failure,
 * which the calls below accept. */
sqlite3_stmt *cli_database_prepare(struct cli_database *database, const char *sql);

/* Binds parameters from the first, and runs the statement to its end. `types` has a letter for
 * each: i for an int64_t, t for a string or NULL, and b for a bora_bytes. Nothing is copied. */
bool cli_database_execute(struct cli_database *database, sqlite3_stmt *statement, const char *types,
                          ...);

/* Steps to a query's next row. False at the end, or on failure; it can then be run again. */
bool cli_database_next(struct cli_database *database, sqlite3_stmt *statement);

/* A column of that row, until the next step. NULL becomes empty. */
bora_bytes cli_column_bytes(sqlite3_stmt *statement, int column);
const char *cli_column_text(sqlite3_stmt *statement, int column);

/* Records a failure that the caller has found. The text follows the file's name. Returns false. */
bool cli_database_fail(struct cli_database *database, const char *format, ...) CLI_FORMAT(2);

/* Rolls back any transaction and forgets the failure, so that the work can be tried again. */
void cli_database_recover(struct cli_database *database);
