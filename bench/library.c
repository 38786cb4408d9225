/* Times the library's calls beside libbson's, and prints a JSON object of nanoseconds per id.
 * The cases take turns, so that noise falls on all alike, and each reports its median round. */
#include <bson/bson.h>
#include <objectid.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define COUNT 4096 /* ids and texts fit in the L2 cache */
#define STRIDE 25
#define ROUNDS 41

struct workspace {
    _Alignas(64) objectid_t ids[COUNT];
    _Alignas(64) objectid_t results[COUNT];
    _Alignas(64) char lines[COUNT * STRIDE];
    _Alignas(64) char packed[COUNT * 24];
    _Alignas(64) char output[COUNT * STRIDE];
    bson_context_t *context;
    objectid_sequence_t sequence;
};

static void check(bool ok)
{
    if (!ok)
        abort();
}

#define CASE(name) static void name(struct workspace *w)
#define EACH_ID(name, statement)                                                                   \
    CASE(name)                                                                                     \
    {                                                                                              \
        for (size_t i = 0; i < COUNT; i++) {                                                       \
            statement;                                                                             \
        }                                                                                          \
    }

static void checked_bson_parse(bson_oid_t *id, const char *text)
{
    check(bson_oid_is_valid(text, 24));
    bson_oid_init_from_string(id, text);
}

EACH_ID(new_one, check(objectid_new(&w->results[i]) == OBJECTID_OK))
EACH_ID(sequence, check(objectid_sequence_next(&w->sequence, &w->results[i]) == OBJECTID_OK))
EACH_ID(format, objectid_format(&w->ids[i], w->output + i * STRIDE))
EACH_ID(parse,
        check(objectid_parse(&w->results[i], w->lines + i * STRIDE, 24, NULL) == OBJECTID_OK))
EACH_ID(empty_call, ((void)w, (void)objectid_version()))
EACH_ID(bson_default, bson_oid_init((bson_oid_t *)&w->results[i], NULL))
EACH_ID(bson_private, bson_oid_init((bson_oid_t *)&w->results[i], w->context))
EACH_ID(bson_format, bson_oid_to_string((bson_oid_t *)&w->ids[i], w->output + i * STRIDE))
EACH_ID(bson_parse, checked_bson_parse((bson_oid_t *)&w->results[i], w->lines + i * STRIDE))
EACH_ID(bson_unchecked,
        bson_oid_init_from_string((bson_oid_t *)&w->results[i], w->lines + i * STRIDE))

CASE(new_many)
{
    check(objectid_new_many(w->results, COUNT) == OBJECTID_OK);
}

CASE(format_lines)
{
    objectid_format_many(w->ids, COUNT, w->output, STRIDE);
}

CASE(format_packed)
{
    objectid_format_many(w->ids, COUNT, w->output, 24);
}

CASE(parse_lines)
{
    check(objectid_parse_many(w->results, COUNT, w->lines, STRIDE) == COUNT);
}

CASE(parse_packed)
{
    check(objectid_parse_many(w->results, COUNT, w->packed, 24) == COUNT);
}

CASE(copy_ids)
{
    memcpy(w->results, w->ids, sizeof w->ids);
}

CASE(copy_texts)
{
    memcpy(w->output, w->packed, sizeof w->packed);
}

struct job {
    const char *name;
    void (*run)(struct workspace *);
    int repeats; /* about a millisecond's worth */
};

static const struct job jobs[] = {
    {"new", new_one, 50},
    {"sequence", sequence, 50},
    {"new_many", new_many, 1000},
    {"format", format, 100},
    {"format_lines", format_lines, 300},
    {"format_packed", format_packed, 500},
    {"parse", parse, 100},
    {"parse_lines", parse_lines, 200},
    {"parse_packed", parse_packed, 300},
    {"bson_default", bson_default, 2},
    {"bson_private", bson_private, 40},
    {"bson_format", bson_format, 50},
    {"bson_parse", bson_parse, 10},
    {"bson_unchecked", bson_unchecked, 20},
    {"empty_call", empty_call, 100},
    {"copy_ids", copy_ids, 1000},
    {"copy_texts", copy_texts, 500},
};

#define JOB_COUNT (sizeof jobs / sizeof *jobs)

struct worker {
    struct workspace workspace;
    pthread_t thread;
    double rounds[JOB_COUNT][ROUNDS];
};

static pthread_barrier_t barrier;

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void prepare(struct workspace *w)
{
    /* Varied bytes, since a run of near-equal ids would flatter any code that branches. */
    for (size_t i = 0; i < COUNT; i++) {
        uint64_t words[2] = {objectid_hash(&w->ids[i], 2 * i),
                             objectid_hash(&w->ids[i], 2 * i + 1)};
        memcpy(&w->ids[i], words, sizeof w->ids[i]);
    }
    objectid_format_many(w->ids, COUNT, w->lines, STRIDE);
    objectid_format_many(w->ids, COUNT, w->packed, 24);
    w->context = bson_context_new(BSON_CONTEXT_NONE);
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    prepare(&worker->workspace);
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t j = 0; j < JOB_COUNT; j++) {
            /* Threads run longer, so that the time they take to wake matters little. */
            int repeats = 4 * jobs[j].repeats;
            pthread_barrier_wait(&barrier);
            double start = now_ns();
            for (int i = 0; i < repeats; i++) {
                jobs[j].run(&worker->workspace);
                __asm__ volatile("" ::: "memory");
            }
            worker->rounds[j][round] = (now_ns() - start) / repeats / COUNT;
        }
    }
    bson_context_destroy(worker->workspace.context);
    return NULL;
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
    static struct worker workers[2];
    unsigned threads = argc > 1 && strcmp(argv[1], "2") == 0 ? 2 : 1;
    check(pthread_barrier_init(&barrier, NULL, threads) == 0);
    for (unsigned i = 0; i < threads; i++)
        check(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
    for (unsigned i = 0; i < threads; i++)
        check(pthread_join(workers[i].thread, NULL) == 0);

    for (size_t j = 0; j < JOB_COUNT; j++) {
        qsort(workers[0].rounds[j], ROUNDS, sizeof(double), compare_times);
        printf("%s\"%s\": %.4f", j ? ", " : "{", jobs[j].name,
               workers[0].rounds[j][ROUNDS / 2] / threads);
    }
    puts("}");
    return 0;
}
