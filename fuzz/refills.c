/* Makes a small input cross many refills of a buffer. The linker sends each read() here. */
#include "fuzz.h"

#include <string.h>
#include <unistd.h>

#define LONGEST_READ 23

/* While this is not empty, each of its bytes in turn gives the size of a read. */
static struct bytes read_sizes;
static size_t short_reads;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
ssize_t __real_read(int descriptor, void *bytes, size_t size);
ssize_t __wrap_read(int descriptor, void *bytes, size_t size);

ssize_t __wrap_read(int descriptor, void *bytes, size_t size)
{
    if (read_sizes.size == 0)
        return __real_read(descriptor, bytes, size);
    const uint8_t *choices = read_sizes.data;
    size_t limit = 1 + (size_t)choices[short_reads++ % read_sizes.size] % LONGEST_READ;
    return __real_read(descriptor, bytes, size < limit ? size : limit);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

struct reading {
    bool is_sound;
    char *record;
    size_t size;
};

static struct reading read_with(fuzz_reader *reader, const char *path, struct bytes sizes)
{
    struct reading reading = {0};
    FILE *record = open_memstream(&reading.record, &reading.size);
    fuzz_require(record, "there is no memory for a record");
    read_sizes = sizes;
    short_reads = 0;
    reading.is_sound = reader(record, path);
    read_sizes.size = 0;
    fuzz_require(sizes.size == 0 || short_reads > 0, "the reader no longer calls read()");
    fuzz_require(fclose(record) == 0, "there is no memory for a record");
    return reading;
}

static void require_record(struct reading reading, struct bytes expected, const char *complaint)
{
    if (reading.size == expected.size && memcmp(reading.record, expected.data, expected.size) == 0)
        return;
    fputs("got:\n", stderr);
    fwrite(reading.record, 1, reading.size, stderr);
    fputs("\nexpected:\n", stderr);
    fwrite(expected.data, 1, expected.size, stderr);
    fputs("\n", stderr);
    fuzz_require(false, complaint);
}

/* Returns the path of a file with just these bytes, which lasts until the next call. */
static const char *file_of(struct bytes prefix, struct bytes body)
{
    static FILE *file;
    static char path[32];
    if (!file)
        file = tmpfile();
    fuzz_require(file, "cannot make a temporary file");
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));

    fuzz_require(fseek(file, 0, SEEK_SET) == 0, "cannot rewind the temporary file");
    fwrite(prefix.data, 1, prefix.size, file);
    fwrite(body.data, 1, body.size, file);
    fuzz_require(fflush(file) == 0 && !ferror(file), "cannot write the temporary file");
    fuzz_require(ftruncate(fileno(file), ftell(file)) == 0, "cannot cut the temporary file");
    return path;
}

bool fuzz_refills(fuzz_reader *reader, struct bytes prefix, struct bytes body,
                  const struct bytes *expected)
{
    const char *path = file_of(prefix, body);
    struct reading whole = read_with(reader, path, BYTES(""));
    struct reading pieces = read_with(reader, path, body);

    /* Text is not waited for, so only a long read finds an archive after it. A short one refuses
     * the file in other words. */
    if (whole.is_sound || !strstr(whole.record, "text before the archive"))
        require_record(pieces, (struct bytes){whole.record, whole.size}, "short reads changed it");
    fuzz_require(pieces.is_sound == whole.is_sound, "short reads changed the verdict");
    if (expected && whole.is_sound)
        require_record(whole, *expected, "the file was misread");
    free(whole.record);
    free(pieces.record);
    return whole.is_sound;
}
