#include "base/calendar.h"
#include "cli/commands.h"
#include "cli/ids/id_input.h"
#include "cli/json.h"
#include "cli/time_option.h"
#include "cli/zone.h"

#include <stdlib.h>
#include <time.h>

enum { JSON, LEGACY, ZONE };

/* Where the parts start among an id's 24 digits. */
enum { RANDOM_AT = 8, PID_AT = 14, COUNTER_AT = 18 };

static void output_age(int64_t seconds)
{
    static const struct {
        const char *name;
        int64_t seconds;
    } units[] = {
        {"year", 31556952},         {"month", 31556952 / 12},       {"day", SECONDS_PER_DAY},
        {"hour", SECONDS_PER_HOUR}, {"minute", SECONDS_PER_MINUTE}, {"second", 1},
    };
    int64_t age = (int64_t)time(NULL) - seconds;
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(units) && llabs(age) < units[unit].seconds)
        unit++;
    uint64_t count = (uint64_t)(llabs(age) / units[unit].seconds);
    output_number(count);
    output_format(" %s%s %s", units[unit].name, plural(count), age < 0 ? "in the future" : "ago");
}

static void output_json(const char *hex, int64_t seconds, bool legacy)
{
    json_open_object(NULL);
    json_text("id", hex);
    json_time(seconds);
    json_number("seconds", (uint64_t)seconds);
    json_string("random", span_between(hex + RANDOM_AT, hex + COUNTER_AT));
    json_number("counter", strtoul(hex + COUNTER_AT, NULL, 16));
    if (legacy) {
        json_string("machine", span_between(hex + RANDOM_AT, hex + PID_AT));
        json_string("pid", span_between(hex + PID_AT, hex + COUNTER_AT));
    }
    json_close_object();
}

static void output_part(const char *label, enum colour shade, const char *digits, int length)
{
    output_format("\n  %-8s %s%.*s%s", label, colour(shade), length, digits, colour(PLAIN));
}

static void output_parts(const char *hex, int64_t seconds, bool legacy)
{
    output_format("%s%.8s%s%.10s%s%s%s", colour(GREEN), hex, colour(YELLOW), hex + RANDOM_AT,
                  colour(BLUE), hex + COUNTER_AT, colour(PLAIN));
    output_part("time", GREEN, hex, RANDOM_AT);
    output_string("    ");
    output_time(seconds);
    output_format(" (Unix %lld)\n  age      ", (long long)seconds);
    output_age(seconds);
    output_part("random", YELLOW, hex + RANDOM_AT, COUNTER_AT - RANDOM_AT);
    output_part("counter", BLUE, hex + COUNTER_AT, OBJECTID_HEX_LENGTH - COUNTER_AT);
    output_format("      %lu", strtoul(hex + COUNTER_AT, NULL, 16));
    if (legacy) {
        output_part("machine", YELLOW, hex + RANDOM_AT, PID_AT - RANDOM_AT);
        output_part("pid", YELLOW, hex + PID_AT, COUNTER_AT - PID_AT);
        output_string("\n  That is how old drivers used the middle bytes. In today's ids they are\n"
                      "  random, and name neither a machine nor a process.");
    }
    output_string("\n");
}

static void inspect(const struct call *call, const objectid_t *ids, size_t count)
{
    static bool any_shown;
    for (size_t i = 0; i < count; i++) {
        if (any_shown && !call->options[JSON])
            output_string("\n");
        any_shown = true;
        (call->options[JSON] ? output_json : output_parts)(
            hex_text(&ids[i]).text, objectid_timestamp(&ids[i]), call->options[LEGACY] != NULL);
    }
}

static enum exit_status run(const struct call *call)
{
    zone_select(call->options[ZONE]);
    return for_each_id(call, FORM_HEX, inspect);
}

const struct command command_inspect = {
    .name = "inspect",
    .usage = "[ID]...",
    .most_arguments = ANY_NUMBER,
    .description = "Show each id's time, age, random value and counter.\n\n" ID_INPUT_HELP,
    .options =
        {
            [JSON] = {"json", 'j', NULL, "print a line of JSON for each"},
            [LEGACY] = {"legacy", 0, NULL, "add the old reading, as machine and pid"},
            [ZONE] = ZONE_OPTION,
        },
    .examples = "  oid inspect 507f1f77bcf86cd799439011\n"
                "  oid new -n 3 | oid inspect --json\n",
    .run = run,
};
