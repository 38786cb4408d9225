#include "base/timeline.h"

#include "base/calendar.h"

#include <stdio.h>

#define BARS_ON_A_SCREEN 60

enum unit { SECOND, MINUTE, HOUR, DAY, MONTH, YEAR };

static const struct {
    const char *name;
    int64_t seconds;
    int label_length;
} units[] = {
    [SECOND] = {"second", 1, 19},
    [MINUTE] = {"minute", SECONDS_PER_MINUTE, 16},
    [HOUR] = {"hour", SECONDS_PER_HOUR, 13},
    [DAY] = {"day", SECONDS_PER_DAY, 10},
    [MONTH] = {"month", 0, 7},
    [YEAR] = {"year", 0, 4},
};

/* Consecutive periods have consecutive numbers. */
static int64_t period_of(int64_t seconds, unsigned unit)
{
    if (unit <= DAY)
        return (uint32_t)seconds / (uint32_t)units[unit].seconds;
    struct civil_time time = calendar_from_seconds(seconds);
    return unit == YEAR ? time.year : time.year * 12 + time.month - 1;
}

static int64_t start_of(int64_t period, unsigned unit)
{
    if (unit <= DAY)
        return period * units[unit].seconds;
    int months = (int)(unit == YEAR ? period * 12 : period);
    return calendar_to_seconds(
        &(struct civil_time){.year = months / 12, .month = months % 12 + 1, .day = 1});
}

static int64_t periods_between(int64_t oldest, int64_t newest, unsigned unit)
{
    return period_of(newest, unit) - period_of(oldest, unit) + 1;
}

/* The slots are a ring, so the span can grow in both directions. */
static size_t slot_of(int64_t period)
{
    return (size_t)period % TIMELINE_SLOTS;
}

static void coarsen(struct timeline *timeline)
{
    /* The next unit is at least 24 times as long, so its counts fit in a sixteenth of the room. */
    uint64_t merged[TIMELINE_SLOTS / 16] = {0};
    unsigned fine = timeline->unit++;
    int64_t first = period_of(timeline->oldest, timeline->unit);
    int64_t last = period_of(timeline->newest, timeline->unit);
    for (int64_t period = period_of(timeline->oldest, fine);
         period <= period_of(timeline->newest, fine); period++) {
        merged[period_of(start_of(period, fine), timeline->unit) - first] +=
            timeline->slots[slot_of(period)];
        timeline->slots[slot_of(period)] = 0;
    }
    for (int64_t period = first; period <= last; period++)
        timeline->slots[slot_of(period)] = merged[period - first];
}

void timeline_add(struct timeline *timeline, int64_t seconds)
{
    if (timeline->total++ == 0)
        timeline->oldest = timeline->newest = seconds;
    if (seconds < timeline->oldest || seconds > timeline->newest) {
        int64_t oldest = seconds < timeline->oldest ? seconds : timeline->oldest;
        int64_t newest = seconds > timeline->newest ? seconds : timeline->newest;
        while (periods_between(oldest, newest, timeline->unit) > TIMELINE_SLOTS)
            coarsen(timeline);
        timeline->oldest = oldest;
        timeline->newest = newest;
    }
    timeline->slots[slot_of(period_of(seconds, timeline->unit))]++;
}

void timeline_chart(const struct timeline *timeline, struct chart *chart)
{
    unsigned unit = timeline->unit;
    while (unit < YEAR &&
           periods_between(timeline->oldest, timeline->newest, unit) > BARS_ON_A_SCREEN)
        unit++;
    *chart = (struct chart){.period = units[unit].name};
    if (timeline->total == 0)
        return;

    int64_t first = period_of(timeline->oldest, unit);
    chart->count = (size_t)periods_between(timeline->oldest, timeline->newest, unit);
    for (size_t i = 0; i < chart->count; i++) {
        snprintf(chart->bars[i].label, sizeof chart->bars[i].label, "%.*s",
                 units[unit].label_length,
                 calendar_utc_text(start_of(first + (int64_t)i, unit)).text);
    }
    for (int64_t period = period_of(timeline->oldest, timeline->unit);
         period <= period_of(timeline->newest, timeline->unit); period++) {
        chart->bars[period_of(start_of(period, timeline->unit), unit) - first].count +=
            timeline->slots[slot_of(period)];
    }
}
