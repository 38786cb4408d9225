/* A progress bar on stderr, if that is a terminal and the work lasts over a second. */
#ifndef CLI_DOCUMENTS_PROGRESS_H
#define CLI_DOCUMENTS_PROGRESS_H

#include "exec/scan.h"

/* Results that stream to the same terminal would tear the bar, and show progress themselves. */
struct progress_hook progress_start(bool streams_results);
void progress_end(void);

/* How many documents the latest scan has read. Any thread may ask. */
uint64_t progress_documents(void);

/* While a job runs, its hooks may come on different threads. Each prints between these two. */
void progress_lock_output(void);
void progress_unlock_output(void);

#endif
