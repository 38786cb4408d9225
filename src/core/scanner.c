/* Finds ids in text. The kernel marks where hex runs of about the right length end, without a
 * branch; this file judges the bytes around each. */
#include "ascii.h"
#include "kernel.h"

#include <string.h>

/* The words of objectid_scanner_t: the piece's length, how much of it is done, and where it starts
 * in the whole text. The history holds the block before the piece. */
enum { LENGTH, DONE, BASE };

_Static_assert(sizeof((objectid_scanner_t *)0)->opaque_history == BLOCK_SIZE, "a block of history");

static bool follows_escape(const char *start)
{
    if (start[-2] == '\\' && memchr("abefnrtvx", start[-1], 9))
        return true;
    if (!ascii_is_hex(start[-1]) || !ascii_is_hex(start[-2]))
        return false;
    if (start[-3] == '%')
        return true;
    /* Web servers log quotes as \x22. A higher byte is more likely the start of a longer bytea. */
    if (start[-4] == '\\' && start[-3] == 'x')
        return start[-2] <= '2';
    return start[-6] == '\\' && start[-5] == 'u' && ascii_is_hex(start[-4]) &&
           ascii_is_hex(start[-3]);
}

static bool starts_word(const char *start)
{
    return !ascii_is_alnum(start[-1]) || follows_escape(start);
}

static bool follows_boundary(const char *start)
{
    return starts_word(start) ||
           (start[-2] == '0' && (start[-1] | 0x20) == 'x' && starts_word(start - 2));
}

struct matches {
    objectid_t *ids;
    uint64_t *offsets;
    size_t count;
    size_t capacity;
};

/* Collects the ids whose next byte is among the first `length` of `text`, and returns how many
 * bytes are done with: all, unless `matches` fills up. `text` lies at `offset` in the whole text.
 * It can be read in whole blocks, and so can the block before it. */
static size_t scan_strip(struct matches *matches, const char *text, size_t length, uint64_t offset)
{
    const struct kernel *kernel = active_kernel();
    size_t blocks = (length + BLOCK_SIZE - 1) / BLOCK_SIZE;
    uint64_t ends[STRIP_BLOCKS];
    kernel->mark_run_ends(ends, text, blocks);

    /* Which blocks have marks is unpredictable, so they are listed without branching. */
    uint8_t marked[STRIP_BLOCKS];
    size_t marked_count = 0;
    for (size_t i = 0; i < blocks; i++) {
        marked[marked_count] = (uint8_t)i;
        marked_count += ends[i] != 0;
    }

    for (size_t i = 0; i < marked_count; i++) {
        size_t block = marked[i];
        for (uint64_t bits = ends[block]; bits; bits &= bits - 1) {
            size_t end = block * BLOCK_SIZE + (size_t)__builtin_ctzll(bits);
            const char *start = text + end - OBJECTID_HEX_LENGTH;
            if (end >= length || ascii_is_letter(text[end]) || !follows_boundary(start))
                continue;
            kernel->parse(&matches->ids[matches->count], start, NULL);
            if (matches->offsets)
                matches->offsets[matches->count] = offset + end - OBJECTID_HEX_LENGTH;
            if (++matches->count == matches->capacity)
                return end + 1;
        }
    }
    return length;
}

/* Copies the block of the whole text that ends `done` bytes into the piece. */
static void copy_block_before(char *block, const objectid_scanner_t *scanner, size_t done)
{
    size_t fresh = done < BLOCK_SIZE ? done : BLOCK_SIZE;
    memmove(block, scanner->opaque_history + fresh, BLOCK_SIZE - fresh);
    memcpy(block + BLOCK_SIZE - fresh, scanner->opaque_piece + done - fresh, fresh);
}

/* Scans on from `done`, and returns how many more bytes are done with. */
static size_t scan_some(const objectid_scanner_t *scanner, size_t done, struct matches *matches)
{
    const char *text = scanner->opaque_piece + done;
    size_t left = (size_t)scanner->opaque[LENGTH] - done;
    uint64_t offset = scanner->opaque[BASE] + done;

    if (done >= BLOCK_SIZE && left >= BLOCK_SIZE) {
        size_t blocks = left / BLOCK_SIZE < STRIP_BLOCKS ? left / BLOCK_SIZE : STRIP_BLOCKS;
        return scan_strip(matches, text, blocks * BLOCK_SIZE, offset);
    }

    /* At either edge of the piece, whole blocks can be read only from a copy. */
    char copy[2 * BLOCK_SIZE] = {0};
    size_t length = left < BLOCK_SIZE ? left : BLOCK_SIZE;
    copy_block_before(copy, scanner, done);
    memcpy(copy + BLOCK_SIZE, text, length);
    return scan_strip(matches, copy + BLOCK_SIZE, length, offset);
}

void objectid_scanner_feed(objectid_scanner_t *scanner, const char *text, size_t length)
{
    scanner->opaque_piece = text;
    scanner->opaque[BASE] += scanner->opaque[LENGTH];
    scanner->opaque[LENGTH] = length;
    scanner->opaque[DONE] = 0;
}

void objectid_scanner_finish(objectid_scanner_t *scanner)
{
    objectid_scanner_feed(scanner, "\n", 1);
}

size_t objectid_scanner_next(objectid_scanner_t *scanner, objectid_t *ids, uint64_t *offsets,
                             size_t capacity)
{
    struct matches matches = {ids, offsets, 0, capacity};
    size_t length = (size_t)scanner->opaque[LENGTH];
    size_t done = (size_t)scanner->opaque[DONE];
    if (done == length)
        return 0;

    while (done < length && matches.count < capacity)
        done += scan_some(scanner, done, &matches);
    if (done == length)
        copy_block_before(scanner->opaque_history, scanner, done);
    scanner->opaque[DONE] = done;
    return matches.count;
}
