#include "cli/documents/progress.h"

#include "base/clock.h"
#include "cli/output.h"

#include <pthread.h>
#include <unistd.h>

#define FIRST_DRAW_MS 1000
#define REDRAW_MS 100
#define BAR_WIDTH 30

static pthread_mutex_t output_lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_shown;
static int64_t due_ms;
static _Atomic uint64_t documents_read;

void progress_lock_output(void)
{
    pthread_mutex_lock(&output_lock);
}

void progress_unlock_output(void)
{
    pthread_mutex_unlock(&output_lock);
}

static void note_progress(void *unused, uint64_t documents, double share)
{
    (void)unused;
    documents_read = documents;
    if (!is_shown || clock_monotonic_ms() < due_ms)
        return;
    char line[BAR_WIDTH + 64] = "";
    if (share >= 0) {
        share = share < 1 ? share : 1;
        char bar[BAR_WIDTH + 1] = "";
        memset(bar, '#', (size_t)(share * BAR_WIDTH));
        snprintf(line, sizeof line, "[%-*s] %3d%%  ", BAR_WIDTH, bar, (int)(share * 100));
    }
    size_t used = strlen(line);
    snprintf(line + used, sizeof line - used, "%llu documents", (unsigned long long)documents);
    progress_lock_output();
    show_status_line(line);
    progress_unlock_output();
    due_ms = clock_monotonic_ms() + REDRAW_MS;
}

struct progress_hook progress_start(bool streams_results)
{
    due_ms = clock_monotonic_ms() + FIRST_DRAW_MS;
    is_shown = isatty(STDERR_FILENO) && !(streams_results && isatty(STDOUT_FILENO));
    return (struct progress_hook){note_progress, NULL};
}

uint64_t progress_documents(void)
{
    return documents_read;
}

void progress_end(void)
{
    show_status_line("");
}
