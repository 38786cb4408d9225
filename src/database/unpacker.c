/* One reader of libarchive undoes the compression, and feeds a second that finds the members.
 * Alone, it would stop at a tar's end, and so check neither the last checksum nor that the end is
 * real. */
#include "database/unpacker.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>

#define FREE_BYTES ((uint64_t)256 << 20)
#define MAX_RATIO 1000
#define TAR_BLOCK 512
#define COPY_SIZE ((size_t)256 << 10)

struct unpacker {
    struct unpacking_store *store;
    const struct unpacking_job *job;
    struct archive *stream;
    struct archive *members;
    bool is_stream_over;
    struct span block;    /* the latest that the stream gave */
    uint64_t stream_size; /* up to the end of that block */
    uint64_t earlier_packed_size;
    struct failure *failure;
    bool has_failed; /* libarchive's later words would only hide the cause */
    char room[COPY_SIZE];
};

static bool fail(struct unpacker *unpacker, const char *cause)
{
    if (!unpacker->has_failed) {
        failure_set(unpacker->failure, FAILURE_INPUT, "it cannot be unpacked: %s",
                    cause ? cause : "it is cut off or damaged");
        failure_at(unpacker->failure, input_place(unpacker->job->input));
    }
    unpacker->has_failed = true;
    return false;
}

static bool check_size(struct unpacker *unpacker, uint64_t size)
{
    struct unpacking_store *store = unpacker->store;
    if (!unpacker->job->is_from_store)
        store->packed_size = unpacker->earlier_packed_size + unpacker->job->input->file_done;
    if (size <= FREE_BYTES + MAX_RATIO * store->packed_size)
        return true;
    unpacker->has_failed = true;
    failure_set(unpacker->failure, FAILURE_LIMIT,
                "it unpacks to more than the limit of 256 MiB and %d times its size; if that is "
                "right, unpack it first",
                MAX_RATIO);
    return failure_locate(unpacker->failure, input_place(unpacker->job->input));
}

/* ---- The stream */

static la_ssize_t read_input(struct archive *archive, void *context, const void **bytes)
{
    (void)archive;
    struct unpacker *unpacker = context;
    struct input *input = unpacker->job->input;
    if (unpacker->has_failed || input_need(input, 1, unpacker->failure) == STEP_FAILED) {
        unpacker->has_failed = true;
        return ARCHIVE_FATAL;
    }
    struct span window = input->window;
    input_consume(input, window.length);
    *bytes = window.data;
    return (la_ssize_t)window.length;
}

static la_ssize_t read_stream(struct archive *archive, void *context, const void **bytes)
{
    (void)archive;
    struct unpacker *unpacker = context;
    size_t size = 0;
    la_int64_t offset;
    int status = unpacker->is_stream_over
                     ? ARCHIVE_EOF
                     : archive_read_data_block(unpacker->stream, bytes, &size, &offset);
    unpacker->is_stream_over = status != ARCHIVE_OK;
    unpacker->block = status == ARCHIVE_OK ? (struct span){*bytes, size} : SPAN("");
    unpacker->stream_size += unpacker->block.length;
    if (status < ARCHIVE_OK)
        fail(unpacker, archive_error_string(unpacker->stream));
    if (unpacker->has_failed || !check_size(unpacker, unpacker->stream_size))
        return ARCHIVE_FATAL;
    return (la_ssize_t)unpacker->block.length;
}

static bool open_stream(struct unpacker *unpacker)
{
    struct archive *stream = unpacker->stream;
    archive_read_support_filter_zstd(stream);
    archive_read_support_filter_xz(stream);
    archive_read_support_filter_bzip2(stream);
    archive_read_support_filter_lz4(stream);
    archive_read_support_format_raw(stream);
    archive_read_support_format_empty(stream);
    struct archive_entry *entry;
    int status = archive_read_open(stream, unpacker, NULL, read_input, NULL);
    if (status == ARCHIVE_OK)
        status = archive_read_next_header(stream, &entry);
    if (unpacker->job->input->offset == 0)
        return fail(unpacker, "the file is empty, so it is cut off");
    unpacker->is_stream_over = status == ARCHIVE_EOF;
    return status >= ARCHIVE_OK || fail(unpacker, archive_error_string(stream));
}

/* ---- The members */

static bool copy_member(struct unpacker *unpacker, struct extent *extent)
{
    struct temporary *file = &unpacker->store->file;
    *extent = (struct extent){file->size, 0};
    for (;;) {
        la_ssize_t count = archive_read_data(unpacker->members, unpacker->room, COPY_SIZE);
        if (count <= 0)
            return count == 0 || fail(unpacker, archive_error_string(unpacker->members));
        struct span bytes = {unpacker->room, (size_t)count};
        uint64_t offset;
        if (!check_size(unpacker, file->size + bytes.length) ||
            !temporary_allocate(file, bytes.length, &offset, unpacker->failure) ||
            !temporary_write_at(file, offset, bytes, unpacker->failure))
            return false;
        extent->length += bytes.length;
    }
}

static enum file_kind kind_of(struct archive_entry *entry)
{
    if (archive_entry_filetype(entry) == AE_IFDIR)
        return FILE_FOLDER;
    bool is_regular = archive_entry_filetype(entry) == AE_IFREG && !archive_entry_hardlink(entry);
    return is_regular ? FILE_REGULAR : FILE_SPECIAL;
}

static int format_of(const struct unpacker *unpacker)
{
    return archive_format(unpacker->members) & ARCHIVE_FORMAT_BASE_MASK;
}

static bool take_member(struct unpacker *unpacker, struct archive_entry *entry)
{
    struct unpacked_member member = {.kind = kind_of(entry)};
    if (format_of(unpacker) != ARCHIVE_FORMAT_RAW && !(member.path = archive_entry_pathname(entry)))
        return fail(unpacker, "a member's name cannot be read");
    if (archive_entry_is_encrypted(entry))
        return fail(unpacker, "it is encrypted; decrypt it first");
    return copy_member(unpacker, &member.bytes) &&
           unpacker->job->on_member(unpacker->job->context, &member, unpacker->failure);
}

static bool is_zero(char byte)
{
    return byte == 0;
}

/* A tar ends in a block of zeros, and only zeros may follow. */
static bool read_rest(struct unpacker *unpacker)
{
    bool is_tar = format_of(unpacker) == ARCHIVE_FORMAT_TAR;
    la_int64_t used = archive_filter_bytes(unpacker->members, 0);
    if (is_tar && used - archive_read_header_position(unpacker->members) < TAR_BLOCK)
        return fail(unpacker, "the tar file is cut off before its end");

    uint64_t unused = unpacker->stream_size - (uint64_t)used;
    struct span rest = unpacker->block;
    if (unused < rest.length)
        rest = span_after(rest, rest.length - (size_t)unused);
    for (const void *bytes;; rest = unpacker->block) {
        if (is_tar && span_run(rest, is_zero) < rest.length)
            return fail(
                unpacker,
                "more follows the end of the tar file, so it is damaged or joined to another");
        if (read_stream(NULL, unpacker, &bytes) <= 0)
            break;
    }
    /* What follows a compressed stream is passed over by libarchive. */
    if (!unpacker->has_failed && archive_filter_count(unpacker->stream) > 1 &&
        ((uint64_t)archive_filter_bytes(unpacker->stream, -1) < unpacker->job->input->offset ||
         read_input(NULL, unpacker, &(const void *){0}) > 0))
        return fail(unpacker, "other bytes follow the compressed data");
    return !unpacker->has_failed;
}

static bool read_members(struct unpacker *unpacker)
{
    struct archive *members = unpacker->members;
    if (unpacker->job->takes_containers) {
        archive_read_support_format_tar(members);
        archive_read_support_format_zip_streamable(members);
    }
    archive_read_support_format_raw(members);
    archive_read_support_format_empty(members);
    int status = archive_read_open(members, unpacker, NULL, read_stream, NULL);
    struct archive_entry *entry;
    while (status == ARCHIVE_OK &&
           (status = archive_read_next_header(members, &entry)) == ARCHIVE_OK) {
        if (!take_member(unpacker, entry))
            return false;
    }
    if (status != ARCHIVE_EOF)
        return fail(unpacker, archive_error_string(members));
    if (!read_rest(unpacker))
        return false;
    const struct unpacked_member nothing = {.kind = FILE_REGULAR};
    return format_of(unpacker) != ARCHIVE_FORMAT_EMPTY ||
           unpacker->job->on_member(unpacker->job->context, &nothing, unpacker->failure);
}

bool unpack(struct unpacking_store *store, const struct unpacking_job *job, struct failure *failure)
{
    /* libarchive gives names in the locale's encoding, and cannot give most in that of "C". */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t former = uselocale(utf8);
    struct unpacker *unpacker = xcalloc(1, sizeof *unpacker);
    unpacker->store = store;
    unpacker->job = job;
    unpacker->failure = failure;
    unpacker->earlier_packed_size = store->packed_size;
    unpacker->stream = archive_read_new();
    unpacker->members = archive_read_new();
    if (!unpacker->stream || !unpacker->members)
        memory_exhausted();

    bool ok = open_stream(unpacker) && read_members(unpacker);
    archive_read_free(unpacker->members);
    archive_read_free(unpacker->stream);
    free(unpacker);
    uselocale(former);
    if (utf8)
        freelocale(utf8);
    return ok;
}
