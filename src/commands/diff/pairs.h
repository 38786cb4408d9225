/* Pairs the candidates of each _id as multisets: equal ones first, and then the rest in the order
 * of their bytes. Each is a merge of two queues, so an _id may have any number of documents. */
#ifndef COMMANDS_DIFF_PAIRS_H
#define COMMANDS_DIFF_PAIRS_H

#include "commands/diff/records.h"

/* Counts the candidates, reports those that differ, and finds the cure. It uses the queues up. */
bool diff_pair(const struct comparison *comparison, struct diff_queue candidates[DIFF_SIDES],
               struct failure *failure);

#endif
