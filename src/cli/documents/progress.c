#include "cli/documents/progress.h"

#include "base/clock.h"
#include "cli/output.h"

#include <pthread.h>
#include <unistd.h>

#define FIRST_DRAW_MS 1000
#define REDRAW_MS 100
#define BAR_WIDTH 30

static pthread_mutex_t output_lock = PTHREAD_MUTEX_INITIALIZER;
static int64_t due_ms;

void progress_lock_output(void)
{
    pthread_mutex_lock(&output_lock);
}

void progress_unlock_output(void)
{
    pthread_mutex_unlock(&output_lock);
}

static void draw(void *unused, uint64_t documents, double share)
{
    (void)unused;
    if (clock_monotonic_ms() < due_ms)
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
    bool is_shown = isatty(STDERR_FILENO) && !(streams_results && isatty(STDOUT_FILENO));
    return (struct progress_hook){is_shown ? draw : NULL, NULL};
}

void progress_end(void)
{
    show_status_line("");
}
