#include "cli/documents/export/report.h"

#include "base/utf8.h"
#include "cli/documents/refs/report.h"
#include "cli/documents/skips.h"

#define EDIT_OR_LEAVE_OUT "; or name the other collections with --collection"
#define DROP_REFERENCES "drop some with --ref COLLECTION.PATH=none"

static const struct {
    const char *counted;
    const char *problem;
    const char *cure;
} obstacles[] = {
    [OBSTACLE_NO_ID] = {"document", "with no _id",
                        "give each an _id, as 'oid insert' does" EDIT_OR_LEAVE_OUT},
    [OBSTACLE_DUPLICATE] = {"_id", "that several documents have",
                            "keep one document of each; 'oid audit' shows how"},
    [OBSTACLE_TWINS] = {"_id", "with a twin that would get the same key",
                        "settle twins with 'oid mend'; 'oid audit --list' lists them"},
    [OBSTACLE_LONG_KEY] = {"_id", "longer than the 2688 bytes that an index is sure to hold",
                           "shorten them" EDIT_OR_LEAVE_OUT},
    [OBSTACLE_BAD_TEXT] = {"document", "with text that is not UTF-8",
                           "correct the text, which 'oid audit' finds" EDIT_OR_LEAVE_OUT},
    [OBSTACLE_AMBIGUOUS] = {"document",
                            "with a field such as $oid or $date in a subdocument, which text "
                            "cannot tell from a typed value",
                            "rename the field, or convert ids with 'oid mend'" EDIT_OR_LEAVE_OUT},
    [OBSTACLE_NUL] = {"document", "with a NUL, which jsonb cannot hold", "use --doc json"},
    [OBSTACLE_REPEATED_NAME] = {"document", "with two fields of one name, of which jsonb keeps one",
                                "use --doc json"},
    [OBSTACLE_WIDE_ROW] = {"document", "with more references than fit in a row", DROP_REFERENCES},
};

static const char *name_of(const struct export_plan *plan, size_t collection)
{
    return catalog_at(plan->catalog, collection)->collection->name.name;
}

static void complain_of_refusal(const struct export_plan *plan, size_t collection,
                                enum export_obstacle obstacle)
{
    const struct export_refusal *refusal = &plan->tables.items[collection].refusals[obstacle];
    unsigned long long count = refusal->count;
    if (obstacle == OBSTACLE_MANY_COLUMNS) {
        complain("%s: its references need %llu columns, and the limit is %zu; " DROP_REFERENCES,
                 name_of(plan, collection), count,
                 export_max_columns(plan->options->style.dialect));
        return;
    }
    struct span example = examples_at(&refusal->example, 0);
    complain("%s: %llu %s%s %s (%s%.*s); %s", name_of(plan, collection), count,
             obstacles[obstacle].counted, plural(count), obstacles[obstacle].problem,
             count > 1 ? "such as " : "", (int)example.length, example.data,
             obstacles[obstacle].cure);
}

void export_complain_of_refusals(const struct export_plan *plan)
{
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        for (enum export_obstacle obstacle = 0; obstacle < OBSTACLE_COUNT; obstacle++) {
            if (plan->tables.items[i].refusals[obstacle].count > 0)
                complain_of_refusal(plan, i, obstacle);
        }
    }
    complain("the script would not load, so none is printed");
}

static void complain_of_left_out(const struct export_plan *plan)
{
    skips_complain(&plan->refs.skips);
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        const struct catalog_entry *entry = catalog_at(plan->catalog, i);
        struct collection_name name = entry->collection->name;
        if (!entry->is_selected || collection_is_unread(entry->collection) ||
            export_takes(plan->catalog, i))
            continue;
        bool is_view = entry->collection->kind == COLLECTION_VIEW;
        complain("%s%s%s is skipped: %s", name.database, *name.database ? "." : "", name.name,
                 is_view ? "it is a view" : "it is exported only if --collection names it");
    }
}

static void complain_of_renaming(const struct export_plan *plan,
                                 const struct export_renaming *renaming)
{
    static const char *const verbs[] = {[NAMED_TABLE] = "becomes the table",
                                        [NAMED_COLUMN] = "becomes the column",
                                        [NAMED_KEY] = "gets the primary key"};
    complain("%s%s%s %s \"%.*s\"", name_of(plan, renaming->collection), renaming->path ? "." : "",
             renaming->path ? renaming->path : "", verbs[renaming->what],
             (int)renaming->name.length, renaming->name.data);
}

static void complain_of_reference(const struct export_plan *plan,
                                  const struct export_reference *reference)
{
    const char *collection = name_of(plan, reference->collection);
    unsigned long long misfits = reference->misfits;
    unsigned long long dangling = reference->dangling;
    bool is_postgresql = plan->options->style.dialect == DIALECT_POSTGRESQL;
    if (misfits > 0)
        complain("%s.%s: NULL stands for %llu value%s that the column cannot hold", collection,
                 reference->text, misfits, plural(misfits));
    static const char *const gaps[] = {
        [KEY_GAP_RULE] = "its rule has when, prefix or on-delete keep",
        [KEY_GAP_ARRAY] = "its key lies in an array or a map",
        [KEY_GAP_REPEATS] = "two documents have the same key",
        [KEY_GAP_FORM] = "its values are written otherwise than its key",
        [KEY_GAP_OTHERS] = "it also holds values that are no keys; a rule can allow them",
    };
    if (gaps[reference->gap])
        complain("%s.%s has no foreign key: %s", collection, reference->text, gaps[reference->gap]);
    if (reference->gap == KEY_GAP_NONE && dangling > 0)
        complain("%s.%s: %llu value%s no row of %s%s", collection, reference->text, dangling,
                 dangling == 1 ? " joins" : "s join", name_of(plan, reference->target),
                 is_postgresql ? ", so its foreign key is NOT VALID" : "");
}

static void complain_of_unique_indexes(const struct export_plan *plan)
{
    static const char *const reasons[] = {
        [GAP_COLLATION] = "it compares text by a collation",
        [GAP_KIND] = "it is no plain index",
        [GAP_FIELD_NAME] = "a field's name has a quote, a backslash or a control character",
        [GAP_FILTER] = "its partial filter is not translated",
        [GAP_ARRAY] = "it covers an array",
        [GAP_VALUE] = "it covers a value, such as a subdocument, that SQL compares differently",
        [GAP_JSONB] = "a document cannot be read as jsonb",
        [GAP_LONG_KEY] = "a key may be too long for an index",
        [GAP_DUPLICATE] = "two rows would have the same key",
    };
    FOR_EACH (index, &plan->uniques) {
        if (index->gaps != 0)
            complain("%s: the unique index %s is not carried over: %s",
                     name_of(plan, index->collection), utf8_excerpt(index->name).text,
                     reasons[__builtin_ctz(index->gaps)]);
    }
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        if (plan->tables.items[i].is_exported && !plan->tables.items[i].has_metadata &&
            catalog_at(plan->catalog, i)->source->kind == SOURCE_SERVER)
            complain("%s: no unique index is carried over: this user may not list them",
                     name_of(plan, i));
    }
}

void export_complain_of_changes(const struct export_plan *plan)
{
    complain_of_left_out(plan);
    refs_complain_of_gaps(&plan->refs, plan->catalog);
    FOR_EACH (renaming, &plan->renamings)
        complain_of_renaming(plan, renaming);
    FOR_EACH (reference, &plan->references)
        complain_of_reference(plan, reference);
    complain_of_unique_indexes(plan);
}
