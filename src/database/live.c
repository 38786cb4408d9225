/* Hands each call on to the back end. */
#include "database/live_source.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static const struct live_methods *methods_of(const struct source *source)
{
    if (!source_is_live(source))
        abort(); /* The caller must have asked, or opened it with SOURCE_TO_CHANGE. */
    return ((const struct live_source *)source)->methods;
}

static const struct live_methods *methods_to_write(struct source *source)
{
    const struct live_methods *methods = methods_of(source);
    ((struct live_source *)source)->has_written = true;
    return methods;
}

struct reader *source_query(struct source *source, struct collection_name name,
                            const struct query *query, struct failure *failure)
{
    return methods_of(source)->query(source, name, query, failure);
}

bool source_count(struct source *source, struct collection_name name, const struct query *query,
                  uint64_t *count, struct failure *failure)
{
    return methods_of(source)->count(source, name, query, count, failure);
}

struct reader *source_query_collated_ids(struct source *source, struct collection_name name,
                                         struct failure *failure)
{
    if (methods_of(source)->query_collated_ids)
        return methods_of(source)->query_collated_ids(source, name, failure);
    failure_set(failure, FAILURE_REQUEST, "only a server can compare under a collation");
    return NULL;
}

enum absence source_find_absence(struct source *source, struct collection_name name)
{
    return methods_of(source)->find_absence ? methods_of(source)->find_absence(source, name)
                                            : ABSENT_NOTHING;
}

void source_append_loose_shard_key(struct source *source, struct collection_name name,
                                   struct buffer *out)
{
    if (methods_of(source)->append_loose_shard_key)
        methods_of(source)->append_loose_shard_key(source, name, out);
}

bool source_check_unwritten(struct source *source, const bool *watched, struct failure *failure)
{
    return methods_of(source)->check_unwritten(source, watched, failure);
}

bool source_insert(struct source *source, struct collection_name name, struct insertion *insertion,
                   bool ordered, struct failure *failure)
{
    return methods_to_write(source)->insert(source, name, insertion, ordered, failure);
}

bool source_change(struct source *source, struct collection_name name, const struct change *change,
                   struct change_result *result, struct failure *failure)
{
    return methods_to_write(source)->change(source, name, change, result, failure);
}

uint64_t atomic_hash(struct span document)
{
    return XXH3_64bits(document.data, document.length);
}

bool source_apply(struct source *source, struct atomic_group *groups, size_t count,
                  struct failure *failure)
{
    return methods_to_write(source)->apply(source, groups, count, failure);
}

bool source_await_writes(struct source *source, struct failure *failure)
{
    return !methods_of(source)->await_writes ||
           methods_to_write(source)->await_writes(source, failure);
}

bool source_drop_if_empty(struct source *source, struct collection_name name,
                          struct failure *failure)
{
    return !methods_of(source)->drop_if_empty ||
           methods_to_write(source)->drop_if_empty(source, name, failure);
}

bool source_has_transactions(struct source *source, bool *has_them, struct failure *failure)
{
    *has_them = source->kind == SOURCE_STORE;
    return !methods_of(source)->has_transactions ||
           methods_of(source)->has_transactions(source, has_them, failure);
}

bool source_append_identity(struct source *source, struct buffer *out, struct failure *failure)
{
    return methods_of(source)->append_identity(source, out, failure);
}

/* Takes the description or a mark off an identity. */
static struct span take_identity_part(struct span *rest)
{
    struct span part = {rest->data, strnlen(rest->data, rest->length)};
    *rest = span_after(*rest, part.length + (part.length < rest->length));
    return part;
}

bool source_identities_agree(struct span earlier, struct span later)
{
    if (!span_equal(take_identity_part(&earlier), take_identity_part(&later)))
        return false;
    if (earlier.length == 0)
        return true;
    while (earlier.length > 0) {
        struct span mark = take_identity_part(&earlier);
        for (struct span rest = later; rest.length > 0;) {
            if (span_equal(mark, take_identity_part(&rest)))
                return true;
        }
    }
    return false;
}
