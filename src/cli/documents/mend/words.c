#include "cli/documents/mend/words.h"

#include "cli/documents/mend/command.h"

struct mend_stay_words mend_stay_words(enum mend_stay stay)
{
    static const struct mend_stay_words words[] = {
        [STAY_NEVER] = {NULL, "their target's _ids stay"},
        [STAY_NO_REFERENCE] = {"no_reference", "nothing shows that they are references"},
        [STAY_KEPT] = {"kept", "--keep leaves them alone"},
        [STAY_INTERNAL] = {"internal", "such a collection never changes"},
        [STAY_LEFT_OUT] = {"left_out", "--collection leaves them out"},
        [STAY_EXCLUDED] = {"excluded", "--exclude leaves them out"},
        [STAY_CAPPED] = {"capped", "a capped collection is not changed in place"},
        [STAY_SHARD_KEY] = {"shard_key", "a shard key is not changed in place"},
        [STAY_TIME_SERIES] = {"time_series", "a time series is not changed"},
        [STAY_UNJUDGED] = {"unjudged", "their target may be what --exclude names"},
    };
    return words[stay];
}

/* A message follows the count, if it has a form for one and a form for many. */
static const struct wording {
    const char *reason;
    const char *one;
    const char *many;
    const char *cure;
} wordings[REFUSAL_KINDS] = {
    [REFUSAL_BREAKS] = {"breaks_references", "reference that matches now would stop matching",
                        "references that match now would stop matching", ""},
    [REFUSAL_HELD] = {"held_elsewhere", "id that changes elsewhere would stay as it is here",
                      "ids that change elsewhere would stay as they are here", ""},
    [REFUSAL_HELD_IN_TEXT] = {"held_elsewhere",
                              "id that changes elsewhere would stay as hex within text here",
                              "ids that change elsewhere would stay as hex within text here", ""},
    [REFUSAL_FIXED_ID] = {"fixed_id", "_id cannot change", "_ids cannot change",
                          "To change them, write a new dump with --out.\n"},
    [REFUSAL_UNREAD] = {"unread", "it was not read, and may hold documents", NULL, ""},
    [REFUSAL_EXCLUDED] = {"excluded_referrer",
                          "it is excluded, and refers to ids that would change", NULL,
                          "Do not exclude it, or leave those ids alone with --keep.\n"},
    [REFUSAL_TWINS] = {"twins", "_id would be held by documents that differ",
                       "_ids would each be held by documents that differ", ""},
    [REFUSAL_TOO_MANY_TWINS] =
        {"too_many_twins", "_id has more twins than the 8 that can change together in place",
         "_ids have more twins than the 8 that can change together in place",
         "Write a new dump with --out, or delete some of them first; 'oid audit' lists them.\n"},
    [REFUSAL_ASIDE_TAKEN] = {"set_aside_taken",
                             "twin would be set aside under an _id that is taken there",
                             "twins would be set aside under _ids that are taken there",
                             "Merge or delete those copies, or rename the collection that ends "
                             "in " MEND_SET_ASIDE ".\n"},
    [REFUSAL_TOO_LARGE] = {"too_large", "document would grow past the limit of 16 MiB",
                           "documents would grow past the limit of 16 MiB",
                           "Shorten or split each, or choose a shorter form with --to.\n"},
    [REFUSAL_KEYS_COLLIDE] = {"keys_collide", "document has a map in which two keys would be one",
                              "documents have maps in which two keys would be one",
                              "Merge the keys that differ only in case, or leave the map alone "
                              "with --keep.\n"},
    [REFUSAL_COMPOUND_TARGET] = {"compound_target",
                                 "compound _id would change, and a declared reference points here",
                                 "compound _ids would change, and a declared reference points here",
                                 ""},
    [REFUSAL_TOO_MANY_PATHS] = {"too_many_paths",
                                "it has more paths than the limit, so some references are unknown",
                                NULL, ""},
    [REFUSAL_OPLOG] = {"oplog",
                       "the dump has an oplog, whose changes are not read, and may hold old ids",
                       NULL,
                       "Restore the dump with --oplogReplay, and dump that again without "
                       "--oplog.\n"},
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

struct writer {
    const struct mend_plan *plan;
    const struct mend_refusal *refusal;
    const struct collection *collection;
    struct buffer message;
    struct shell_command cure;
};

static void add_message(struct writer *writer)
{
    const struct mend_refusal *refusal = writer->refusal;
    const struct wording *wording = &wordings[refusal->kind];
    struct buffer *out = &writer->message;
    if (wording->many)
        buffer_format(out, "%llu ", (unsigned long long)refusal->count);
    buffer_add_string(out, wording->many && refusal->count != 1 ? wording->many : wording->one);
    if (refusal->kind == REFUSAL_VIEW)
        buffer_format(
            out, ", at %s.%s",
            catalog_at(writer->plan->catalog, refusal->place->collection)->collection->name.name,
            refusal->place->path);
    if (refusal->kind == REFUSAL_PARTIAL_INDEX)
        buffer_format(out, " of the partial index %s", refusal->index);
    else if (refusal->index)
        buffer_format(out, " in the unique index %s", refusal->index);
    if (refusal->kind == REFUSAL_UNREAD)
        buffer_format(out, ": %s", writer->collection->reason);
    if (refusal->kind == REFUSAL_BREAKS || refusal->kind == REFUSAL_HELD ||
        refusal->kind == REFUSAL_FIXED_ID)
        buffer_format(out, ": %s", mend_stay_words(refusal->place->stay).why);
    buffer_add_string(out, ".");
}

/* Adds a line that ends with an option on the refusal's collection. */
static void offer(struct writer *writer, const char *lead, const char *option, const char *path)
{
    buffer_format(&writer->cure.text, "%s, add %s", lead, option);
    mend_command_add_spot(&writer->cure, writer->plan->catalog, writer->refusal->collection, path);
    buffer_add_byte(&writer->cure.text, '\n');
}

static void offer_to_keep_targets(struct writer *writer, const struct ref_row *row)
{
    buffer_add_string(&writer->cure.text, "To leave the _ids that they point at alone, add");
    for (size_t i = 0; i < row->targets.count; i++) {
        buffer_add_string(&writer->cure.text, " --keep");
        mend_command_add_spot(&writer->cure, writer->plan->catalog, row->targets.items[i], "_id");
    }
    buffer_add_byte(&writer->cure.text, '\n');
}

static void add_cure_for_staying(struct writer *writer, const struct mend_place *place)
{
    if (place->stay == STAY_LEFT_OUT)
        offer(writer, "To change them too", "--collection", "");
    else if (place->stay == STAY_NO_REFERENCE || place->stay == STAY_UNJUDGED)
        offer(writer, "To change them too", "--field", place->path);
    else if (place->stay == STAY_CAPPED || place->stay == STAY_SHARD_KEY)
        buffer_add_string(&writer->cure.text, "To change them too, write a new dump with --out.\n");
    if (place->row && place->row->targets.count > 0)
        offer_to_keep_targets(writer, place->row);
    offer(writer, "To accept that they match no more", "--keep", place->path);
}

static void add_cure_for_twins(struct writer *writer)
{
    struct buffer *out = &writer->cure.text;
    if (writer->plan->options->twins == TWINS_REFUSE)
        buffer_add_string(out, "To keep one of each, add --twins keep-objectid or --twins "
                               "keep-string.\nThe other then goes, as it is, to a collection that "
                               "ends in " MEND_SET_ASIDE ".\n");
    else
        buffer_add_string(out, "--twins singles none out, since they do not differ in that way.\n"
                               "Merge or delete the copies first; 'oid audit' says where they "
                               "are.\n");
    offer(writer, "To leave these _ids alone", "--keep", "_id");
}

static void add_cure_for_unread(struct writer *writer)
{
    const struct collection *collection = writer->collection;
    if (collection->kind == COLLECTION_HIDDEN) {
        buffer_add_string(&writer->cure.text,
                          "Connect as a user who may list and read every collection.\n");
    } else if (collection->is_buckets) {
        offer(writer, "To accept that it stays as it is", "--keep", "");
    } else {
        buffer_add_string(&writer->cure.text, "To go on without it, add --exclude");
        shell_add_word(&writer->cure, span_of(collection->file));
        buffer_add_byte(&writer->cure.text, '\n');
    }
}

static void add_cure(struct writer *writer)
{
    const struct mend_refusal *refusal = writer->refusal;
    buffer_add_string(&writer->cure.text, wordings[refusal->kind].cure);
    switch (refusal->kind) {
    case REFUSAL_BREAKS:
    case REFUSAL_HELD:
        add_cure_for_staying(writer, refusal->place);
        break;
    case REFUSAL_HELD_IN_TEXT:
        offer(writer, "To accept that this text no longer leads to them", "--keep",
              refusal->text_path);
        break;
    case REFUSAL_TWINS:
        add_cure_for_twins(writer);
        break;
    case REFUSAL_FIXED_ID:
    case REFUSAL_COMPOUND_TARGET:
        offer(writer, "To leave these _ids alone", "--keep", "_id");
        break;
    case REFUSAL_UNREAD:
        add_cure_for_unread(writer);
        break;
    case REFUSAL_TOO_MANY_PATHS:
    case REFUSAL_CAPPED:
        offer(writer, "To leave it as it is, though its references may then break", "--keep", "");
        break;
    default:
        break;
    }
}

struct mend_refusal_words mend_refusal_words(const struct mend_plan *plan,
                                             const struct mend_refusal *refusal)
{
    struct writer writer = {
        .plan = plan,
        .refusal = refusal,
        .collection = catalog_at(plan->catalog, refusal->collection)->collection,
    };
    add_message(&writer);
    add_cure(&writer);
    if (writer.message.failed || writer.cure.text.failed)
        die("out of memory");
    writer.cure.text.length--; /* the last newline */
    return (struct mend_refusal_words){wordings[refusal->kind].reason, writer.message,
                                       writer.cure.text};
}

void mend_refusal_words_free(struct mend_refusal_words *words)
{
    buffer_free(&words->message);
    buffer_free(&words->cure);
}

const char *mend_refusal_path(const struct mend_refusal *refusal)
{
    if (refusal->text_path && *refusal->text_path)
        return refusal->text_path;
    if (!refusal->place || refusal->kind == REFUSAL_VIEW || refusal->kind == REFUSAL_TOO_LARGE ||
        refusal->kind == REFUSAL_KEYS_COLLIDE)
        return NULL;
    return refusal->place->path;
}

struct mend_totals mend_totals_of(const struct mend_plan *plan)
{
    struct mend_totals totals = {0};
    for (size_t i = 0; i < mend_place_count(plan); i++) {
        const struct mend_place *place = mend_place_at(plan, i);
        totals.changes += place->counts.changes;
        totals.stays += place->counts.stays;
        if (!place->row || place->row->kind != REF_REFERENCE)
            continue;
        totals.references += place->row->values;
        totals.matched_before += place->row->counts[REF_MATCHED];
        totals.matched_after += place->counts.matched_after;
    }
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        totals.documents.documents += plan->collections[i].documents;
        totals.documents.changed += plan->collections[i].changed;
        totals.documents.new_ids += plan->collections[i].new_ids;
        totals.documents.merged += plan->collections[i].merged;
        totals.documents.set_aside += plan->collections[i].set_aside;
    }
    return totals;
}
