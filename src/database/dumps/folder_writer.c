/* Writes a mongodump folder. A file is open only while it is written to. */
#include "database/dumps/file_name.h"
#include "database/dumps/metadata.h"
#include "database/dumps/writer_format.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool write_file(const struct dump_draft *draft, struct collection_name name,
                       const char *ending, int flags, struct span bytes, struct failure *failure)
{
    char folder[PATH_MAX];
    char path[PATH_MAX];
    if (!file_name_join(folder, draft->staged, name.database, failure) ||
        !file_name_join(path, folder, file_name_escape(name.name, ending).text, failure))
        return false;
    int descriptor = open(path, flags | O_WRONLY | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return failure_errno(failure, draft->path);
    bool ok = draft_write(draft, descriptor, bytes, failure);
    if (close(descriptor) != 0 && ok)
        return failure_errno(failure, draft->path);
    return ok;
}

static bool write_bson(const struct dump_draft *draft, const struct collection *collection,
                       int flags, struct span documents, struct failure *failure)
{
    char room[WRITER_NAME_SIZE];
    struct collection_name name = {collection->name.database, writer_data_name(collection, &room)};
    return write_file(draft, name, ".bson", flags, documents, failure);
}

static bool define(struct dump_writer *writer, const struct collection *collection,
                   struct span metadata, struct failure *failure)
{
    const struct dump_draft *draft = &writer->draft;
    struct collection_name name = collection->name;
    if (*name.database == '.' || strchr(name.database, '/'))
        return failure_request(failure, "its database's name starts with a dot, or has a slash");
    char folder[PATH_MAX];
    if (!file_name_join(folder, draft->staged, name.database, failure))
        return false;
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return failure_errno(failure, draft->path);
    if (!write_file(draft, name, METADATA_SUFFIX, O_CREAT | O_EXCL, metadata, failure))
        return false;
    return collection->kind == COLLECTION_VIEW ||
           write_bson(draft, collection, O_CREAT | O_EXCL, SPAN(""), failure);
}

static bool write_documents(struct dump_writer *writer, size_t collection, struct span documents,
                            struct failure *failure)
{
    return write_bson(&writer->draft, listing_at(&writer->listing, collection), O_APPEND, documents,
                      failure);
}

static bool write_prelude(struct dump_writer *writer, struct failure *failure)
{
    if (!*writer->server_version)
        return true;
    struct buffer text = {0};
    buffer_format(&text, "{\"ServerVersion\":\"%s\"}", writer->server_version);
    bool ok = write_file(&writer->draft, (struct collection_name){"", "prelude"}, ".json",
                         O_CREAT | O_EXCL, buffer_span(&text), failure);
    buffer_free(&text);
    return ok;
}

static bool start(struct dump_writer *writer, const char *path, struct failure *failure)
{
    return draft_start_folder(&writer->draft, path, failure);
}

const struct writer_format folder_writer_format = {
    .size = sizeof(struct dump_writer),
    .default_database = "",
    .start = start,
    .define = define,
    .write = write_documents,
    .finish = write_prelude,
};
