/* Counts ids over time in fixed memory, for drawing as bars. */
#ifndef BASE_TIMELINE_H
#define BASE_TIMELINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TIMELINE_SLOTS 65536 /* more than the days from 1970 to 2106 */
#define MAX_BARS 137         /* the years from 1970 to 2106 */

/* Start it as all zeros. It is too large for a stack. */
struct timeline {
    uint64_t total;
    int64_t oldest;
    int64_t newest;
    unsigned unit; /* of the slots: seconds at first, coarser as the span grows */
    uint64_t slots[TIMELINE_SLOTS];
};

struct bar {
    char label[sizeof "2012-10-17T21:13:27"];
    uint64_t count;
};

/* Bars for consecutive periods, in UTC, from the oldest id to the newest. */
struct chart {
    const char *period; /* "second", "minute", "hour", "day", "month" or "year" */
    size_t count;
    struct bar bars[MAX_BARS];
};

/* `seconds` is an id's timestamp. */
void timeline_add(struct timeline *timeline, int64_t seconds);

/* Takes the shortest period whose bars fit on a screen. */
void timeline_chart(const struct timeline *timeline, struct chart *chart);

#endif
