#include "base/nearest.h"

#include "base/utf8.h"

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool is_same_letter(char a, char b)
{
    return a == b || (ascii_is_letter(a) && (a ^ b) == ('a' ^ 'A'));
}

/* Counts the bytes that must be added, dropped, changed or swapped with the next, in any case. */
static size_t distance_between(struct span a, struct span b)
{
    size_t rows[3][NEAREST_MAX_LENGTH + 1] = {{0}};
    for (size_t i = 0; i <= a.length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];
        for (size_t k = 0; k <= b.length; k++) {
            if (i == 0 || k == 0) {
                row[k] = i + k;
                continue;
            }
            row[k] = least(least(above[k], row[k - 1]) + 1,
                           above[k - 1] + !is_same_letter(a.data[i - 1], b.data[k - 1]));
            if (i > 1 && k > 1 && is_same_letter(a.data[i - 1], b.data[k - 2]) &&
                is_same_letter(a.data[i - 2], b.data[k - 1]))
                row[k] = least(row[k], two_above[k - 2] + 1);
        }
    }
    return rows[a.length % 3][b.length];
}

void nearest_consider(struct nearest *nearest, struct span wanted, struct span name)
{
    if (wanted.length > NEAREST_MAX_LENGTH || name.length > NEAREST_MAX_LENGTH ||
        span_equal(wanted, name))
        return;
    size_t distance = distance_between(wanted, name);
    bool is_near = 2 * distance <= wanted.length && 2 * distance <= name.length + 1;
    bool is_nearer =
        !*nearest->name || distance < nearest->distance ||
        (distance == nearest->distance && span_compare(name, span_of(nearest->name)) < 0);
    if (!is_near || !is_nearer)
        return;
    snprintf(nearest->name, sizeof nearest->name, "%.*s", (int)name.length, name.data);
    nearest->distance = distance;
}

void nearest_suggest(const struct nearest *nearest, struct failure *failure)
{
    size_t used = strlen(failure->message);
    if (*nearest->name)
        snprintf(failure->message + used, sizeof failure->message - used, "; did you mean '%s'?",
                 utf8_excerpt(span_of(nearest->name)).text);
}
