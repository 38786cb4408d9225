#include "base/timeline.h"

#include "base/calendar.h"
#include "base/memory.h"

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

struct timeline_slots {
    enum unit unit; /* the shortest whose bars fit on a screen */
    uint64_t counts[MAX_BARS];

    /* The period of the latest id, where the next is likely to fall. */
    int64_t start;
    int64_t end;
    size_t slot;
};

static bool has_fixed_length(enum unit unit)
{
    return units[unit].seconds > 0;
}

/* Consecutive periods have consecutive numbers. */
static int64_t period_of(int64_t seconds, enum unit unit)
{
    if (has_fixed_length(unit))
        return (uint32_t)seconds / (uint32_t)units[unit].seconds;
    struct civil_time time = calendar_from_seconds(seconds);
    return unit == YEAR ? time.year : time.year * 12 + time.month - 1;
}

static int64_t start_of(int64_t period, enum unit unit)
{
    if (has_fixed_length(unit))
        return period * units[unit].seconds;
    int months = (int)(unit == YEAR ? period * 12 : period);
    return calendar_to_seconds(
        &(struct civil_time){.year = months / 12, .month = months % 12 + 1, .day = 1});
}

static int64_t periods_between(int64_t oldest, int64_t newest, enum unit unit)
{
    return period_of(newest, unit) - period_of(oldest, unit) + 1;
}

/* The slots are a ring, so the span can grow in both directions. */
static size_t slot_of(int64_t period)
{
    return (size_t)period % MAX_BARS;
}

/* Adds the counts of `other`, whose unit is no longer and whose span is no wider. */
static void add_slots(struct timeline_slots *slots, const struct timeline *other)
{
    enum unit unit = other->slots->unit;
    int64_t last = period_of(other->newest, unit);
    for (int64_t period = period_of(other->oldest, unit); period <= last; period++)
        slots->counts[slot_of(period_of(start_of(period, unit), slots->unit))] +=
            other->slots->counts[slot_of(period)];
}

static void stretch(struct timeline *timeline, int64_t oldest, int64_t newest)
{
    timeline->oldest = oldest < timeline->oldest ? oldest : timeline->oldest;
    timeline->newest = newest > timeline->newest ? newest : timeline->newest;
}

/* Stretches a timeline that has slots, and gives them the unit that it then needs. */
static void widen(struct timeline *timeline, int64_t oldest, int64_t newest)
{
    struct timeline before = *timeline;
    stretch(timeline, oldest, newest);
    enum unit unit = timeline->slots->unit;
    while (unit != YEAR &&
           periods_between(timeline->oldest, timeline->newest, unit) > BARS_ON_A_SCREEN)
        unit++;
    if (unit == timeline->slots->unit)
        return;
    struct timeline_slots coarser = {.unit = unit};
    add_slots(&coarser, &before);
    *timeline->slots = coarser;
}

static void count_in_slot(struct timeline *timeline, int64_t seconds)
{
    struct timeline_slots *slots = timeline->slots;
    if (seconds < slots->start || seconds >= slots->end) {
        if (seconds < timeline->oldest || seconds > timeline->newest)
            widen(timeline, seconds, seconds);
        int64_t period = period_of(seconds, slots->unit);
        slots->start = start_of(period, slots->unit);
        slots->end = start_of(period + 1, slots->unit);
        slots->slot = slot_of(period);
    }
    stretch(timeline, seconds, seconds);
    slots->counts[slots->slot]++;
}

/* Counts the few ids in `slots`, which are all zeros. */
static void take_slots(struct timeline *timeline, struct timeline_slots *slots)
{
    timeline->slots = slots;
    timeline->oldest = timeline->newest = timeline->few[0];
    for (size_t i = 0; i < timeline->total; i++)
        count_in_slot(timeline, timeline->few[i]);
}

void timeline_add(struct timeline *timeline, int64_t seconds)
{
    if (timeline->total < TIMELINE_FEW) {
        if (timeline->total == 0)
            timeline->oldest = timeline->newest = seconds;
        stretch(timeline, seconds, seconds);
        timeline->few[timeline->total++] = (uint32_t)seconds;
        return;
    }
    if (!timeline->slots)
        take_slots(timeline, xcalloc(1, sizeof *timeline->slots));
    count_in_slot(timeline, seconds);
    timeline->total++;
}

void timeline_merge(struct timeline *timeline, struct timeline *other)
{
    if (!timeline->slots) {
        struct timeline smaller = *timeline;
        *timeline = *other;
        *other = smaller;
    }
    if (timeline->slots && other->slots) {
        widen(timeline, other->oldest, other->newest);
        add_slots(timeline->slots, other);
        timeline->total += other->total;
    } else {
        for (size_t i = 0; i < other->total; i++)
            timeline_add(timeline, other->few[i]);
    }
    timeline_free(other);
}

void timeline_chart(const struct timeline *timeline, struct chart *chart)
{
    struct timeline whole = *timeline;
    struct timeline_slots room = {0};
    if (!whole.slots)
        take_slots(&whole, &room);
    enum unit unit = whole.slots->unit;
    *chart = (struct chart){.period = units[unit].name};
    if (whole.total == 0)
        return;

    int64_t first = period_of(whole.oldest, unit);
    chart->count = (size_t)periods_between(whole.oldest, whole.newest, unit);
    for (size_t i = 0; i < chart->count; i++) {
        int64_t period = first + (int64_t)i;
        snprintf(chart->bars[i].label, sizeof chart->bars[i].label, "%.*s",
                 units[unit].label_length, calendar_utc_text(start_of(period, unit)).text);
        chart->bars[i].count = whole.slots->counts[slot_of(period)];
    }
}

void timeline_free(struct timeline *timeline)
{
    free(timeline->slots);
    *timeline = (struct timeline){0};
}
