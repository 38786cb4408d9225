/* Draws ids over time. */
#ifndef CLI_CHART_H
#define CLI_CHART_H

#include "base/timeline.h"

/* Prints a line for each bar, after `indent`. A stretch of empty periods becomes one line. */
void output_chart(const struct chart *chart, const char *indent);

#endif
