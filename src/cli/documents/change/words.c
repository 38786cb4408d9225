#include "cli/documents/change/words.h"

static const struct refusal_wording wordings[REFUSAL_OF_EDIT] = {
    [REFUSAL_BREAKS] = {"breaks_references", "reference that matches now would stop matching",
                        "references that match now would stop matching", ""},
    [REFUSAL_EXCLUDED] = {"excluded_referrer",
                          "it is excluded, and refers to ids that would change", NULL,
                          "Do not exclude it.\n"},
    [REFUSAL_UNREAD] = {"unread", "it was not read, and may hold documents", NULL, ""},
    [REFUSAL_TOO_MANY_PATHS] = {"too_many_paths",
                                "it has more paths than the limit, so some references are unknown",
                                NULL, ""},
    [REFUSAL_DUPLICATE_ID] = {"duplicate_id", "document would get an _id that another has",
                              "documents would get _ids that others have",
                              "Merge or delete those documents, or stop the writes that add "
                              "them.\n"},
    [REFUSAL_ASIDE_TAKEN] = {"set_aside_taken",
                             "document would be set aside under an _id that is taken there",
                             "documents would be set aside under _ids that are taken there",
                             "Merge or delete those copies, or rename the collection that ends "
                             "in " SET_ASIDE_SUFFIX ".\n"},
    [REFUSAL_TOO_LARGE] = {"too_large", "document would grow past the limit of 16 MiB",
                           "documents would grow past the limit of 16 MiB",
                           "Shorten or split each.\n"},
    [REFUSAL_KEYS_COLLIDE] = {"keys_collide", "document has a map in which two keys would be one",
                              "documents have maps in which two keys would be one",
                              "Merge those keys first.\n"},
    [REFUSAL_UNIQUE_INDEX] = {"unique_index", "key would be held by more than one document",
                              "keys would each be held by more than one document",
                              "Merge or delete the documents that share a key, or drop the "
                              "index.\n"},
    [REFUSAL_CAPPED] = {"capped_overflow",
                        "byte more than its cap would push the oldest documents out",
                        "bytes more than its cap would push the oldest documents out",
                        "Raise its size first, with collMod's cappedSize.\n"},
    [REFUSAL_VALIDATOR] = {"validator", "value would change in a field that the validator names",
                           "values would change in a field that the validator names",
                           "A validator that wants the old form rejects writes, and makes "
                           "mongorestore drop documents.\n"
                           "Add --bypass-validation, and make the validator accept the new form "
                           "with collMod.\n"},
    [REFUSAL_PARTIAL_INDEX] =
        {"partial_index", "value would change whose form matters to the filter",
         "values would change whose form matters to the filter",
         "The index would cover other documents. If it is unique, it could then admit duplicates.\n"
         "Add --bypass-filters, and afterwards create the index again for the new form.\n"},
    [REFUSAL_VIEW] =
        {"view", "value would change whose form matters to this view",
         "values would change whose form matters to this view",
         "The view would give other results, or none.\n"
         "Add --bypass-filters, and afterwards adapt its pipeline to the new form with collMod.\n"},
    [REFUSAL_NO_TRANSACTIONS] = {"no_transactions",
                                 "_id would change, which needs a server with transactions",
                                 "_ids would change, which needs a server with transactions",
                                 "Restart the standalone server as a replica set of one, or write "
                                 "a new dump with --out.\n"},
};

static void add_unread(struct refusal_words *words, const struct collection *collection)
{
    buffer_format(&words->message, ": %s", collection->reason);
    if (collection->kind == COLLECTION_HIDDEN) {
        buffer_add_string(&words->cure.text,
                          "Connect as a user who may list and read every collection.\n");
    } else if (!collection->is_buckets) {
        buffer_add_string(&words->cure.text, "To go on without it, add --exclude");
        shell_add_word(&words->cure, span_of(collection->file));
        buffer_add_byte(&words->cure.text, '\n');
    }
}

struct refusal_words refusal_words_of(const struct change_words *words,
                                      const struct change_plan *plan, const struct refusal *refusal)
{
    const struct refusal_wording *wording =
        refusal->kind < REFUSAL_OF_EDIT ? &wordings[refusal->kind]
                                        : &words->own_refusals[refusal->kind - REFUSAL_OF_EDIT];
    struct refusal_words own = {.reason = wording->reason};
    if (wording->many)
        buffer_format(&own.message, "%llu ", (unsigned long long)refusal->count);
    buffer_add_string(&own.message,
                      wording->many && refusal->count != 1 ? wording->many : wording->one);
    buffer_add_string(&own.cure.text, wording->cure);

    if (refusal->kind == REFUSAL_VIEW)
        buffer_format(&own.message, ", at %s.%s",
                      catalog_at(plan->catalog, refusal->path->collection)->collection->name.name,
                      refusal->path->text);
    else if (refusal->kind == REFUSAL_PARTIAL_INDEX)
        buffer_format(&own.message, " of the partial index %s", refusal->index);
    else if (refusal->index)
        buffer_format(&own.message, " in the unique index %s", refusal->index);
    else if (refusal->kind == REFUSAL_UNREAD)
        add_unread(&own, catalog_at(plan->catalog, refusal->collection)->collection);

    if (words->extend_refusal)
        words->extend_refusal(plan, refusal, &own);
    buffer_add_byte(&own.message, '.');
    if (own.cure.text.length > 0)
        own.cure.text.length--; /* the last newline */
    return own;
}

void refusal_words_free(struct refusal_words *words)
{
    buffer_free(&words->message);
    buffer_free(&words->cure.text);
}
