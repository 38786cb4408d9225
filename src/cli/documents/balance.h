/* `oid range --balance`. */
#ifndef CLI_DOCUMENTS_BALANCE_H
#define CLI_DOCUMENTS_BALANCE_H

#include "cli/command.h"

/* Returns the command range, made able to read a source. */
struct command balance_command(void);

#endif
