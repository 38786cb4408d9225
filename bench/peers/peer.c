/* objectid, libbson, or libbson with a private context, as a peer: see bench/peer_programs.py. */
#include <bson/bson.h>
#include <objectid.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define WATCHED 1000
#define LAP (1 << 24)
#define START 1700000000

static bool is_ours;
static bson_context_t *context;
static time_t fake_now = START;

/* Both libraries read their clock here. */
time_t time(time_t *timer)
{
    return timer ? (*timer = fake_now) : fake_now;
}

static bson_oid_t generate(void)
{
    bson_oid_t id;
    if (!is_ours)
        bson_oid_init(&id, context);
    else if (objectid_new((objectid_t *)&id) != OBJECTID_OK)
        abort();
    return id;
}

static int compare(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(bson_oid_t));
}

static int count_repeats(time_t seconds_between)
{
    bson_oid_t watched[WATCHED];
    for (size_t i = 0; i < WATCHED; i++)
        watched[i] = generate();
    qsort(watched, WATCHED, sizeof *watched, compare);

    int repeats = 0;
    for (int i = WATCHED; i < LAP + WATCHED; i++) {
        fake_now = i < LAP ? START + seconds_between * (1 + i / 1000000) : START;
        bson_oid_t id = generate();
        repeats += bsearch(&id, watched, WATCHED, sizeof *watched, compare) != NULL;
    }
    return repeats;
}

static bool child_repeats(void)
{
    int ends[2];
    generate();
    if (pipe(ends) != 0)
        abort();
    pid_t child = fork();
    bson_oid_t own = generate();
    if (child == 0)
        _exit(write(ends[1], &own, sizeof own) != sizeof own);
    bson_oid_t other;
    if (child < 0 || read(ends[0], &other, sizeof other) != sizeof other)
        abort();
    wait(NULL);
    return compare(&own, &other) == 0;
}

static void print_parsed(const char *text)
{
    bson_oid_t id;
    char digits[25] = "refused";
    if (!is_ours)
        bson_oid_init_from_string(&id, text);
    if (!is_ours || objectid_parse((objectid_t *)&id, text, strlen(text), NULL) == OBJECTID_OK)
        bson_oid_to_string(&id, digits);
    puts(digits);
}

static void print_stamped(const char *number)
{
    objectid_t id;
    if (!is_ours)
        puts("no such call");
    else if (objectid_new_at(&id, strtoll(number, NULL, 10)) != OBJECTID_OK)
        puts("refused");
    else
        printf("%lld\n", (long long)objectid_timestamp(&id));
}

static void format_all(void)
{
    bson_oid_t id;
    char text[25];
    while (fread(&id, sizeof id, 1, stdin)) {
        bson_oid_to_string(&id, text);
        printf("%s %lld\n", text, (long long)bson_oid_get_time_t(&id));
    }
}

static void parse_all(void)
{
    bson_oid_t id;
    char line[26];
    while (fgets(line, sizeof line, stdin)) {
        bson_oid_init_from_string(&id, line);
        fwrite(&id, sizeof id, 1, stdout);
    }
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    is_ours = strcmp(argv[1], "objectid") == 0;
    context = strcmp(argv[1], "private") == 0 ? bson_context_new(BSON_CONTEXT_NONE) : NULL;
    const char *job = argv[2];
    const char *argument = argc > 3 ? argv[3] : "";
    if (strcmp(job, "repeats") == 0)
        printf("%d\n", count_repeats(strtol(argument, NULL, 10)));
    else if (strcmp(job, "fork") == 0)
        puts(child_repeats() ? "same id" : "own id");
    else if (strcmp(job, "read") == 0)
        print_parsed(argument);
    else if (strcmp(job, "stamp") == 0)
        print_stamped(argument);
    else if (strcmp(job, "format") == 0)
        format_all();
    else if (strcmp(job, "parse") == 0)
        parse_all();
    else
        return 2;
    return 0;
}
