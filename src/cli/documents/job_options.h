/* What the commands that run a job share: their sources, --threads and --memory. */
#ifndef CLI_DOCUMENTS_JOB_OPTIONS_H
#define CLI_DOCUMENTS_JOB_OPTIONS_H

#include "cli/command.h"
#include "exec/scan.h"

#define SOURCE_HELP                                                                                \
    "A SOURCE is Extended JSON, a shell or Python print-out, CSV, a folder of such\n"              \
    "exports, a .bson file, a mongodump folder or archive, a file of 'oid insert',\n"              \
    "or a mongodb:// URI. It may be packed with tar or zip, and compressed with gzip,\n"           \
    "zstd, xz, bzip2 or lz4. - is stdin.\n"

#define THREADS_OPTION                                                                             \
    {                                                                                              \
        "threads", 0, "N", "how many threads to use; else one for each core"                       \
    }
#define MEMORY_OPTION                                                                              \
    {                                                                                              \
        "memory", 0, "SIZE", "beyond this, such as 256M, work goes to TMPDIR; else 1G"             \
    }

#define EXCLUDE_OPTION                                                                             \
    {                                                                                              \
        "exclude", 0, "NAME", "leave a collection or file out; may be repeated"                    \
    }

/* With the password from OID_PASSWORD, and notes on stderr. */
struct source_options job_source_options(void);

/* A job on this catalog, with a progress bar, and with the call's --threads and --memory if its
 * command has them. It exits if one is wrong. Results that stream to a terminal get no bar. Call
 * progress_end before printing results. */
struct job job_from_call(const struct call *call, const struct catalog *catalog,
                         bool streams_results);

/* Opens the location to read, and adds it. */
bool job_open_source(struct catalog *catalog, const char *location, struct failure *failure);

/* Leaves out what the call's --exclude options name. */
bool job_exclude_named(struct catalog *catalog, const struct call *call, struct failure *failure);

/* Opens each location to read, and selects by the call's --collection and --exclude options. */
bool job_open_sources(struct catalog *catalog, const struct call *call, char *const *locations,
                      size_t location_count, struct failure *failure);

/* The same, for a job whose result does not follow the order of the documents. */
bool job_open_sources_in_any_order(struct catalog *catalog, const struct call *call,
                                   char *const *locations, size_t location_count,
                                   struct failure *failure);

/* The same, for a job of several scans: a pipe or a server goes to a temporary file. */
bool job_open_sources_to_reread(struct catalog *catalog, const struct call *call,
                                char *const *locations, size_t location_count,
                                struct failure *failure);

/* Keeps a catalog of one source to one collection: the one called `name`, or with NULL the only
 * one. It tells on stderr what is skipped. A source with no collection passes. */
bool job_select_one(struct catalog *catalog, const char *name, struct failure *failure);

#endif
