/* Finds the views and partial indexes that would select other documents after a change.
 *
 * It runs each pipeline over paths in place of documents. Two kinds of value matter: an id that the
 * edit changes, and one that keeps an old form, such as a constant or the result of $toString. The
 * selection alters where the two are compared, or where an operator looks at the form of the first.
 * An operator that is not known here is taken to do so. */
#include "change/selections.h"

#include "change/mentions.h"
#include "database/collection_options.h"

/* A server's own limit on views of views. */
#define MAX_VIEW_DEPTH 20
#define MAX_TRACES 1000000

/* Where such a value lies in the documents of a stage, or in the result of an expression. The path
 * of a variable starts with its name, as in $$this.id. */
struct id_trace {
    struct span path;                  /* its data is NULL for the result itself */
    const struct change_path *changed; /* of the id that changes, or NULL for one in an old form */
};

typedef ARRAY(struct id_trace) trace_array;

struct view_tracer {
    struct change_plan *plan;
    size_t entry;      /* the view, or the collection of the index */
    const char *index; /* NULL for a view */
    struct names paths;
    struct names refused;
    struct buffer text;
    size_t trace_count;
    int depth;
};

static void add_trace(struct view_tracer *tracer, trace_array *traces, struct id_trace trace)
{
    if (++tracer->trace_count <= MAX_TRACES)
        array_push(traces, trace);
}

static bool is_variable(struct span path)
{
    return path.data && span_starts_with(path, "$$");
}

/* Moves all that `from` holds below `name` in `to`, or to its top if `name` is empty. */
static void move_below(struct view_tracer *tracer, trace_array *from, const char *sigil,
                       struct span name, trace_array *to)
{
    for (size_t i = 0; i < from->count; i++) {
        struct id_trace trace = from->items[i];
        if (name.length > 0) {
            tracer->text.length = 0;
            buffer_format(&tracer->text, "%s%.*s", sigil, (int)name.length, name.data);
            if (trace.path.data)
                buffer_format(&tracer->text, ".%.*s", (int)trace.path.length, trace.path.data);
            size_t number = names_add(&tracer->paths, 0, buffer_span(&tracer->text));
            trace.path = names_at(&tracer->paths, number)->text;
        }
        add_trace(tracer, to, trace);
    }
    array_free(from);
}

static struct span text_of(struct value value)
{
    return value.type == BSON_TYPE_UTF8 ? value_text(value) : SPAN("");
}

static struct value field_of(struct value document, const char *name)
{
    return document.type == BSON_TYPE_DOCUMENT ? document_get(document.bytes, span_of(name))
                                               : MISSING_VALUE;
}

/* A value that is no container has no fields. */
static struct cursor fields_of(struct value value)
{
    struct cursor cursor;
    cursor_start(&cursor, value_is_container(value) ? value.bytes : EMPTY_DOCUMENT);
    return cursor;
}

static bool is_among(struct span word, const char *const *words)
{
    while (*words && !span_is(word, *words))
        words++;
    return *words != NULL;
}

#define IS_AMONG(word, ...) is_among(word, (const char *const[]){__VA_ARGS__, NULL})

static void refuse(struct view_tracer *tracer, const struct change_path *changed)
{
    /* However often the pipeline meets the path, its values count once. */
    size_t known = names_count(&tracer->refused);
    size_t number = (size_t)(changed - tracer->plan->paths.items);
    if (names_add(&tracer->refused, number, span_of(tracer->index ? tracer->index : "")) < known)
        return;
    struct refusal refusal = {REFUSAL_VIEW, tracer->entry, changed,
                              .count = changed->counts.changes};
    if (tracer->index)
        refusal = (struct refusal){
            REFUSAL_PARTIAL_INDEX, changed->collection, changed,
            changed->text,         tracer->index,       .count = changed->counts.changes};
    change_refuse(tracer->plan, refusal, MISSING_VALUE);
}

static void refuse_all(struct view_tracer *tracer, const trace_array *traces)
{
    for (size_t i = 0; i < traces->count; i++) {
        if (traces->items[i].changed)
            refuse(tracer, traces->items[i].changed);
    }
}

/* The values are compared with one another. */
static void compare(struct view_tracer *tracer, const trace_array *traces)
{
    for (size_t i = 0; i < traces->count; i++) {
        if (!traces->items[i].changed) {
            refuse_all(tracer, traces);
            return;
        }
    }
}

/* Appends what lies at a server's dotted name. */
static void look_up(struct view_tracer *tracer, const trace_array *scope, struct span name,
                    trace_array *out)
{
    for (size_t i = 0; i < scope->count; i++) {
        struct id_trace trace = scope->items[i];
        if (!trace.path.data || is_variable(trace.path) != is_variable(name))
            continue;
        bool is_key = span_ends_with(trace.path, PATH_KEY);
        struct span rest = name;
        if (!mentions_follow(&rest, &trace.path))
            continue;
        if (is_key && !trace.path.data && trace.changed)
            refuse(tracer, trace.changed);
        else if (!rest.data || path_index(rest) != NO_INDEX)
            add_trace(tracer, out, trace);
    }
}

/* One that is in the new form finds the ids that get that form, which is what such an edit
 * is for. */
static bool holds_old_id(const struct view_tracer *tracer, struct value constant)
{
    const struct change_options *options = tracer->plan->options;
    objectid_t id;
    struct shaped_id room;
    if (id_form_of(&id, constant))
        return !options->changes_form ||
               !value_identical(constant, id_shape_value(&room, id, options->shape));
    for (struct cursor field = fields_of(constant); cursor_next(&field);) {
        if (holds_old_id(tracer, field.value))
            return true;
    }
    return false;
}

/* ---- Expressions */

static void evaluate(struct view_tracer *tracer, trace_array *scope, struct value expression,
                     trace_array *out);

static void bind(struct view_tracer *tracer, trace_array *scope, struct span variable,
                 struct value expression, trace_array *to)
{
    trace_array traces = {0};
    evaluate(tracer, scope, expression, &traces);
    move_below(tracer, &traces, "$$", variable, to);
}

/* The operand is one expression, or an array or document of them. */
static void evaluate_operand(struct view_tracer *tracer, trace_array *scope, struct value operand,
                             trace_array *out)
{
    struct cursor first = fields_of(operand);
    if (!cursor_next(&first) || span_starts_with(first.name, "$")) {
        evaluate(tracer, scope, operand, out);
        return;
    }
    for (struct cursor field = fields_of(operand); cursor_next(&field);) {
        if (span_is(field.name, "branches")) {
            for (struct cursor branch = fields_of(field.value); cursor_next(&branch);)
                evaluate_operand(tracer, scope, branch.value, out);
        } else {
            evaluate(tracer, scope, field.value, out);
        }
    }
}

static void bind_variables(struct view_tracer *tracer, trace_array *scope, struct span name,
                           struct value operand)
{
    for (struct cursor field = fields_of(field_of(operand, "vars")); cursor_next(&field);)
        bind(tracer, scope, field.name, field.value, scope);
    if (!IS_AMONG(name, "$map", "$filter", "$reduce"))
        return;
    struct span variable = text_of(field_of(operand, "as"));
    bind(tracer, scope, variable.length ? variable : SPAN("this"), field_of(operand, "input"),
         scope);
}

/* Hex and ObjectIds convert to the same value, whose form then stays whatever the edit does. */
static void convert(struct view_tracer *tracer, const trace_array *input, enum id_shape result,
                    trace_array *out)
{
    if (!tracer->plan->options->changes_form)
        return;
    enum id_shape to = tracer->plan->options->shape;
    if (id_shape_is_foreign(to))
        refuse_all(tracer, input);
    if (to != result)
        add_trace(tracer, out, (struct id_trace){0});
}

static bool passes_values_on(struct span name)
{
    return IS_AMONG(name, "$addToSet", "$arrayElemAt", "$bottom", "$bottomN", "$concatArrays",
                    "$cond", "$filter", "$first", "$firstN", "$ifNull", "$last", "$lastN", "$let",
                    "$map", "$max", "$maxN", "$mergeObjects", "$min", "$minN", "$push", "$reduce",
                    "$reverseArray", "$slice", "$sortArray", "$switch", "$top", "$topN", "$zip");
}

static void evaluate_operator(struct view_tracer *tracer, trace_array *scope, struct span name,
                              struct value operand, trace_array *out)
{
    trace_array input = {0};
    bind_variables(tracer, scope, name, operand);
    evaluate_operand(tracer, scope,
                     IS_AMONG(name, "$map", "$let") ? field_of(operand, "in") : operand, &input);
    if (span_is(name, "$getField") && !field_of(operand, "input").type)
        look_up(tracer, scope,
                text_of(operand.type == BSON_TYPE_UTF8 ? operand : field_of(operand, "field")),
                &input);

    struct span type = span_is(name, "$convert") ? text_of(field_of(operand, "to")) : SPAN("");
    if (span_is(name, "$toString") || span_is(type, "string")) {
        convert(tracer, &input, SHAPE_HEX, out);
    } else if (span_is(name, "$toObjectId") || span_is(type, "objectId")) {
        convert(tracer, &input, SHAPE_OBJECTID, out);
    } else if (IS_AMONG(name, "$eq", "$ne", "$gt", "$gte", "$lt", "$lte", "$cmp", "$in",
                        "$indexOfArray", "$setEquals", "$setIsSubset")) {
        compare(tracer, &input);
    } else if (IS_AMONG(name, "$setDifference", "$setIntersection", "$setUnion")) {
        compare(tracer, &input);
        move_below(tracer, &input, "", SPAN(""), out);
    } else if (passes_values_on(name) || span_is(name, "$literal")) {
        move_below(tracer, &input, "", SPAN(""), out);
    } else if (!IS_AMONG(name, "$and", "$or", "$not", "$size", "$isArray", "$isNumber", "$sum",
                         "$avg", "$count", "$allElementsTrue", "$anyElementTrue", "$toBool")) {
        refuse_all(tracer, &input);
        convert(tracer, &input, SHAPE_HEX, out); /* it may cut an id out of a text */
    }
    array_free(&input);
}

static void evaluate_path(struct view_tracer *tracer, const trace_array *scope, struct span text,
                          trace_array *out)
{
    if (!IS_AMONG(text, "$$ROOT", "$$CURRENT")) {
        if (!span_drop_prefix(&text, "$$ROOT.") && !span_drop_prefix(&text, "$$CURRENT.") &&
            !is_variable(text))
            text = span_after(text, 1);
        look_up(tracer, scope, text, out);
        return;
    }
    for (size_t i = 0; i < scope->count; i++) {
        if (!is_variable(scope->items[i].path))
            add_trace(tracer, out, scope->items[i]);
    }
}

/* Appends the traces of the result. Variables are added to the scope, and stay there. */
static void evaluate(struct view_tracer *tracer, trace_array *scope, struct value expression,
                     trace_array *out)
{
    if (span_starts_with(text_of(expression), "$"))
        evaluate_path(tracer, scope, text_of(expression), out);
    else if (!value_is_container(expression) && holds_old_id(tracer, expression))
        add_trace(tracer, out, (struct id_trace){0});
    for (struct cursor field = fields_of(expression); cursor_next(&field);) {
        if (expression.type == BSON_TYPE_ARRAY) {
            evaluate(tracer, scope, field.value, out);
        } else if (span_starts_with(field.name, "$")) {
            evaluate_operator(tracer, scope, field.name, field.value, out);
        } else {
            trace_array traces = {0};
            evaluate(tracer, scope, field.value, &traces);
            move_below(tracer, &traces, "", field.name, out);
        }
    }
}

/* ---- Queries */

/* The bits of the types that $type's operand names. */
static uint32_t types_named(struct value operand)
{
    uint32_t types = 0;
    for (unsigned type = BSON_TYPE_DOUBLE; type <= BSON_TYPE_OID; type++) {
        if (span_is(text_of(operand), value_type_alias(type)) ||
            (value_is_integer(operand) && value_integer(operand) == type) ||
            (operand.type == BSON_TYPE_DOUBLE && value_double(operand) == type))
            types |= change_type_bit((bson_type_t)type);
    }
    for (struct cursor item = fields_of(operand); cursor_next(&item);)
        types |= types_named(item.value);
    return types;
}

static bool has_regex(struct value operand)
{
    for (struct cursor item = fields_of(operand); cursor_next(&item);) {
        if (item.value.type == BSON_TYPE_REGEX)
            return true;
    }
    return operand.type == BSON_TYPE_REGEX;
}

/* Whether a test may tell an id's old form from its new one. `types` has those of both. */
static bool tests_form(struct span name, struct value operand, uint32_t types)
{
    if (span_is(name, "$type"))
        return types & types_named(operand) && types & ~types_named(operand);
    if (span_is(name, "$regex") || has_regex(operand))
        return types & change_type_bit(BSON_TYPE_UTF8);
    return IS_AMONG(name, "$gt", "$gte", "$lt", "$lte") && types & change_type_bit(operand.type);
}

static void check_query(struct view_tracer *tracer, trace_array *scope, struct value query);

static void check_condition(struct view_tracer *tracer, trace_array *traces,
                            struct value condition);

static void check_test(struct view_tracer *tracer, trace_array *traces, struct span name,
                       struct value operand)
{
    if (IS_AMONG(name, "$not", "$elemMatch")) {
        check_condition(tracer, traces, operand);
        check_query(tracer, traces, operand);
        return;
    }
    if (span_is(name, "$all")) {
        for (struct cursor item = fields_of(operand); cursor_next(&item);)
            check_condition(tracer, traces, item.value);
        return;
    }
    if (holds_old_id(tracer, operand))
        refuse_all(tracer, traces);
    for (size_t i = 0; i < traces->count; i++) {
        struct id_trace trace = traces->items[i];
        if (trace.changed && !trace.path.data &&
            tests_form(name, operand, trace.changed->counts.types))
            refuse(tracer, trace.changed);
    }
}

static void check_condition(struct view_tracer *tracer, trace_array *traces, struct value condition)
{
    struct cursor first = fields_of(condition);
    if (!cursor_next(&first) || !span_starts_with(first.name, "$")) {
        check_test(tracer, traces, SPAN("$eq"), condition);
        return;
    }
    for (struct cursor test = fields_of(condition); cursor_next(&test);)
        check_test(tracer, traces, test.name, test.value);
}

static void check_schema(struct view_tracer *tracer, const trace_array *scope, struct value schema)
{
    for (size_t i = 0; i < scope->count; i++) {
        struct id_trace trace = scope->items[i];
        if (trace.changed && mentions_in_schema(schema, trace.path))
            refuse(tracer, trace.changed);
    }
}

static void check_query(struct view_tracer *tracer, trace_array *scope, struct value query)
{
    for (struct cursor clause = fields_of(query); cursor_next(&clause);) {
        trace_array traces = {0};
        if (IS_AMONG(clause.name, "$and", "$or", "$nor")) {
            for (struct cursor item = fields_of(clause.value); cursor_next(&item);)
                check_query(tracer, scope, item.value);
        } else if (span_is(clause.name, "$expr")) {
            evaluate(tracer, scope, clause.value, &traces);
        } else if (span_is(clause.name, "$jsonSchema")) {
            check_schema(tracer, scope, clause.value);
        } else {
            look_up(tracer, scope, clause.name, &traces);
            check_condition(tracer, &traces, clause.value);
        }
        array_free(&traces);
    }
}

/* ---- Pipelines */

static void run_pipeline(struct view_tracer *tracer, trace_array *scope, struct value pipeline);

static void add_paths(struct view_tracer *tracer, size_t collection, trace_array *scope)
{
    const struct change_collection *own = &tracer->plan->collections[collection];
    for (uint32_t i = own->first_path; i < own->end_path; i++) {
        const struct change_path *path = &tracer->plan->paths.items[i];
        if (path->counts.changes > 0)
            add_trace(tracer, scope, (struct id_trace){span_of(path->text), path});
        else if (path->counts.left > 0 && !path->may_break)
            add_trace(tracer, scope, (struct id_trace){span_of(path->text), NULL});
    }
}

static void read_collection(struct view_tracer *tracer, struct value name, trace_array *scope);

static void read_view(struct view_tracer *tracer, const struct collection *view, trace_array *scope)
{
    if (view->metadata.length == 0 || tracer->depth == MAX_VIEW_DEPTH ||
        ++tracer->trace_count > MAX_TRACES)
        return;
    tracer->depth++;
    read_collection(tracer, path_get(view->metadata, SPAN("options.viewOn")), scope);
    run_pipeline(tracer, scope, path_get(view->metadata, SPAN("options.pipeline")));
    tracer->depth--;
}

/* Appends the traces of a collection or view in the database of the view in hand. */
static void read_collection(struct view_tracer *tracer, struct value name, trace_array *scope)
{
    const struct catalog *catalog = tracer->plan->catalog;
    size_t database = catalog_at(catalog, tracer->entry)->database;
    size_t collection = catalog_find(catalog, database, text_of(name));
    if (collection != NO_NAME) {
        add_paths(tracer, collection, scope);
        return;
    }
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const struct catalog_entry *entry = catalog_at(catalog, i);
        if (entry->database == database && entry->collection->kind == COLLECTION_VIEW &&
            span_is(text_of(name), entry->collection->name.name)) {
            read_view(tracer, entry->collection, scope);
            return;
        }
    }
}

/* Drops the traces at and below a name, or with no name those of variables. */
static void forget(trace_array *scope, struct span name)
{
    size_t count = 0;
    for (size_t i = 0; i < scope->count; i++) {
        struct id_trace trace = scope->items[i];
        if (name.data ? !mentions_in_name(name, trace.path) : !is_variable(trace.path))
            scope->items[count++] = trace;
    }
    scope->count = count;
}

/* Serves $lookup, $graphLookup and $unionWith, whose options have distinct names. */
static void run_join(struct view_tracer *tracer, trace_array *scope, struct value options)
{
    trace_array foreign = {0};
    trace_array keys = {0};
    read_collection(tracer, options, &foreign);
    read_collection(tracer, field_of(options, "from"), &foreign);
    read_collection(tracer, field_of(options, "coll"), &foreign);
    for (struct cursor option = fields_of(options); cursor_next(&option);) {
        if (span_is(option.name, "localField"))
            look_up(tracer, scope, text_of(option.value), &keys);
        else if (span_is(option.name, "startWith"))
            evaluate(tracer, scope, option.value, &keys);
        else if (IS_AMONG(option.name, "foreignField", "connectFromField", "connectToField"))
            look_up(tracer, &foreign, text_of(option.value), &keys);
    }
    compare(tracer, &keys);
    array_free(&keys);

    for (size_t i = 0; i < scope->count; i++) {
        if (is_variable(scope->items[i].path))
            add_trace(tracer, &foreign, scope->items[i]);
    }
    for (struct cursor field = fields_of(field_of(options, "let")); cursor_next(&field);)
        bind(tracer, scope, field.name, field.value, &foreign);
    check_query(tracer, &foreign, field_of(options, "restrictSearchWithMatch"));
    run_pipeline(tracer, &foreign, field_of(options, "pipeline"));
    forget(&foreign, (struct span){0});
    struct span name = text_of(field_of(options, "as"));
    if (name.length > 0)
        forget(scope, name);
    move_below(tracer, &foreign, "", name, scope);
}

static void run_facets(struct view_tracer *tracer, trace_array *scope, struct value facets,
                       trace_array *out)
{
    for (struct cursor facet = fields_of(facets); cursor_next(&facet);) {
        trace_array copy = {0};
        for (size_t i = 0; i < scope->count; i++)
            add_trace(tracer, &copy, scope->items[i]);
        run_pipeline(tracer, &copy, facet.value);
        move_below(tracer, &copy, "", facet.name, out);
    }
}

/* A field that a stage merely drops keeps its traces, since no later stage has reason to
 * name it. */
static void forget_replaced(trace_array *scope, struct value fields)
{
    for (struct cursor field = fields_of(fields); cursor_next(&field);) {
        struct cursor first = fields_of(field.value);
        if (field.value.type == BSON_TYPE_UTF8 ||
            (cursor_next(&first) && span_starts_with(first.name, "$")))
            forget(scope, field.name);
    }
}

static void run_stage(struct view_tracer *tracer, trace_array *scope, struct span name,
                      struct value options)
{
    trace_array added = {0};
    if (span_is(name, "$match")) {
        check_query(tracer, scope, options);
    } else if (IS_AMONG(name, "$lookup", "$graphLookup", "$unionWith")) {
        run_join(tracer, scope, options);
    } else if (span_is(name, "$facet")) {
        run_facets(tracer, scope, options, &added);
    } else if (IS_AMONG(name, "$addFields", "$set", "$project", "$group")) {
        evaluate(tracer, scope, options, &added);
        forget_replaced(scope, options);
    } else if (IS_AMONG(name, "$replaceRoot", "$replaceWith")) {
        evaluate(tracer, scope,
                 span_is(name, "$replaceRoot") ? field_of(options, "newRoot") : options, &added);
    } else if (span_is(name, "$sort")) {
        /* Only base64 does not sort as the ids do. */
        const struct change_options *change = tracer->plan->options;
        trace_array keys = {0};
        for (struct cursor key = fields_of(options);
             change->changes_form && change->shape == SHAPE_BASE64 && cursor_next(&key);)
            look_up(tracer, scope, key.name, &keys);
        refuse_all(tracer, &keys);
        array_free(&keys);
    } else if (span_is(name, "$sortByCount")) {
        trace_array key = {0};
        evaluate(tracer, scope, options, &key);
        forget(scope, SPAN("_id"));
        move_below(tracer, &key, "", SPAN("_id"), &added);
    } else if (!span_is(name, "$unwind")) {
        check_query(tracer, scope, field_of(options, "query"));
        evaluate_operand(tracer, scope, options, &added);
        compare(tracer, &added);
    }
    move_below(tracer, &added, "", SPAN(""), scope);
}

static void run_pipeline(struct view_tracer *tracer, trace_array *scope, struct value pipeline)
{
    for (struct cursor item = fields_of(pipeline); cursor_next(&item);) {
        struct cursor stage = fields_of(item.value);
        if (cursor_next(&stage))
            run_stage(tracer, scope, stage.name, stage.value);
    }
}

static void check_entry(struct view_tracer *tracer, const struct catalog_entry *entry)
{
    trace_array scope = {0};
    if (entry->collection->kind == COLLECTION_VIEW) {
        read_view(tracer, entry->collection, &scope);
    } else if (entry->collection->metadata.length > 0) {
        add_paths(tracer, entry->namesake, &scope);
        for (struct cursor index = collection_indexes(entry->collection);
             collection_next_index(&index);) {
            tracer->index = text_of(field_of(index.value, "name")).data;
            check_query(tracer, &scope, field_of(index.value, "partialFilterExpression"));
        }
    }
    array_free(&scope);
}

bool selections_check(struct change_plan *plan, struct failure *failure)
{
    if (plan->options->bypasses_filters || !change_has_changes(plan))
        return true;
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        const struct catalog_entry *entry = catalog_at(plan->catalog, i);
        struct view_tracer tracer = {.plan = plan, .entry = i};
        if (!entry->is_excluded)
            check_entry(&tracer, entry);
        names_free(&tracer.paths);
        names_free(&tracer.refused);
        buffer_free(&tracer.text);
        if (tracer.trace_count > MAX_TRACES)
            return failure_limit(failure,
                                 "the view %s moves ids about more often than the limit of "
                                 "1,000,000, so it cannot be checked",
                                 entry->collection->name.name);
    }
    return true;
}
