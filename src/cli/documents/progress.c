#include "cli/documents/progress.h"

#include "base/clock.h"
#include "cli/output.h"

#include <unistd.h>

#define FIRST_DRAW_MS 1000
#define REDRAW_MS 100
#define BAR_WIDTH 30

struct progress progress_start(bool streams_results)
{
    return (struct progress){
        .enabled = isatty(STDERR_FILENO) && !(streams_results && isatty(STDOUT_FILENO)),
        .due_ms = clock_monotonic_ms() + FIRST_DRAW_MS,
    };
}

bool progress_is_due(struct progress *progress)
{
    progress->documents++;
    return progress->enabled && clock_monotonic_ms() >= progress->due_ms;
}

void progress_draw(struct progress *progress, double share)
{
    char line[BAR_WIDTH + 64] = "";
    if (share >= 0) {
        share = share < 1 ? share : 1;
        char bar[BAR_WIDTH + 1] = "";
        memset(bar, '#', (size_t)(share * BAR_WIDTH));
        snprintf(line, sizeof line, "[%-*s] %3d%%  ", BAR_WIDTH, bar, (int)(share * 100));
    }
    size_t used = strlen(line);
    snprintf(line + used, sizeof line - used, "%llu documents",
             (unsigned long long)progress->documents);
    show_status_line(line);
    progress->due_ms = clock_monotonic_ms() + REDRAW_MS;
}

void progress_end(void)
{
    show_status_line("");
}
