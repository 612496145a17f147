#include "api/tools/cli/recording/bag_writer.h"

#include "api/tools/cli/recording/bag_format.h"
#include "api/tools/cli/recording/ros.h"
#include "api/types/xtypes/interpreter.h"
#include "api/types/xtypes/print.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* With a write-ahead log, other programs can read the file meanwhile without holding this one up.
 * Like Humble, it leaves `metadata` empty: ROS works that out from the other tables. */
static const char schema[] = CLI_WAIT_FOR_LOCKS
    "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; BEGIN;"
    "CREATE TABLE schema(schema_version INTEGER PRIMARY KEY, ros_distro TEXT NOT NULL);"
    "CREATE TABLE metadata(id INTEGER PRIMARY KEY, metadata_version INTEGER NOT NULL,"
    " metadata TEXT NOT NULL);"
    "CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT NOT NULL, type TEXT NOT NULL,"
    " serialization_format TEXT NOT NULL, offered_qos_profiles TEXT NOT NULL,"
    " type_description_hash TEXT NOT NULL);"
    "CREATE TABLE message_definitions(id INTEGER PRIMARY KEY, topic_type TEXT NOT NULL,"
    " encoding TEXT NOT NULL, encoded_message_definition TEXT NOT NULL,"
    " type_description_hash TEXT NOT NULL);"
    "CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER NOT NULL,"
    " timestamp INTEGER NOT NULL, data BLOB NOT NULL);"
    "CREATE INDEX timestamp_idx ON messages(timestamp ASC);"
    "CREATE TABLE bora_format(version INTEGER NOT NULL);"
    "CREATE TABLE bora_writers(id INTEGER PRIMARY KEY, topic_id INTEGER NOT NULL,"
    " name TEXT NOT NULL, topic TEXT NOT NULL, type TEXT NOT NULL, keyed INTEGER NOT NULL,"
    " type_objects BLOB NOT NULL, qos TEXT NOT NULL);"
    "CREATE TABLE bora_events(id INTEGER PRIMARY KEY, writer_id INTEGER NOT NULL,"
    " kind INTEGER NOT NULL, timestamp INTEGER NOT NULL, source_time INTEGER NOT NULL,"
    " count INTEGER NOT NULL, key_hash BLOB NOT NULL, message_id INTEGER, data BLOB NOT NULL,"
    " checksum INTEGER NOT NULL);"
    "CREATE INDEX bora_events_by_time ON bora_events(timestamp);"
    "CREATE INDEX bora_topics_by_name ON topics(name, type);";

/* For statements that are seldom run. */
#define EXECUTE_ONCE(database, sql, ...)                          \
    do {                                                          \
        sqlite3_stmt *once = cli_database_prepare(database, sql); \
        cli_database_execute(database, once, __VA_ARGS__);        \
        sqlite3_finalize(once);                                   \
    } while (0)

/* The old file's log goes too, so that a program which still has them open cannot touch the new. */
static void remove_recording(const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return;
    for (const char *const *suffix = (const char *[]){"", "-wal", "-shm", NULL}; *suffix;
         suffix++) {
        char *name = cli_format("%s%s", path, *suffix);
        unlink(name);
        free(name);
    }
}

bool cli_bag_writer_create(struct cli_bag_writer *bag, const char *path, bool overwrite)
{
    struct cli_database *database = &bag->database;
    *bag = (struct cli_bag_writer){0};
    if (overwrite)
        remove_recording(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0) {
        database->error = errno == EEXIST && !overwrite
                              ? cli_format("%s exists already; --overwrite replaces it", path)
                              : cli_format("%s cannot be created: %m", path);
        return false;
    }
    close(fd);
    cli_database_open(database, path, SQLITE_OPEN_READWRITE);
    cli_database_run(database, schema);
    EXECUTE_ONCE(database, "INSERT INTO schema VALUES(?, '')", "i",
                 (int64_t)CLI_ROS_SCHEMA_VERSION);
    EXECUTE_ONCE(database, "INSERT INTO bora_format VALUES(?)", "i", (int64_t)CLI_BAG_VERSION);
    bag->insert_message = cli_database_prepare(database, "INSERT INTO messages VALUES(NULL,?,?,?)");
    bag->insert_event = cli_database_prepare(
        database, "INSERT INTO bora_events VALUES(NULL,?,?,?,?,?,?,nullif(?, 0),?,?)");
    if (cli_bag_commit(bag, true))
        return true;
    remove_recording(path);
    return false;
}

static void begin(struct cli_database *database)
{
    if (!database->error && sqlite3_get_autocommit(database->handle))
        cli_database_run(database, "BEGIN");
}

/* 0 if it is not there. */
static int64_t find_topic(struct cli_database *database, const char *name, const char *type)
{
    sqlite3_stmt *query =
        cli_database_prepare(database, "SELECT id FROM topics WHERE name = ? AND type = ?");
    sqlite3_bind_text(query, 1, name, -1, SQLITE_STATIC);
    sqlite3_bind_text(query, 2, type, -1, SQLITE_STATIC);
    int64_t id = cli_database_next(database, query) ? sqlite3_column_int64(query, 0) : 0;
    sqlite3_finalize(query);
    return id;
}

static void add_definition(struct cli_database *database, const bora_type *type)
{
    char *idl;
    size_t size;
    FILE *out = cli_need(open_memstream(&idl, &size));
    cli_need(bora_print_idl(out, bora_interpreted_type(type->interpreter)) == 0 ? out : NULL);
    fclose(out);
    EXECUTE_ONCE(database,
                 "INSERT INTO message_definitions SELECT NULL, ?1, 'omgidl', ?2, '' WHERE NOT "
                 "EXISTS (SELECT * FROM message_definitions WHERE topic_type = ?1)",
                 "tt", type->name, idl);
    free(idl);
}

/* A ROS type gets no definition, since the IDL that DDS sees is not the one that ROS expects. */
static int64_t add_to_topic(struct cli_database *database, const struct cli_profile *profile)
{
    char *name = cli_topic_to_ros(profile->topic), *type = cli_type_to_ros(profile->type->name);
    char *qos = cli_qos_to_ros(&profile->qos);
    int64_t id = find_topic(database, name, type);
    if (id) {
        EXECUTE_ONCE(database,
                     "UPDATE topics SET offered_qos_profiles = offered_qos_profiles || ?1 "
                     "WHERE id = ?2 AND NOT instr(offered_qos_profiles, ?1)",
                     "ti", qos, id);
    } else {
        EXECUTE_ONCE(database, "INSERT INTO topics VALUES(NULL, ?, ?, 'cdr', ?, '')", "ttt", name,
                     type, qos);
        id = sqlite3_last_insert_rowid(database->handle);
    }
    if (profile->saved_type.size && strcmp(type, profile->type->name) == 0)
        add_definition(database, profile->type);
    free(name);
    free(type);
    free(qos);
    return id;
}

void cli_bag_add_writer(struct cli_bag_writer *bag, const char *name,
                        const struct cli_profile *profile)
{
    begin(&bag->database);
    int64_t topic_id = add_to_topic(&bag->database, profile);
    bag->topic_ids = cli_need(reallocarray(bag->topic_ids, bag->writers + 1, sizeof(int64_t)));
    bag->topic_ids[bag->writers++] = topic_id;
    EXECUTE_ONCE(&bag->database, "INSERT INTO bora_writers VALUES(?,?,?,?,?,?,?,?)", "iitttibt",
                 (int64_t)bag->writers, topic_id, name, profile->topic, profile->type->name,
                 (int64_t)profile->type->keyed, profile->saved_type, profile->saved_qos);
}

void cli_bag_add_event(struct cli_bag_writer *bag, const struct cli_event *event)
{
    static const uint8_t no_hash[BORA_KEY_HASH_SIZE];
    struct cli_database *database = &bag->database;
    bora_bytes bytes = {event->bytes, event->size}, hash = {event->key_hash, sizeof no_hash};
    int64_t message_id = 0;
    begin(database);
    if (event->kind == CLI_EVENT_DATA &&
        cli_database_execute(database, bag->insert_message, "iib", bag->topic_ids[event->writer],
                             event->timestamp, bytes))
        message_id = sqlite3_last_insert_rowid(database->handle);
    if (memcmp(hash.data, no_hash, hash.size) == 0)
        hash.size = 0;
    cli_database_execute(database, bag->insert_event, "iiiiibibi", (int64_t)event->writer + 1,
                         (int64_t)event->kind, event->timestamp, event->source_time,
                         (int64_t)event->count, hash, message_id,
                         message_id ? (bora_bytes){0} : bytes, cli_bag_checksum(bytes));
}

bool cli_bag_commit(struct cli_bag_writer *bag, bool sync)
{
    struct cli_database *database = &bag->database;
    if (!database->error && !sqlite3_get_autocommit(database->handle))
        cli_database_run(database, "COMMIT");
    if (sync)
        cli_database_run(database, "PRAGMA wal_checkpoint(PASSIVE)");
    return !database->error;
}

/* If the disk is full or the file has another reader, the log stays beside it and loses nothing. */
void cli_bag_writer_close(struct cli_bag_writer *bag)
{
    if (bag->database.handle) {
        cli_database_recover(&bag->database);
        cli_database_run(&bag->database, "PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE");
    }
    cli_database_close(&bag->database);
    free(bag->topic_ids);
}
