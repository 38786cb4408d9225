#include "cli/chart.h"

#include "cli/output.h"

#define FULL_BAR 40

void output_chart(const struct chart *chart, const char *indent)
{
    uint64_t tallest = 1;
    for (size_t i = 0; i < chart->count; i++)
        tallest = chart->bars[i].count > tallest ? chart->bars[i].count : tallest;
    int digits = snprintf(NULL, 0, "%llu", (unsigned long long)tallest);

    for (size_t i = 0; i < chart->count; i++) {
        const struct bar *bar = &chart->bars[i];
        size_t empty = 0;
        while (i + empty < chart->count && bar[empty].count == 0)
            empty++;
        if (empty > 2) {
            output_format("%s...\n", indent);
            i += empty - 1;
            continue;
        }
        output_format("%s%s  %*llu%s%s", indent, bar->label, digits, (unsigned long long)bar->count,
                      bar->count ? "  " : "", colour(BLUE));
        /* Rounded up, so that even one id shows. */
        for (uint64_t cells = (bar->count * FULL_BAR + tallest - 1) / tallest; cells > 0; cells--)
            output_string("█");
        output_format("%s\n", colour(PLAIN));
    }
}
