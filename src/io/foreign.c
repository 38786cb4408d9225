#include "io/foreign.h"

#include "base/utf8.h"

#define MAGIC(bytes)                                                                               \
    {                                                                                              \
        (bytes), sizeof(bytes) - 1                                                                 \
    }
#define PACKED(tool) "this is compressed with " tool "; unpack it first"
#define ENCRYPTED(tool) "this is encrypted with " tool "; decrypt it first"
#define ZIP "this is a zip file or a spreadsheet; unpack it, or save it as CSV"

struct signature {
    struct span magic; /* ? stands for any byte */
    const char *description;
};

/* The commands for documents can unpack these. */
static const struct signature packed[] = {
    {MAGIC("\x28\xb5\x2f\xfd"), PACKED("zstd")},
    {MAGIC("?\x2a\x4d\x18"), PACKED("zstd")}, /* pzstd starts with a frame to skip */
    {MAGIC("\3757zXZ"), PACKED("xz")},
    {MAGIC("BZh?1AY"), PACKED("bzip2")},
    {MAGIC("BZh?\x17rE8"), PACKED("bzip2")},
    {MAGIC("\x04\x22\x4d\x18"), PACKED("lz4")},
    {MAGIC("\x02\x21\x4c\x18"), PACKED("lz4")},
    {MAGIC("PK\3\4"), ZIP},
    {MAGIC("PK\5\6"), ZIP},
    {MAGIC("PK\7\10"), ZIP},
};

static const struct signature opaque[] = {
    {MAGIC("\x1f\x8b\x08?"), "this is gzipped twice; unpack it once first"},
    {MAGIC("\x5d\0\0?"
           "?\xff\xff\xff\xff\xff\xff\xff\xff"),
     PACKED("lzma")},
    {MAGIC("LZIP\1"), PACKED("lzip")},
    {MAGIC("\x89LZO"), PACKED("lzop")},
    {MAGIC("\x1f\x9d"), PACKED("compress (.Z)")},
    {MAGIC("\x78\x9c"), PACKED("zlib")},
    {MAGIC("\xff\6\0\0sNaPpY"), PACKED("snappy")},
    {MAGIC("\x82SNAPPY\0"), PACKED("snappy")},
    {MAGIC("\xff\6\0\0S2sTwO"), PACKED("S2")},
    {MAGIC("7z\xbc\xaf\x27\x1c"), "this is a 7z file; unpack it first"},
    {MAGIC("Rar!\x1a\7"), "this is a rar file; unpack it first"},
    {MAGIC("PAR1\x15"), "this is a Parquet file; export it as JSON or CSV"},
    {MAGIC("Obj\1"), "this is an Avro file; export it as JSON or CSV"},
    {MAGIC("\x41\xd8\1\0\1\0\0\0"),
     "this is a WiredTiger file; start mongod on its folder, and use mongodump"},
    {MAGIC("Salted__"), ENCRYPTED("openssl")},
    {MAGIC("U2FsdGVkX1"), ENCRYPTED("openssl")},
    {MAGIC("age-encryption.org/v1\n"), ENCRYPTED("age")},
    {MAGIC("-----BEGIN AGE ENCRYPTED FILE-----"), ENCRYPTED("age")},
    {MAGIC("-----BEGIN PGP MESSAGE-----"), ENCRYPTED("PGP")},
    /* A session key's packet: its tag, its length in one or two bytes, and its version. */
    {MAGIC("\x8c?\4"), ENCRYPTED("PGP")},
    {MAGIC("\x8c?\5"), ENCRYPTED("PGP")},
    {MAGIC("\xc3?\4"), ENCRYPTED("PGP")},
    {MAGIC("\x84?\3"), ENCRYPTED("PGP")},
    {MAGIC("\x85?"
           "?\3"),
     ENCRYPTED("PGP")},
    {MAGIC("\xc1?\3"), ENCRYPTED("PGP")},
    {MAGIC("\xc1\xc0?\3"), ENCRYPTED("PGP")},
    {MAGIC("version https://git-lfs"),
     "this is a Git LFS pointer, not the file itself; run 'git lfs pull'"},
};

static const struct signature searchable[] = {
    {MAGIC("\xd0\xcf\x11\xe0"), "this is an Excel or other Office file; save it as CSV"},
    {MAGIC("ARROW1\0"), "this is an Arrow file; export it as JSON or CSV"},
    {MAGIC("PGDMP\1"), "this is a dump of PostgreSQL, not of MongoDB"},
    {MAGIC("%PDF-"), "this is a PDF file"},
};

static bool matches(struct span head, struct span magic)
{
    if (head.length < magic.length)
        return false;
    for (size_t i = 0; i < magic.length; i++) {
        if (magic.data[i] != '?' && magic.data[i] != head.data[i])
            return false;
    }
    /* So few bytes before a 0 or a 1 are more likely a length, with which binary files start. */
    return magic.length > 3 || (head.length > 3 && (unsigned char)head.data[3] > 1);
}

static const char *look_up(const struct signature *table, size_t count, struct span head)
{
    for (size_t i = 0; i < count; i++) {
        if (matches(head, table[i].magic))
            return table[i].description;
    }
    return NULL;
}

static bool is_octal_or_space(char byte)
{
    return byte == ' ' || (byte >= '0' && byte <= '7');
}

/* Other data may have the word by chance, but not the digits of a checksum too. */
static bool is_tar(struct span head)
{
    const size_t at = 257;
    const size_t checksum_at = 148;
    if (head.length < at || !span_has((struct span){head.data, at}, '\0'))
        return false;
    return span_starts_with(span_after(head, at), "ustar") &&
           span_run(span_after(head, checksum_at), is_octal_or_space) >= 6;
}

static bool is_markup(struct span head)
{
    static const char *const starts[] = {"<!doctype", "<html",   "<head>", "<body",
                                         "<?xml",     "<error>", "<!--"};
    span_drop_prefix(&head, UTF8_BOM);
    head = span_after(head, span_run(head, ascii_is_space));
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        struct span start = {head.data, strlen(starts[i])};
        if (start.length <= head.length && span_is_any_case(start, starts[i]))
            return true;
    }
    return false;
}

const char *foreign_describe_opaque(struct span head)
{
    const char *description = look_up(packed, COUNT_OF(packed), head);
    return description ? description : look_up(opaque, COUNT_OF(opaque), head);
}

bool foreign_is_packed(struct span head)
{
    return is_tar(head) || look_up(packed, COUNT_OF(packed), head);
}

static const char *describe(struct span head)
{
    if (is_tar(head))
        return "this is a tar file; unpack it first";
    if (is_markup(head))
        return "this is HTML or XML, perhaps an error page that was saved in place of a download";
    const char *description = foreign_describe_opaque(head);
    return description ? description : look_up(searchable, COUNT_OF(searchable), head);
}

struct foreign foreign_recognise(struct span head)
{
    if (span_starts_with(head, "SQLite format 3"))
        return (struct foreign){"this is a database file", CURE_READ_AS_STORE};
    return (struct foreign){describe(head), CURE_NONE};
}
