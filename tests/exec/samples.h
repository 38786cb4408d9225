/* Seeded records, with their plain sort, and a folder for temporary files that is watched. */
#ifndef TESTS_SAMPLES_H
#define TESTS_SAMPLES_H

#include "testing.h"

#include "exec/grouping.h"
#include "exec/record.h"

#include <dirent.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#define MEGABYTE ((size_t)1 << 20)

struct shape {
    size_t count;
    size_t keys;       /* how many there are to choose from */
    size_t key_length; /* the most, as for values */
    size_t value_length;
    size_t build_side_percent;
    size_t common_percent; /* of records that have one of two keys */
};

struct samples {
    struct record *records;
    struct record *sorted;
    size_t count;
    char *bytes;
};

static inline int compare_records(const void *left, const void *right)
{
    const struct record *a = left;
    const struct record *b = right;
    int order = span_compare(a->key, b->key);
    return order ? order : span_compare(a->value, b->value);
}

/* Bytes are mostly zeros, so that many strings are prefixes of others or differ only late. */
static inline struct span make_bytes(char *at, size_t length, uint64_t *seed)
{
    memset(at, 0, length);
    for (int i = 0; i < 3 && length > 0; i++) {
        size_t place = random_below(seed, length);
        at[place] = (char)random_below(seed, 256);
    }
    return (struct span){at, length};
}

static inline struct samples make_samples(struct shape shape)
{
    struct samples samples = {calloc(shape.count + 1, sizeof(struct record)),
                              calloc(shape.count + 1, sizeof(struct record)), shape.count,
                              malloc(shape.count * (shape.key_length + shape.value_length) + 1)};
    require(samples.records && samples.sorted && samples.bytes, "out of memory");
    uint64_t seed = shape.count + 1;
    char *at = samples.bytes;
    for (size_t i = 0; i < shape.count; i++) {
        bool is_common = random_below(&seed, 100) < shape.common_percent;
        uint64_t key_seed = 1 + random_below(&seed, is_common ? 2 : shape.keys);
        struct span key = make_bytes(at, random_below(&key_seed, shape.key_length + 1), &key_seed);
        at += key.length;
        struct span value = make_bytes(at, 1 + random_below(&seed, shape.value_length), &seed);
        *at = random_below(&seed, 100) < shape.build_side_percent ? GROUP_BUILD_SIDE : (char)0x80;
        at += value.length;
        samples.records[i] = samples.sorted[i] = (struct record){key, value};
    }
    qsort(samples.sorted, samples.count, sizeof *samples.sorted, compare_records);
    return samples;
}

static inline void free_samples(struct samples *samples)
{
    free(samples->records);
    free(samples->sorted);
    free(samples->bytes);
}

static char folder[] = "/tmp/oid-test-XXXXXX";

static inline size_t count_entries(const char *path)
{
    DIR *listing = opendir(path);
    require(listing, "cannot list %s", path);
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(listing));)
        count += entry->d_name[0] != '.';
    closedir(listing);
    return count;
}

static inline size_t count_descriptors(void)
{
    return count_entries("/dev/fd");
}

static inline void use_folder(const char *path)
{
    assert_int_equal(setenv("TMPDIR", path, 1), 0);
}

/* Makes any file full at that size, and returns the size from before. */
static inline rlim_t limit_files(rlim_t size)
{
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    rlim_t before = limit.rlim_cur;
    limit.rlim_cur = size;
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
    return before;
}

static inline void expect_blame(const struct failure *failure, const char *path, const char *start)
{
    assert_int_equal(failure->kind, FAILURE_SYSTEM);
    assert_int_equal(failure->cure, CURE_MOVE_TEMPORARY_FILES);
    assert_string_equal(failure->file, path);
    require(span_starts_with(span_of(failure->message), start), "%s", failure->message);
}

static inline int make_folder(__attribute__((unused)) void **state)
{
    signal(SIGXFSZ, SIG_IGN);
    return mkdtemp(folder) ? setenv("TMPDIR", folder, 1) : -1;
}

static inline int remove_folder(__attribute__((unused)) void **state)
{
    return rmdir(folder);
}

#endif
