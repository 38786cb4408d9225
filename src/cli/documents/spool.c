#include "cli/documents/spool.h"

#include "cli/output.h"

#include <unistd.h>

#define MAX_IN_MEMORY ((size_t)4 << 20)

void spool_trim(struct spool *spool)
{
    if (spool->text.length < MAX_IN_MEMORY || spool->cannot_spill)
        return;
    if (!spool->file)
        spool->file = tmpfile();
    spool->cannot_spill = !spool->file || write(fileno(spool->file), spool->text.data,
                                                spool->text.length) != (ssize_t)spool->text.length;
    if (!spool->cannot_spill) {
        spool->spilled += spool->text.length;
        spool->text.length = 0;
    }
}

bool spool_output(struct spool *spool)
{
    bool whole = !spool->text.failed;
    for (uint64_t done = 0; whole && done < spool->spilled;) {
        size_t size =
            spool->spilled - done < OUTPUT_SIZE ? (size_t)(spool->spilled - done) : OUTPUT_SIZE;
        whole =
            pread(fileno(spool->file), output_reserve(size), size, (off_t)done) == (ssize_t)size;
        output_commit(whole ? size : 0);
        done += size;
    }
    if (whole)
        output_span(buffer_span(&spool->text));
    if (spool->file)
        fclose(spool->file);
    buffer_free(&spool->text);
    return whole;
}
