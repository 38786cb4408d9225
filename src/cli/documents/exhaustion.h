/* What happens when memory runs out, on any thread, and also within libbson and libmongoc: an
 * unfinished dump is removed, one message is printed, and the process exits with EXIT_TROUBLE. To
 * a store file, a server and a journal that is a crash, which each of them survives. */
#ifndef CLI_DOCUMENTS_EXHAUSTION_H
#define CLI_DOCUMENTS_EXHAUSTION_H

#include "cli/command.h"

/* Call it before the command runs. */
void exhaustion_start(const struct command *command);

/* From now on the message also gives this count of inserted documents. NULL ends that. */
void exhaustion_count_inserted(const uint64_t *count);

#endif
