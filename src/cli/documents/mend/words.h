/* What a mend adds to the reports of a change. */
#ifndef CLI_DOCUMENTS_MEND_WORDS_H
#define CLI_DOCUMENTS_MEND_WORDS_H

#include "cli/documents/change/words.h"

extern const struct change_words mend_words;

#endif
