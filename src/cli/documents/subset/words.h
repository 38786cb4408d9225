/* What `oid subset` adds to the report of its plan. */
#ifndef CLI_DOCUMENTS_SUBSET_WORDS_H
#define CLI_DOCUMENTS_SUBSET_WORDS_H

#include "cli/documents/change/words.h"

extern const struct change_words subset_words;

#endif
