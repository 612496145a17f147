#include "api/tools/cli/durability/store.h"

#include "api/tools/cli/store/database.h"
#include "engine/wire/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <md5.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define APPLICATION_ID 0x426f7261 /* "Bora" */

/* Bits of a sample's `flags`. */
enum {
    DISPOSED = 1,
    MADE_UP_HASH = 2
};

/* SQLite checks its own structure but not the values, so rows have checksums. */
static const char schema[] =
    "CREATE TABLE profile (id INTEGER PRIMARY KEY, topic TEXT, type_name TEXT, keyed INTEGER, "
    "type BLOB, qos TEXT, checksum INTEGER);"
    "CREATE TABLE sample (id INTEGER PRIMARY KEY, profile INTEGER, flags INTEGER, "
    "sequence INTEGER, source_time INTEGER, stored_at INTEGER, key_hash BLOB, writer BLOB, "
    "checksum INTEGER, bytes BLOB);"
    "CREATE TABLE writer (guid BLOB UNIQUE, sequence INTEGER, source_time INTEGER, "
    "checksum INTEGER);";

struct array {
    void *items;
    size_t count, capacity;
};

#define APPEND(array, ...) \
    (*(__typeof__(__VA_ARGS__) *)grow(array, sizeof(__VA_ARGS__)) = (__VA_ARGS__))

struct new_sample {
    int64_t profile; /* 0 if it has been removed again */
    struct cli_row row;
};

struct new_profile {
    int64_t id;
    const struct cli_profile *profile;
};

struct loaded_profile {
    int64_t id;
    void *owner;
};

struct cli_store {
    struct cli_database database;
    int directory; /* its descriptor, which holds the lock */
    sqlite3_stmt *insert_profile, *insert_sample, *delete_sample, *replace_writer;
    int64_t last_profile;
    int64_t last_committed; /* the ids of `samples` follow on from this */
    struct array profiles, samples, removals, progress;
};

static void *grow(struct array *array, size_t item_size)
{
    if (array->count == array->capacity) {
        array->capacity = 2 * array->capacity + 16;
        array->items = cli_need(reallocarray(array->items, array->capacity, item_size));
    }
    return (char *)array->items + array->count++ * item_size;
}

/* `parts` ends with a zeroed one. */
static int64_t checksum(const int64_t *numbers, size_t count, const bora_bytes *parts)
{
    MD5_CTX md5;
    uint8_t bytes[MD5_DIGEST_LENGTH];
    MD5Init(&md5);
    for (size_t i = 0; i < count; i++)
        MD5Update(&md5, bytes, (size_t)(bora_store64(bytes, (uint64_t)numbers[i]) - bytes));
    for (; parts->data; parts++)
        MD5Update(&md5, parts->data, parts->size);
    MD5Final(bytes, &md5);
    return (int64_t)bora_load64(bytes);
}

static bora_bytes text(const char *string)
{
    return (bora_bytes){string, strlen(string) + 1};
}

#define BYTES_OF(object) ((bora_bytes){&(object), sizeof(object)})

static int64_t flags_of(const bora_stored_sample *sample)
{
    return (sample->kind == BORA_SAMPLE_DISPOSED ? DISPOSED : 0) |
           (sample->made_up_hash ? MADE_UP_HASH : 0);
}

static int64_t sample_checksum(int64_t profile, const struct cli_row *row)
{
    const bora_stored_sample *sample = &row->sample;
    const int64_t numbers[] = {row->id,          profile,
                               flags_of(sample), (int64_t)sample->sequence,
                               row->stored_at,   sample->source_time};
    return checksum(
        numbers, BORA_LENGTH(numbers),
        (bora_bytes[]){BYTES_OF(sample->key_hash), BYTES_OF(sample->writer), sample->bytes, {0}});
}

static int64_t profile_checksum(int64_t id, const struct cli_profile *profile)
{
    return checksum((int64_t[]){id, profile->type->keyed}, 2,
                    (bora_bytes[]){text(profile->topic),
                                   text(profile->type->name),
                                   text(profile->saved_qos),
                                   profile->saved_type,
                                   {0}});
}

static int64_t progress_checksum(const struct cli_progress *progress)
{
    return checksum((int64_t[]){(int64_t)progress->sequence, progress->source_time}, 2,
                    (bora_bytes[]){BYTES_OF(progress->writer), {0}});
}

/* A new name lasts through a power cut only once its directory has been synced. */
static bool sync_parent(int directory)
{
    int parent = openat(directory, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool synced = parent >= 0 && fsync(parent) == 0;
    if (parent >= 0)
        close(parent);
    return synced;
}

static bool lock_directory(struct cli_store *store, const char *path)
{
    bool made = mkdir(path, 0777) == 0;
    if (!made && errno != EEXIST)
        return !cli_fail("cannot make the directory %s: %m", path);
    store->directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (store->directory < 0 || (made && !sync_parent(store->directory)))
        return !cli_fail("cannot open the directory %s: %m", path);
    if (flock(store->directory, LOCK_EX | LOCK_NB) == 0)
        return true;
    return errno == EWOULDBLOCK
               ? !cli_fail("%s is in use by another durability service: stop that one, or give "
                           "this one a store of its own",
                           path)
               : !cli_fail("cannot lock %s: %m", path);
}

/* It is made under another name, so that a store without its tables can only be a damaged one. */
static bool create(struct cli_store *store, const char *path)
{
    char *draft = cli_format("%s.new", path), *log = cli_format("%s-wal", path);
    char *sql = cli_format("PRAGMA journal_mode = OFF; BEGIN; PRAGMA application_id = %d; PRAGMA "
                           "user_version = %d; %s COMMIT",
                           APPLICATION_ID, CLI_STORE_VERSION, schema);
    struct cli_database database = {0};
    int status = EXIT_SUCCESS;
    unlink(draft);
    if (access(log, F_OK) == 0)
        status = cli_fail("%s is missing, although %s is there: restore it, or move that away",
                          path, log);
    else if (!cli_database_open(&database, draft, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE) ||
             !cli_database_run(&database, sql))
        status = cli_fail("%s", database.error);
    cli_database_close(&database);
    if (status == EXIT_SUCCESS && (rename(draft, path) < 0 || fsync(store->directory) < 0))
        status = cli_fail("cannot make %s: %m", path);
    unlink(draft);
    free(draft);
    free(log);
    free(sql);
    return status == EXIT_SUCCESS;
}

static bool check_format(struct cli_database *database)
{
    int64_t version = cli_database_number(database, "PRAGMA user_version");
    if (cli_database_number(database, "PRAGMA application_id") != APPLICATION_ID || version < 1)
        return cli_database_fail(database, "is damaged, or is no durability store");
    if (version > CLI_STORE_VERSION)
        return cli_database_fail(database,
                                 "is of format %" PRId64 ", from a newer Bora: this one reads up "
                                 "to format %d",
                                 version, CLI_STORE_VERSION);
    sqlite3_stmt *check = cli_database_prepare(database, "PRAGMA quick_check(1)");
    if (cli_database_next(database, check) && strcmp(cli_column_text(check, 0), "ok") != 0)
        cli_database_fail(database, "is damaged: SQLite's integrity check fails");
    sqlite3_finalize(check);
    return !database->error;
}

static bool open_file(struct cli_store *store, const char *path)
{
    struct cli_database *database = &store->database;
    /* Closing would otherwise copy the log into a file that has just been found damaged. */
    if (cli_database_open(database, path, SQLITE_OPEN_READWRITE))
        sqlite3_db_config(database->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    if (!database->error && sqlite3_db_readonly(database->handle, "main"))
        cli_database_fail(database, "cannot be written: it is read-only");
    /* With one user the log needs no shared memory. FULL syncs it at each commit. */
    cli_database_run(database, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL; "
                               "PRAGMA secure_delete = OFF; PRAGMA journal_size_limit = 16777216");
    check_format(database);
    store->insert_profile =
        cli_database_prepare(database, "INSERT INTO profile VALUES (?, ?, ?, ?, ?, ?, ?)");
    store->insert_sample =
        cli_database_prepare(database, "INSERT INTO sample VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    store->delete_sample = cli_database_prepare(database, "DELETE FROM sample WHERE id = ?");
    store->replace_writer =
        cli_database_prepare(database, "REPLACE INTO writer VALUES (?, ?, ?, ?)");
    store->last_profile = cli_database_number(database, "SELECT max(id) FROM profile");
    store->last_committed = cli_database_number(database, "SELECT max(id) FROM sample");
    return !database->error || !cli_fail("%s", database->error);
}

struct cli_store *cli_store_open(const char *directory)
{
    struct cli_store *store = cli_need(calloc(1, sizeof *store));
    store->directory = -1;
    char *path = cli_format("%s/durability.db", directory);
    struct stat status;
    bool opened = lock_directory(store, directory) &&
                  (lstat(path, &status) == 0 || errno != ENOENT || create(store, path)) &&
                  open_file(store, path);
    free(path);
    if (!opened)
        cli_store_close(store);
    return opened ? store : NULL;
}

static void forget_changes(struct cli_store *store)
{
    const struct new_sample *samples = store->samples.items;
    for (size_t i = 0; i < store->samples.count; i++)
        free((void *)samples[i].row.sample.bytes.data);
    store->last_committed += (int64_t)store->samples.count;
    store->profiles.count = store->samples.count = store->removals.count = store->progress.count =
        0;
}

void cli_store_close(struct cli_store *store)
{
    if (!store)
        return;
    cli_database_close(&store->database);
    if (store->directory >= 0)
        close(store->directory);
    forget_changes(store);
    free(store->profiles.items);
    free(store->samples.items);
    free(store->removals.items);
    free(store->progress.items);
    free(store);
}

static void copy_column(void *to, size_t size, sqlite3_stmt *query, int column)
{
    bora_bytes bytes = cli_column_bytes(query, column);
    memcpy(to, bytes.data, bora_min(size, bytes.size));
}

/* Profiles that no sample has are left over from earlier runs, and are passed by. */
static void load_profiles(struct cli_database *database, const struct cli_store_visitor *visitor,
                          struct array *loaded)
{
    sqlite3_stmt *query = cli_database_prepare(
        database, "SELECT * FROM profile WHERE id IN (SELECT profile FROM sample) ORDER BY id");
    while (cli_database_next(database, query)) {
        int64_t id = sqlite3_column_int64(query, 0);
        struct cli_profile profile;
        if (cli_profile_restore(&profile, cli_column_text(query, 1), cli_column_text(query, 2),
                                sqlite3_column_int(query, 3), cli_column_bytes(query, 4),
                                cli_column_text(query, 5)) &&
            profile_checksum(id, &profile) == sqlite3_column_int64(query, 6)) {
            void *owner = visitor->on_profile(visitor->context, id, &profile);
            APPEND(loaded, (struct loaded_profile){id, owner});
        } else {
            cli_profile_free(&profile);
            cli_database_fail(database, "is damaged: profile %" PRId64 " has changed", id);
        }
    }
}

static int by_id(const void *id, const void *profile)
{
    int64_t one = *(const int64_t *)id, other = ((const struct loaded_profile *)profile)->id;
    return (one > other) - (one < other);
}

static void load_samples(struct cli_database *database, const struct cli_store_visitor *visitor,
                         const struct array *loaded)
{
    sqlite3_stmt *query = cli_database_prepare(database, "SELECT * FROM sample ORDER BY id");
    while (cli_database_next(database, query)) {
        int64_t profile = sqlite3_column_int64(query, 1), flags = sqlite3_column_int64(query, 2);
        struct cli_row row = {
            .id = sqlite3_column_int64(query, 0),
            .stored_at = sqlite3_column_int64(query, 5),
            .sample = {.kind = flags & DISPOSED ? BORA_SAMPLE_DISPOSED : BORA_SAMPLE_DATA,
                       .bytes = cli_column_bytes(query, 9),
                       .made_up_hash = flags & MADE_UP_HASH,
                       .sequence = (uint64_t)sqlite3_column_int64(query, 3),
                       .source_time = sqlite3_column_int64(query, 4)}};
        copy_column(row.sample.key_hash, sizeof row.sample.key_hash, query, 6);
        copy_column(&row.sample.writer, sizeof row.sample.writer, query, 7);
        const struct loaded_profile *found =
            loaded->count ? bsearch(&profile, loaded->items, loaded->count, sizeof *found, by_id)
                          : NULL;
        if (found && sample_checksum(profile, &row) == sqlite3_column_int64(query, 8))
            visitor->on_sample(found->owner, &row);
        else
            cli_database_fail(database, "is damaged: sample %" PRId64 " has changed", row.id);
    }
}

static void load_progress(struct cli_database *database, const struct cli_store_visitor *visitor)
{
    sqlite3_stmt *query = cli_database_prepare(database, "SELECT * FROM writer ORDER BY rowid");
    while (cli_database_next(database, query)) {
        struct cli_progress progress = {.sequence = (uint64_t)sqlite3_column_int64(query, 1),
                                        .source_time = sqlite3_column_int64(query, 2)};
        copy_column(&progress.writer, sizeof progress.writer, query, 0);
        if (progress_checksum(&progress) == sqlite3_column_int64(query, 3))
            visitor->on_progress(visitor->context, &progress);
        else
            cli_database_fail(database, "is damaged: a writer's progress has changed");
    }
}

/* It may fail, as on a full disk, and the next start will try again. */
static void prune(struct cli_database *database)
{
    char *sql = cli_format("DELETE FROM profile WHERE id NOT IN (SELECT profile FROM sample);"
                           "DELETE FROM writer WHERE rowid IN "
                           "(SELECT rowid FROM writer ORDER BY rowid DESC LIMIT -1 OFFSET %d)",
                           CLI_REMEMBERED_WRITERS);
    cli_database_run(database, sql);
    cli_database_recover(database);
    free(sql);
}

bool cli_store_load(struct cli_store *store, const struct cli_store_visitor *visitor)
{
    struct cli_database *database = &store->database;
    struct array loaded = {0};
    load_profiles(database, visitor, &loaded);
    load_samples(database, visitor, &loaded);
    load_progress(database, visitor);
    free(loaded.items);
    if (!cli_database_run(database, "PRAGMA journal_mode = WAL"))
        return !cli_fail("%s", database->error);
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    prune(database);
    return true;
}

int64_t cli_store_add_profile(struct cli_store *store, const struct cli_profile *profile)
{
    int64_t id = ++store->last_profile;
    APPEND(&store->profiles, (struct new_profile){id, profile});
    return id;
}

int64_t cli_store_add_sample(struct cli_store *store, int64_t profile,
                             const bora_stored_sample *sample, bora_timestamp now)
{
    struct cli_row row = {store->last_committed + (int64_t)store->samples.count + 1, now, *sample};
    void *copy = cli_need(malloc(sample->bytes.size + 1));
    if (sample->bytes.size)
        memcpy(copy, sample->bytes.data, sample->bytes.size);
    row.sample.bytes.data = copy;
    APPEND(&store->samples, (struct new_sample){profile, row});
    return row.id;
}

void cli_store_remove_sample(struct cli_store *store, int64_t id)
{
    if (id <= store->last_committed)
        APPEND(&store->removals, id);
    else
        ((struct new_sample *)store->samples.items)[id - store->last_committed - 1].profile = 0;
}

void cli_store_note_progress(struct cli_store *store, const struct cli_progress *progress)
{
    APPEND(&store->progress,
           (struct cli_progress){progress->writer, progress->sequence, progress->source_time});
}

static void write_changes(struct cli_store *store)
{
    struct cli_database *database = &store->database;
    for (size_t i = 0; i < store->removals.count; i++)
        cli_database_execute(database, store->delete_sample, "i",
                             ((const int64_t *)store->removals.items)[i]);
    for (size_t i = 0; i < store->profiles.count; i++) {
        const struct new_profile *added = (const struct new_profile *)store->profiles.items + i;
        const struct cli_profile *profile = added->profile;
        cli_database_execute(database, store->insert_profile, "ittibti", added->id, profile->topic,
                             profile->type->name, (int64_t)profile->type->keyed,
                             profile->saved_type, profile->saved_qos,
                             profile_checksum(added->id, profile));
    }
    for (size_t i = 0; i < store->samples.count && !database->error; i++) {
        const struct new_sample *added = (const struct new_sample *)store->samples.items + i;
        const bora_stored_sample *sample = &added->row.sample;
        if (added->profile)
            cli_database_execute(database, store->insert_sample, "iiiiiibbib", added->row.id,
                                 added->profile, flags_of(sample), (int64_t)sample->sequence,
                                 sample->source_time, added->row.stored_at,
                                 BYTES_OF(sample->key_hash), BYTES_OF(sample->writer),
                                 sample_checksum(added->profile, &added->row), sample->bytes);
    }
    for (size_t i = 0; i < store->progress.count; i++) {
        const struct cli_progress *progress =
            (const struct cli_progress *)store->progress.items + i;
        cli_database_execute(database, store->replace_writer, "biii", BYTES_OF(progress->writer),
                             (int64_t)progress->sequence, progress->source_time,
                             progress_checksum(progress));
    }
}

const char *cli_store_commit(struct cli_store *store)
{
    struct cli_database *database = &store->database;
    if (!store->samples.count && !store->removals.count && !store->progress.count)
        return NULL;
    if (database->error) {
        /* Emptying the log may give back the room that was lacking. */
        cli_database_recover(database);
        cli_database_run(database, "PRAGMA wal_checkpoint(TRUNCATE)");
        cli_database_recover(database);
    }
    cli_database_run(database, "BEGIN");
    write_changes(store);
    if (cli_database_run(database, "COMMIT"))
        forget_changes(store);
    return database->error;
}
