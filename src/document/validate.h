/* Checks a document that may lie anywhere. */
#ifndef DOCUMENT_VALIDATE_H
#define DOCUMENT_VALIDATE_H

#include "document/value.h"

/* Checks untrusted bytes: their structure, their UTF-8, and the limits of value.h. */
bool document_validate(struct span document, struct failure *failure);

/* Like document_validate, but it accepts all that a server may hold: up to MAX_STORED_SIZE, and
 * values or names that are not UTF-8. `has_bad_text` tells whether there are any of those. */
bool document_check(struct span document, bool *has_bad_text, struct failure *failure);

#endif
