/* Counts ids over time in bounded memory, for drawing as bars. */
#ifndef BASE_TIMELINE_H
#define BASE_TIMELINE_H

#include <stddef.h>
#include <stdint.h>

#define MAX_BARS 137 /* the years from 1970 to 2106 */

#define TIMELINE_FEW 8

/* Start it as all zeros. It allocates nothing until it has more than a few ids. */
struct timeline {
    uint64_t total;
    int64_t oldest;
    int64_t newest;
    uint32_t few[TIMELINE_FEW]; /* each id's time, as long as there are no slots */
    struct timeline_slots *slots;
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

/* Moves the ids of `other` over, and frees it. */
void timeline_merge(struct timeline *timeline, struct timeline *other);

void timeline_chart(const struct timeline *timeline, struct chart *chart);
void timeline_free(struct timeline *timeline);

#endif
