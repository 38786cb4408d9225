/* Loading libmongoc takes many times as long as all of `oid new`, which people call in loops. So
 * the commands for documents live in a second program. */
#ifndef CLI_IDS_HAND_OVER_H
#define CLI_IDS_HAND_OVER_H

/* Replaces this process with that program, or explains why it cannot and exits. */
_Noreturn void hand_over(char **argv);

#endif
