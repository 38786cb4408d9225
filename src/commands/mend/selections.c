/* Finds the views and partial indexes that would select other documents after a mend.
 *
 * It runs each pipeline over paths in place of documents. Two kinds of value matter: an id that the
 * mend changes, and one that keeps an old form, such as a constant or the result of $toString. The
 * selection alters where the two are compared, or where an operator looks at the form of the first.
 * An operator that is not known here is taken to do so. */
#include "commands/mend/mentions.h"
#include "commands/mend/metadata.h"
#include "commands/mend/rules.h"
#include "document/path.h"

/* A server's own limit on views of views. */
#define MAX_VIEW_DEPTH 20
#define MAX_TRACES 1000000

/* Where such a value lies in the documents of a stage, or in the result of an expression. The path
 * of a variable starts with its name, as in $$this.id. */
struct trace {
    struct span path;               /* its data is NULL for the result itself */
    const struct mend_place *place; /* of the id that changes, or NULL for one in an old form */
};

struct tracer {
    struct mend_plan *plan;
    size_t entry;      /* the view, or the collection of the index */
    const char *index; /* NULL for a view */
    struct names paths;
    struct buffer text;
    size_t trace_count;
    int depth;
    bool is_out_of_memory;
};

static size_t count_of(const struct buffer *traces)
{
    return BUFFER_COUNT(*traces, struct trace);
}

static struct trace *trace_at(const struct buffer *traces, size_t number)
{
    return &BUFFER_ITEMS(*traces, struct trace)[number];
}

static void add_trace(struct tracer *tracer, struct buffer *traces, struct trace trace)
{
    if (++tracer->trace_count <= MAX_TRACES)
        buffer_add(traces, &trace, sizeof trace);
    tracer->is_out_of_memory |= traces->failed;
}

static bool is_variable(struct span path)
{
    return path.data && span_starts_with(path, "$$");
}

/* Moves all that `from` holds below `name` in `to`, or to its top if `name` is empty. */
static void move_below(struct tracer *tracer, struct buffer *from, const char *sigil,
                       struct span name, struct buffer *to)
{
    for (size_t i = 0; i < count_of(from); i++) {
        struct trace trace = *trace_at(from, i);
        if (name.length > 0) {
            tracer->text.length = 0;
            buffer_format(&tracer->text, "%s%.*s", sigil, (int)name.length, name.data);
            if (trace.path.data)
                buffer_format(&tracer->text, ".%.*s", (int)trace.path.length, trace.path.data);
            size_t number = names_add(&tracer->paths, 0, buffer_span(&tracer->text));
            tracer->is_out_of_memory |= number == NO_NAME || tracer->text.failed;
            if (number != NO_NAME)
                trace.path = names_at(&tracer->paths, number)->text;
        }
        add_trace(tracer, to, trace);
    }
    buffer_free(from);
    *from = (struct buffer){0};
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

static void refuse(struct tracer *tracer, const struct mend_place *place)
{
    const struct buffer *refusals = &tracer->plan->refusals;
    enum refusal_kind kind = tracer->index ? REFUSAL_PARTIAL_INDEX : REFUSAL_VIEW;
    size_t collection = tracer->index ? place->collection : tracer->entry;
    for (size_t i = 0; i < BUFFER_COUNT(*refusals, struct mend_refusal); i++) {
        const struct mend_refusal *other = &BUFFER_ITEMS(*refusals, struct mend_refusal)[i];
        if (other->kind == kind && other->collection == collection && other->place == place &&
            (!tracer->index || strcmp(other->index, tracer->index) == 0))
            return;
    }
    struct mend_refusal *refusal = mend_plan_refuse(tracer->plan, kind, collection);
    if (refusal) {
        refusal->place = place;
        refusal->index = tracer->index;
        refusal->count = place->counts.changes;
    }
}

static void refuse_all(struct tracer *tracer, const struct buffer *traces)
{
    for (size_t i = 0; i < count_of(traces); i++) {
        if (trace_at(traces, i)->place)
            refuse(tracer, trace_at(traces, i)->place);
    }
}

/* The values are compared with one another. */
static void compare(struct tracer *tracer, const struct buffer *traces)
{
    for (size_t i = 0; i < count_of(traces); i++) {
        if (!trace_at(traces, i)->place) {
            refuse_all(tracer, traces);
            return;
        }
    }
}

/* Appends what lies at a server's dotted name. */
static void look_up(struct tracer *tracer, const struct buffer *scope, struct span name,
                    struct buffer *out)
{
    for (size_t i = 0; i < count_of(scope); i++) {
        struct trace trace = *trace_at(scope, i);
        if (!trace.path.data || is_variable(trace.path) != is_variable(name))
            continue;
        bool is_key = span_ends_with(trace.path, PATH_KEY);
        struct span rest = name;
        if (!mentions_follow(&rest, &trace.path))
            continue;
        if (is_key && !trace.path.data && trace.place)
            refuse(tracer, trace.place);
        else if (!rest.data || path_index(rest) != NO_INDEX)
            add_trace(tracer, out, trace);
    }
}

/* One that is in the new form finds the ids that are mended, which is what a mend is for. */
static bool holds_old_id(const struct tracer *tracer, struct value constant)
{
    objectid_t id;
    struct shaped_id room;
    if (id_form_of(&id, constant))
        return !value_identical(constant, id_shape_value(&room, id, tracer->plan->options->to));
    for (struct cursor field = fields_of(constant); cursor_next(&field);) {
        if (holds_old_id(tracer, field.value))
            return true;
    }
    return false;
}

/* ---- Expressions */

static void evaluate(struct tracer *tracer, struct buffer *scope, struct value expression,
                     struct buffer *out);

static void bind(struct tracer *tracer, struct buffer *scope, struct span variable,
                 struct value expression, struct buffer *to)
{
    struct buffer traces = {0};
    evaluate(tracer, scope, expression, &traces);
    move_below(tracer, &traces, "$$", variable, to);
}

/* The operand is one expression, or an array or document of them. */
static void evaluate_operand(struct tracer *tracer, struct buffer *scope, struct value operand,
                             struct buffer *out)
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

static void bind_variables(struct tracer *tracer, struct buffer *scope, struct span name,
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

/* Hex and ObjectIds convert to the same value, whose form then stays whatever the mend does. */
static void convert(struct tracer *tracer, const struct buffer *input, enum id_shape result,
                    struct buffer *out)
{
    enum id_shape to = tracer->plan->options->to;
    if (to != SHAPE_OBJECTID && to != SHAPE_HEX)
        refuse_all(tracer, input);
    if (to != result)
        add_trace(tracer, out, (struct trace){0});
}

static bool passes_values_on(struct span name)
{
    return IS_AMONG(name, "$addToSet", "$arrayElemAt", "$bottom", "$bottomN", "$concatArrays",
                    "$cond", "$filter", "$first", "$firstN", "$ifNull", "$last", "$lastN", "$let",
                    "$map", "$max", "$maxN", "$mergeObjects", "$min", "$minN", "$push", "$reduce",
                    "$reverseArray", "$slice", "$sortArray", "$switch", "$top", "$topN", "$zip");
}

static void evaluate_operator(struct tracer *tracer, struct buffer *scope, struct span name,
                              struct value operand, struct buffer *out)
{
    struct buffer input = {0};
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
    buffer_free(&input);
}

static void evaluate_path(struct tracer *tracer, const struct buffer *scope, struct span text,
                          struct buffer *out)
{
    if (!IS_AMONG(text, "$$ROOT", "$$CURRENT")) {
        if (!span_drop_prefix(&text, "$$ROOT.") && !span_drop_prefix(&text, "$$CURRENT.") &&
            !is_variable(text))
            text = span_after(text, 1);
        look_up(tracer, scope, text, out);
        return;
    }
    for (size_t i = 0; i < count_of(scope); i++) {
        if (!is_variable(trace_at(scope, i)->path))
            add_trace(tracer, out, *trace_at(scope, i));
    }
}

/* Appends the traces of the result. Variables are added to the scope, and stay there. */
static void evaluate(struct tracer *tracer, struct buffer *scope, struct value expression,
                     struct buffer *out)
{
    if (span_starts_with(text_of(expression), "$"))
        evaluate_path(tracer, scope, text_of(expression), out);
    else if (!value_is_container(expression) && holds_old_id(tracer, expression))
        add_trace(tracer, out, (struct trace){0});
    for (struct cursor field = fields_of(expression); cursor_next(&field);) {
        if (expression.type == BSON_TYPE_ARRAY) {
            evaluate(tracer, scope, field.value, out);
        } else if (span_starts_with(field.name, "$")) {
            evaluate_operator(tracer, scope, field.name, field.value, out);
        } else {
            struct buffer traces = {0};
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
            types |= mend_type_bit((bson_type_t)type);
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
        return types & mend_type_bit(BSON_TYPE_UTF8);
    return IS_AMONG(name, "$gt", "$gte", "$lt", "$lte") && types & mend_type_bit(operand.type);
}

static void check_query(struct tracer *tracer, struct buffer *scope, struct value query);

static void check_condition(struct tracer *tracer, struct buffer *traces, struct value condition);

static void check_test(struct tracer *tracer, struct buffer *traces, struct span name,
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
    for (size_t i = 0; i < count_of(traces); i++) {
        struct trace trace = *trace_at(traces, i);
        if (trace.place && !trace.path.data && tests_form(name, operand, trace.place->counts.types))
            refuse(tracer, trace.place);
    }
}

static void check_condition(struct tracer *tracer, struct buffer *traces, struct value condition)
{
    struct cursor first = fields_of(condition);
    if (!cursor_next(&first) || !span_starts_with(first.name, "$")) {
        check_test(tracer, traces, SPAN("$eq"), condition);
        return;
    }
    for (struct cursor test = fields_of(condition); cursor_next(&test);)
        check_test(tracer, traces, test.name, test.value);
}

static void check_schema(struct tracer *tracer, const struct buffer *scope, struct value schema)
{
    for (size_t i = 0; i < count_of(scope); i++) {
        struct trace trace = *trace_at(scope, i);
        if (trace.place && mentions_in_schema(schema, trace.path))
            refuse(tracer, trace.place);
    }
}

static void check_query(struct tracer *tracer, struct buffer *scope, struct value query)
{
    for (struct cursor clause = fields_of(query); cursor_next(&clause);) {
        struct buffer traces = {0};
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
        buffer_free(&traces);
    }
}

/* ---- Pipelines */

static void run_pipeline(struct tracer *tracer, struct buffer *scope, struct value pipeline);

static void add_places(struct tracer *tracer, size_t collection, struct buffer *scope)
{
    const struct mend_plan *plan = tracer->plan;
    uint32_t end = plan->rules->collections[collection].end_place;
    for (uint32_t i = plan->collections[collection].id_place; i < end; i++) {
        const struct mend_place *place = mend_place_at(plan, i);
        if (place->counts.changes > 0)
            add_trace(tracer, scope, (struct trace){span_of(place->path), place});
        else if (place->counts.stays > 0 && place->stay != STAY_KEPT)
            add_trace(tracer, scope, (struct trace){span_of(place->path), NULL});
    }
}

static void read_collection(struct tracer *tracer, struct value name, struct buffer *scope);

static void read_view(struct tracer *tracer, const struct collection *view, struct buffer *scope)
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
static void read_collection(struct tracer *tracer, struct value name, struct buffer *scope)
{
    const struct catalog *catalog = tracer->plan->catalog;
    size_t database = catalog_at(catalog, tracer->entry)->database;
    size_t collection = catalog_find(catalog, database, text_of(name));
    if (collection != NO_NAME) {
        add_places(tracer, collection, scope);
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
static void forget(struct buffer *scope, struct span name)
{
    size_t count = 0;
    for (size_t i = 0; i < count_of(scope); i++) {
        struct trace trace = *trace_at(scope, i);
        if (name.data ? !mentions_in_name(name, trace.path) : !is_variable(trace.path))
            *trace_at(scope, count++) = trace;
    }
    scope->length = count * sizeof(struct trace);
}

/* Serves $lookup, $graphLookup and $unionWith, whose options have distinct names. */
static void run_join(struct tracer *tracer, struct buffer *scope, struct value options)
{
    struct buffer foreign = {0};
    struct buffer keys = {0};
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
    buffer_free(&keys);

    for (size_t i = 0; i < count_of(scope); i++) {
        if (is_variable(trace_at(scope, i)->path))
            add_trace(tracer, &foreign, *trace_at(scope, i));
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

static void run_facets(struct tracer *tracer, struct buffer *scope, struct value facets,
                       struct buffer *out)
{
    for (struct cursor facet = fields_of(facets); cursor_next(&facet);) {
        struct buffer copy = {0};
        for (size_t i = 0; i < count_of(scope); i++)
            add_trace(tracer, &copy, *trace_at(scope, i));
        run_pipeline(tracer, &copy, facet.value);
        move_below(tracer, &copy, "", facet.name, out);
    }
}

/* A field that a stage merely drops keeps its traces, since no later stage has reason to name it.
 */
static void forget_replaced(struct buffer *scope, struct value fields)
{
    for (struct cursor field = fields_of(fields); cursor_next(&field);) {
        struct cursor first = fields_of(field.value);
        if (field.value.type == BSON_TYPE_UTF8 ||
            (cursor_next(&first) && span_starts_with(first.name, "$")))
            forget(scope, field.name);
    }
}

static void run_stage(struct tracer *tracer, struct buffer *scope, struct span name,
                      struct value options)
{
    struct buffer added = {0};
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
    } else if (span_is(name, "$sortByCount")) {
        struct buffer key = {0};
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

static void run_pipeline(struct tracer *tracer, struct buffer *scope, struct value pipeline)
{
    for (struct cursor item = fields_of(pipeline); cursor_next(&item);) {
        struct cursor stage = fields_of(item.value);
        if (cursor_next(&stage))
            run_stage(tracer, scope, stage.name, stage.value);
    }
}

static void check_entry(struct tracer *tracer, const struct catalog_entry *entry)
{
    struct buffer scope = {0};
    if (entry->collection->kind == COLLECTION_VIEW) {
        read_view(tracer, entry->collection, &scope);
    } else if (entry->collection->metadata.length > 0) {
        add_places(tracer, entry->namesake, &scope);
        struct value indexes = document_get(entry->collection->metadata, SPAN("indexes"));
        for (struct cursor index = fields_of(indexes); cursor_next(&index);) {
            tracer->index = text_of(field_of(index.value, "name")).data;
            check_query(tracer, &scope, field_of(index.value, "partialFilterExpression"));
        }
    }
    buffer_free(&scope);
}

bool selections_check(struct mend_plan *plan, struct failure *failure)
{
    if (plan->options->bypasses_filters || !mend_plan_has_changes(plan))
        return true;
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        const struct catalog_entry *entry = catalog_at(plan->catalog, i);
        struct tracer tracer = {.plan = plan, .entry = i};
        if (!entry->is_excluded)
            check_entry(&tracer, entry);
        names_free(&tracer.paths);
        buffer_free(&tracer.text);
        if (tracer.is_out_of_memory)
            return failure_memory(failure);
        if (tracer.trace_count > MAX_TRACES)
            return failure_limit(failure,
                                 "the view %s moves ids about more often than the limit of "
                                 "1,000,000, so it cannot be checked",
                                 entry->collection->name.name);
    }
    return buffer_check(&plan->refusals, failure);
}
