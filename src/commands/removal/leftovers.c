#include "commands/removal/leftovers.h"

#include "base/uuid_text.h"
#include "change/editor.h"
#include "document/builder.h"

#define MAX_PATHS 10000
#define SHORTEST_TOKEN 8
#define LONGEST_TOKEN 64

struct leftover_search {
    struct leftovers *leftovers;
    const struct cascade *cascade;
    ARRAY(bool) is_explained; /* by label of the plan's tree */
    pthread_mutex_t lock;     /* guards the leftovers */
};

struct leftover_worker {
    struct leftover_search *search;
    struct outline outline;
    struct buffer document;
    struct buffer token;
    struct buffer scratch;
};

/* ---- Keys in values */

static bool is_erased(struct leftover_worker *worker, struct value value)
{
    struct fingerprint print = fingerprint_of(value, &worker->scratch);
    bool is_random =
        print.kind == KIND_OBJECTID || print.kind == KIND_UUID ||
        (print.kind == KIND_TEXT && print.spelling & (TEXT_LOOKS_RANDOM | TEXT_IS_HEX));
    if (!is_random || (print.key.words[0] | print.key.words[1] | print.key.words[2]) == 0)
        return false;
    const struct cascade *cascade = worker->search->cascade;
    for (uint32_t key = edges_find_key(&cascade->edges, &print.key); key != NO_EDGE;
         key = edges_key(&cascade->edges, key)->next) {
        if (cascade_doom_of(cascade, edges_key(&cascade->edges, key)->document))
            return true;
    }
    return false;
}

static bool spells_erased(struct leftover_worker *worker, struct span text)
{
    if (text.length < SHORTEST_TOKEN || text.length > LONGEST_TOKEN)
        return false;
    worker->token.length = 0;
    build_string(&worker->token, text);
    return is_erased(worker, (struct value){BSON_TYPE_UTF8, buffer_span(&worker->token)});
}

static bool is_token_byte(char byte)
{
    return ascii_is_alnum(byte) || byte == '-' || byte == '_';
}

static bool is_uuid_byte(char byte)
{
    return ascii_is_hex(byte) || byte == '-';
}

/* Tries each run of such bytes. With a `length`, it tries each stretch of that length
 * within one. */
static bool has_erased_run(struct leftover_worker *worker, struct span text,
                           bool (*is_of_run)(char), size_t length)
{
    while (text.length >= SHORTEST_TOKEN) {
        size_t run = span_run(text, is_of_run);
        size_t size = length > 0 ? length : run;
        for (size_t at = 0; size > 0 && at + size <= run; at++) {
            if (spells_erased(worker, (struct span){text.data + at, size}))
                return true;
        }
        text = span_after(text, run < text.length ? run + 1 : run);
    }
    return false;
}

static bool has_erased_text(struct leftover_worker *worker, struct span text)
{
    return (text.length >= OBJECTID_HEX_LENGTH &&
            has_erased_run(worker, text, ascii_is_hex, OBJECTID_HEX_LENGTH)) ||
           (text.length >= UUID_TEXT_LENGTH &&
            has_erased_run(worker, text, is_uuid_byte, UUID_TEXT_LENGTH)) ||
           has_erased_run(worker, text, is_token_byte, 0) ||
           has_erased_run(worker, text, ascii_is_alnum, 0);
}

static bool holds_erased(struct leftover_worker *worker, const struct node *node)
{
    struct value value = outline_value(&worker->outline, node);
    if (node->form || value.type == BSON_TYPE_BINARY)
        return is_erased(worker, value);
    if (value.type == BSON_TYPE_REGEX)
        return has_erased_text(worker, value_regex_pattern(value));
    bool is_text = value.type == BSON_TYPE_UTF8 || value.type == BSON_TYPE_SYMBOL ||
                   value.type == BSON_TYPE_CODE || value.type == BSON_TYPE_CODEWSCOPE;
    return is_text && has_erased_text(worker, value_text(value));
}

/* ---- Paths */

static bool note(struct leftover_worker *worker, struct editor *editor, uint32_t number,
                 bool is_name, struct failure *failure)
{
    struct leftover_search *search = worker->search;
    const struct node *node = outline_at(&worker->outline, number);
    uint32_t label = is_name ? path_tree_label_key(&editor->task->labeller, editor->collection,
                                                   &worker->outline, node)
                             : node->path;
    bool is_explained = label < search->is_explained.count && search->is_explained.items[label];
    struct buffer *text = &worker->token;
    text->length = 0;
    if (is_explained) {
        path_tree_append(&editor->plan->tree, label, PATH_ESCAPED, text);
    } else {
        change_append_path(text, &worker->outline, is_name ? node->parent : number);
        if (is_name)
            buffer_format(text, "%s" PATH_KEY, text->length > 0 ? "." : "");
    }
    struct leftovers *leftovers = search->leftovers;
    pthread_mutex_lock(&search->lock);
    size_t index = names_add(&leftovers->texts, editor->collection, buffer_span(text));
    if (index == leftovers->paths.count)
        array_push(&leftovers->paths,
                   (struct leftover){editor->collection,
                                     names_at(&leftovers->texts, index)->text.data,
                                     .is_explained = is_explained});
    leftovers->paths.items[index].count++;
    pthread_mutex_unlock(&search->lock);
    return index < MAX_PATHS ||
           failure_limit(failure, "more paths hold an erased key than the limit of 10,000");
}

static bool search_document(void *context, void *state, struct editor *editor,
                            struct failure *failure)
{
    struct leftover_worker *worker = state;
    struct outline *outline = &worker->outline;
    if (editor->action == EDIT_DELETE)
        return true;
    worker->search = context;
    worker->document.length = 0;
    buffer_add_span(&worker->document, editor->result);
    buffer_add_zeros(&worker->document, OUTLINE_PADDING);
    outline->has_all_fields = true;
    if (!outline_draw(outline, (struct span){worker->document.data, editor->result.length},
                      failure))
        return false;
    path_tree_label(&editor->task->labeller, editor->collection, outline);
    for (uint32_t i = 0; i < outline_count(outline); i = outline_next(outline, i)) {
        const struct node *node = outline_at(outline, i);
        if (has_erased_text(worker, outline_name(outline, node)) &&
            !note(worker, editor, i, true, failure))
            return false;
        if (holds_erased(worker, node) && !note(worker, editor, i, false, failure))
            return false;
    }
    return true;
}

static void free_worker(void *context, void *state)
{
    (void)context;
    struct leftover_worker *worker = state;
    outline_free(&worker->outline);
    buffer_free(&worker->document);
    buffer_free(&worker->token);
    buffer_free(&worker->scratch);
}

static void explain(struct leftover_search *search, size_t collection, const char *text)
{
    uint32_t label = change_give_label(search->cascade->plan, collection, text);
    array_pad(&search->is_explained, (size_t)label + 1);
    search->is_explained.items[label] = true;
}

static int compare_leftovers(const void *left, const void *right)
{
    const struct leftover *a = left;
    const struct leftover *b = right;
    int order = COMPARE(a->collection, b->collection);
    return order ? order : strcmp(a->text, b->text);
}

bool leftovers_find(struct leftovers *leftovers, const struct cascade *cascade,
                    struct failure *failure)
{
    struct change_plan *plan = cascade->plan;
    struct leftover_search search = {leftovers, cascade, .lock = PTHREAD_MUTEX_INITIALIZER};
    FOR_EACH (rule, &plan->options->graph.rules.list)
        explain(&search, rule->collection, rule->path);
    /* What the edit leaves at an inferred reference is refused for its lack of an action. Where it
     * points at another target, the key is that of a document which stays. */
    for (size_t i = 0; i < plan->graph.rows.count; i++) {
        if (cascade->is_concerned[i])
            explain(&search, plan->graph.rows.items[i].collection, plan->graph.rows.items[i].path);
    }
    struct edit_scan scan = {
        .on_document = search_document,
        .state_size = sizeof(struct leftover_worker),
        .finish = free_worker,
        .context = &search,
    };
    bool is_done = edit_documents(plan, &plan->job, &scan, failure);
    array_sort(&leftovers->paths, compare_leftovers);
    array_free(&search.is_explained);
    return is_done;
}

void leftovers_free(struct leftovers *leftovers)
{
    array_free(&leftovers->paths);
    names_free(&leftovers->texts);
}
