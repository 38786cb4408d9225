/* Counts ids over time in fixed memory, for drawing as bars. */
#ifndef BASE_TIMELINE_H
#define BASE_TIMELINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_BARS 137 /* the years from 1970 to 2106 */

/* Start it as all zeros. */
struct timeline {
    uint64_t total;
    int64_t oldest;
    int64_t newest;
    unsigned unit; /* of the slots: the shortest whose bars fit on a screen */
    uint64_t slots[MAX_BARS];

    /* The period of the latest id, where the next is likely to fall. */
    int64_t start;
    int64_t end;
    size_t slot;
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

/* Adds the ids of another. Each must have some. */
void timeline_merge(struct timeline *timeline, const struct timeline *other);

void timeline_chart(const struct timeline *timeline, struct chart *chart);

#endif
