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
    return (size_t)period % MAX_BARS;
}

/* Adds the counts of `other`, whose unit is no longer and whose span is no wider. */
static void add_slots(struct timeline *timeline, const struct timeline *other)
{
    int64_t last = period_of(other->newest, other->unit);
    for (int64_t period = period_of(other->oldest, other->unit); period <= last; period++)
        timeline->slots[slot_of(period_of(start_of(period, other->unit), timeline->unit))] +=
            other->slots[slot_of(period)];
}

static void widen(struct timeline *timeline, int64_t oldest, int64_t newest)
{
    oldest = oldest < timeline->oldest ? oldest : timeline->oldest;
    newest = newest > timeline->newest ? newest : timeline->newest;
    unsigned unit = timeline->unit;
    while (unit < YEAR && periods_between(oldest, newest, unit) > BARS_ON_A_SCREEN)
        unit++;
    if (unit != timeline->unit) {
        struct timeline finer = *timeline;
        *timeline = (struct timeline){.total = finer.total, .unit = unit};
        add_slots(timeline, &finer);
    }
    timeline->oldest = oldest;
    timeline->newest = newest;
}

static void enter_period(struct timeline *timeline, int64_t seconds)
{
    if (timeline->total == 0)
        timeline->oldest = timeline->newest = seconds;
    if (seconds < timeline->oldest || seconds > timeline->newest)
        widen(timeline, seconds, seconds);
    int64_t period = period_of(seconds, timeline->unit);
    timeline->start = start_of(period, timeline->unit);
    timeline->end = start_of(period + 1, timeline->unit);
    timeline->slot = slot_of(period);
}

void timeline_add(struct timeline *timeline, int64_t seconds)
{
    if (seconds < timeline->start || seconds >= timeline->end)
        enter_period(timeline, seconds);
    timeline->oldest = seconds < timeline->oldest ? seconds : timeline->oldest;
    timeline->newest = seconds > timeline->newest ? seconds : timeline->newest;
    timeline->slots[timeline->slot]++;
    timeline->total++;
}

void timeline_merge(struct timeline *timeline, const struct timeline *other)
{
    widen(timeline, other->oldest, other->newest);
    add_slots(timeline, other);
    timeline->total += other->total;
}

void timeline_chart(const struct timeline *timeline, struct chart *chart)
{
    unsigned unit = timeline->unit;
    *chart = (struct chart){.period = units[unit].name};
    if (timeline->total == 0)
        return;

    int64_t first = period_of(timeline->oldest, unit);
    chart->count = (size_t)periods_between(timeline->oldest, timeline->newest, unit);
    for (size_t i = 0; i < chart->count; i++) {
        int64_t period = first + (int64_t)i;
        snprintf(chart->bars[i].label, sizeof chart->bars[i].label, "%.*s",
                 units[unit].label_length, calendar_utc_text(start_of(period, unit)).text);
        chart->bars[i].count = timeline->slots[slot_of(period)];
    }
}
