/* Prints what a job did not read. */
#ifndef CLI_DOCUMENTS_SKIPS_H
#define CLI_DOCUMENTS_SKIPS_H

#include "database/catalog.h"

/* A section of a report, if there are any. */
void skips_output(const skip_array *skips);

/* A line on stderr for each, where the output has no room for them. */
void skips_complain(const skip_array *skips);

/* The member "skipped" of an object that json_writer.h has open. */
void skips_json(const skip_array *skips);

#endif
