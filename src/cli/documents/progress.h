/* A progress bar on stderr, if that is a terminal and the work lasts over a second. */
#ifndef CLI_DOCUMENTS_PROGRESS_H
#define CLI_DOCUMENTS_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

struct progress {
    bool enabled;
    int64_t due_ms;
    uint64_t documents;
};

/* Results that stream to the same terminal would tear the bar, and show progress themselves. */
struct progress progress_start(bool streams_results);

/* Counts a document, and says whether it is time for progress_draw. */
bool progress_is_due(struct progress *progress);
/* `share` is from 0 to 1, or less than 0 if it is unknown. */
void progress_draw(struct progress *progress, double share);
void progress_end(void);

#endif
