#include "cli/documents/exhaustion.h"

#include "cli/documents/progress.h"
#include "database/dumps/draft.h"

#include <pthread.h>

/* Removing a folder takes memory, so this much is held until then. Its pages are never touched. */
#define RESERVE_SIZE ((size_t)1 << 20)

static void *reserve;
static bool has_memory_option;
static const uint64_t *inserted;

static void clean_up_and_exit(void)
{
    /* Any other thread that runs out waits here for the exit. */
    static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&first);
    free(reserve);
    draft_abandon();

    char detail[80] = "";
    unsigned long long documents = progress_documents();
    if (inserted)
        snprintf(detail, sizeof detail, "; at least %llu document%s went in",
                 (unsigned long long)*inserted, plural(*inserted));
    else if (documents > 0)
        snprintf(detail, sizeof detail, " after %llu document%s", documents, plural(documents));
    die_at_once("out of memory%s%s", detail,
                has_memory_option ? "; with a lower --memory, more of the work goes to disk" : "");
}

void exhaustion_start(const struct command *command)
{
    has_memory_option = command_find_option(command, "memory") != NO_OPTION;
    memory_set_handler(clean_up_and_exit);
    /* Left to itself, libbson would abort. */
    bson_mem_set_vtable(&(bson_mem_vtable_t) {
        .malloc = xmalloc, .calloc = xcalloc, .realloc = xrealloc, .free = free,
#if BSON_CHECK_VERSION(1, 23, 0)
        .aligned_alloc = xaligned_alloc,
#endif
    });
    reserve = xmalloc(RESERVE_SIZE);
}

void exhaustion_count_inserted(const uint64_t *count)
{
    inserted = count;
}
