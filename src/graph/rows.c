#include "graph/rows.h"

static int compare_counts(const void *left, const void *right)
{
    return COMPARE(((const struct match_count *)left)->path,
                   ((const struct match_count *)right)->path);
}

static int compare_evidence(const void *left, const void *right)
{
    const struct evidence *a = left;
    const struct evidence *b = right;
    const struct catalog_entry *one = catalog_at(evidence_schema(a)->catalog, a->collection);
    const struct catalog_entry *other = catalog_at(evidence_schema(b)->catalog, b->collection);
    int order = 0;
    if (one->database != other->database) {
        order = strcmp(one->collection->name.database, other->collection->name.database);
        order = order ? order : COMPARE(one->database, other->database);
    }
    order = order ? order : strcmp(one->collection->name.name, other->collection->name.name);
    return order ? order : strcmp(a->text, b->text);
}

static char *text_of(const struct schema *schema, uint32_t path)
{
    struct buffer text = {0};
    path_tree_append(&schema->paths, path, PATH_ESCAPED, &text);
    char *copy = xmemdup(text.data, text.length);
    buffer_free(&text);
    return copy;
}

/* Most paths have only words or numbers that meet no key. */
static bool may_hold_keys(const struct collector *collector, struct match_counts counts)
{
    FOR_EACH (count, &counts) {
        const struct tag *tag = collector_tag(collector, count->tag);
        if (count->set != EMPTY_SET || tag_may_be_random(tag) || tag->dbref != DBREF_NONE)
            return true;
    }
    return false;
}

static evidence_array gather_evidence(struct row_maker *maker)
{
    const struct schema *schema = maker->collector->schema;
    evidence_array paths = {0};
    size_t end = 0;
    for (uint32_t path = 0; path < path_tree_count(&schema->paths); path++) {
        size_t start = end;
        while (end < maker->counts.count && maker->counts.items[end].path == path)
            end++;
        struct match_counts counts = {end > start ? maker->counts.items + start : NULL,
                                      end - start};
        bool is_declared = schema_find_rules(&schema->by_path, path).count > 0;
        if (is_declared || may_hold_keys(maker->collector, counts))
            array_push(&paths, (struct evidence){&maker->inference, path,
                                                 path_tree_at(&schema->paths, path)->collection,
                                                 text_of(schema, path), counts,
                                                 .basis = is_declared ? BASIS_DECLARED : BASIS_NONE,
                                                 .suggested_key = NO_PATH});
    }
    array_sort(&paths, compare_evidence);
    return paths;
}

/* ---- One row */

static bool goes_before(const struct catalog *catalog, struct target_key one,
                        struct target_key other)
{
    int order = COMPARE(strchr(one.path, '.') != NULL, strchr(other.path, '.') != NULL);
    order = order ? order : catalog_compare_names(catalog, one.collection, other.collection);
    return (order ? order : strcmp(one.path, other.path)) < 0;
}

/* Targets and keys are kept in order, with the keys of subdocuments last. */
static void add_key(const struct schema *schema, struct ref_row *row, uint32_t path)
{
    struct target_key key = {path_tree_at(&schema->paths, path)->collection, text_of(schema, path)};
    FOR_EACH (known, &row->keys) {
        if (known->collection == key.collection && strcmp(known->path, key.path) == 0) {
            free(key.path);
            return;
        }
    }
    array_push(&row->keys, key);
    for (struct target_key *at = array_last(&row->keys);
         at > row->keys.items && goes_before(schema->catalog, key, at[-1]); at--) {
        *at = at[-1];
        at[-1] = key;
    }
    if (ref_row_has_target(row, key.collection))
        return;
    array_push(&row->targets, key.collection);
    for (size_t *at = array_last(&row->targets);
         at > row->targets.items &&
         catalog_compare_names(schema->catalog, key.collection, at[-1]) < 0;
         at--) {
        *at = at[-1];
        at[-1] = key.collection;
    }
}

static void declare(struct row_maker *maker, uint32_t path, struct ref_row *row)
{
    const struct schema *schema = maker->collector->schema;
    struct rule_run run = schema_find_rules(&schema->by_path, path);
    row->fits_nothing = !schema->has_fitted[run.items[0].rule];
    for (size_t i = 0; i < run.count; i++) {
        const struct rule *rule = schema_rule(schema, run, i);
        array_push(&row->rules, rule);
        row->is_unjudged |= rule->is_unjudged;
        if (rule_has_target(rule))
            row->kind = REF_REFERENCE;
    }
    judge_add_rules(&maker->judge, path, &maker->columns);
}

static void count_verdicts(struct row_maker *maker, const struct evidence *evidence,
                           struct ref_row *row)
{
    row->is_all_text = true;
    FOR_EACH (count, &evidence->counts) {
        const struct tag *tag = evidence_tag(evidence, count);
        enum ref_verdict verdict = judge_value(&maker->judge, count->tag, count->set, TAG_BEFORE);
        if (tag->flags & TAG_IS_UNRECORDED && verdict <= REF_DANGLING)
            names_add(&maker->unrecorded_paths, row->collection, span_of(row->path));
        if (tag->role != TAG_VALUE || verdict == REF_NO_VALUE)
            continue;
        row->counts[verdict] += count->count;
        row->values += verdict <= REF_EXCLUDED ? count->count : 0;
        row->kept +=
            verdict == REF_DANGLING && judge_keeps(&maker->judge, count->tag) ? count->count : 0;
        row->has_text |= tag->type == BSON_TYPE_UTF8;
        row->is_all_text &= verdict != REF_MATCHED &&
                            (verdict > REF_DANGLING ||
                             (tag->type == BSON_TYPE_UTF8 && tag->spelling == SPELLED_AS_TEXT));
    }
    uint64_t unrecorded = schema_notes(evidence_schema(evidence), evidence->path).unrecorded;
    row->counts[REF_OTHER] += unrecorded;
    row->has_unlisted_others = unrecorded > 0;
    row->is_all_text &= row->counts[REF_WRONG_TYPE] > 0;
}

/* A path that is no reference counts its ObjectIds, and what looks like a random key of the
 * database. Any other UUID is more likely a hash or a token. */
static void count_ids(const struct evidence *evidence, struct key_look look, struct ref_row *row)
{
    const struct column *own = columns_at(evidence->inference->columns, evidence->path);
    if (own && column_is_own_key(own))
        look = (struct key_look){0};
    FOR_EACH (count, &evidence->counts) {
        const struct tag *tag = evidence_tag(evidence, count);
        bool looks_random =
            tag->kind == KIND_UUID || (tag->kind == KIND_TEXT && tag->spelling & TEXT_LOOKS_RANDOM);
        if (tag->role == TAG_VALUE && !(tag->flags & TAG_IS_ZERO) &&
            (tag->kind == KIND_OBJECTID || (looks_random && key_look_fits(look, tag))))
            row->values += count->count;
    }
}

static struct ref_row make_row(struct row_maker *maker, struct evidence *evidence,
                               struct key_look look, size_t number)
{
    struct ref_row row = {evidence->collection, xstrdup(evidence->text), REF_UNKNOWN,
                          evidence->basis, .is_unjudged = evidence->is_unjudged};
    size_t first_binding = maker->judge.bindings.count;
    if (evidence->basis != BASIS_NONE)
        judge_add_row(&maker->judge, evidence->path, number);
    if (evidence->basis == BASIS_DECLARED) {
        declare(maker, evidence->path, &row);
    } else if (evidence->basis != BASIS_NONE) {
        row.kind = REF_REFERENCE;
        array_push(&maker->judge.bindings, evidence->binding);
        evidence->binding = (struct binding){0};
    } else if (evidence_is_own_id(evidence)) {
        row.kind = REF_EMBEDDED_ID;
    }
    for (size_t i = first_binding; i < maker->judge.bindings.count; i++) {
        array_push(&row.looks, maker->judge.bindings.items[i].look);
        FOR_EACH (key, &maker->judge.bindings.items[i].keys)
            add_key(evidence_schema(evidence), &row, *key);
    }
    if (row.kind == REF_REFERENCE)
        count_verdicts(maker, evidence, &row);
    else
        count_ids(evidence, look, &row);
    return row;
}

/* ---- All rows */

static struct key_look look_of_random_keys(const struct columns *columns)
{
    struct key_look look = {0};
    FOR_EACH (column, &columns->list) {
        if (column->is_target && column->reasons)
            key_look_add(&look, column, false);
    }
    look.kinds &= 1U << KIND_UUID;
    return look;
}

static void suggest(struct row_maker *maker, size_t collection, const char *text, uint32_t key)
{
    struct ref_row row = {collection, xstrdup(text), REF_REFERENCE, .basis = BASIS_NONE};
    add_key(maker->collector->schema, &row, key);
    array_push(&maker->suggestions, row);
}

/* For each path, whether one that has a name lies directly below it. */
static bool *find_named_children(const struct path_tree *tree)
{
    bool *has_named_child = xcalloc(path_tree_count(tree), sizeof *has_named_child);
    FOR_EACH (path, &tree->paths) {
        if (path->parent != NO_PATH && path->part == PART_NAME)
            has_named_child[path->parent] = true;
    }
    return has_named_child;
}

static bool has_named_keys(const struct path_tree *tree, const bool *has_named_child, uint32_t path)
{
    for (const struct path *at = path_tree_at(tree, path); at->parent != NO_PATH;
         at = path_tree_at(tree, at->parent)) {
        if (at->part != PART_NAME && has_named_child[at->parent])
            return true;
    }
    return false;
}

static bool is_reported(const struct schema *schema, size_t collection)
{
    return catalog_at(schema->catalog, collection)->is_selected &&
           schema->collections[collection].takes_part;
}

void rows_make(struct row_maker *maker, row_array *rows)
{
    const struct schema *schema = maker->collector->schema;
    array_sort(&maker->counts, compare_counts);
    columns_start(&maker->columns, maker->collector,
                  (struct match_counts){maker->counts.items, maker->counts.count});
    maker->inference = (struct inference){maker->collector, &maker->columns,
                                          xcalloc(catalog_count(schema->catalog), sizeof(uint64_t)),
                                          &maker->crowds};
    maker->crowds = (struct crowds){maker->collector, .times_named = maker->inference.times_named};
    maker->judge.collector = maker->collector;
    evidence_array paths = gather_evidence(maker);
    infer_targets(&maker->inference, &paths);

    bool *is_key = xcalloc(path_tree_count(&schema->paths), sizeof *is_key);
    FOR_EACH (key, &schema->rule_keys)
        is_key[*key] = true;
    FOR_EACH (evidence, &paths) {
        FOR_EACH (key, &evidence->binding.keys)
            is_key[*key] = true;
    }
    struct key_look look = look_of_random_keys(&maker->columns);
    bool *has_named_child = find_named_children(&schema->paths);
    array_reserve(rows, paths.count);
    FOR_EACH (evidence, &paths) {
        if (is_reported(schema, evidence->collection)) {
            array_push(rows, make_row(maker, evidence, look, rows->count));
            array_last(rows)->is_key = is_key[evidence->path];
            array_last(rows)->has_named_keys =
                has_named_keys(&schema->paths, has_named_child, evidence->path);
            if (evidence->suggested_key != NO_PATH)
                suggest(maker, evidence->collection, evidence->text, evidence->suggested_key);
        }
        free(evidence->text);
        array_free(&evidence->likely);
        array_free(&evidence->binding.keys);
    }
    array_free(&paths);
    array_free(&maker->counts);
    free(is_key);
    free(has_named_child);
}

void rows_drop_empty(row_array *rows)
{
    size_t kept = 0;
    FOR_EACH (row, rows) {
        if (row->values > 0 || row->rules.count > 0 || refs_faults_of(row) > 0)
            rows->items[kept++] = *row;
        else
            ref_row_free(row);
    }
    rows->count = kept;
}

void row_maker_free(struct row_maker *maker)
{
    array_free(&maker->counts);
    columns_free(&maker->columns);
    crowds_free(&maker->crowds);
    free(maker->inference.times_named);
    judge_free(&maker->judge);
    row_array_free(&maker->suggestions);
    names_free(&maker->unrecorded_paths);
}
