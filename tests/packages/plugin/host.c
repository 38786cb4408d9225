/* host PLUGIN: loads and unloads it many times, and then exits while a thread is still using it. */
#include <objectid.h>

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LOADS = 2000, RANDOM_VALUE_START = 4, RANDOM_VALUE_SIZE = 5 };

static bool (*new_id)(objectid_t *id);

static void require(bool holds, const char *otherwise)
{
    if (holds)
        return;
    fprintf(stderr, "%s\n", otherwise);
    _exit(1);
}

static void *load(const char *path)
{
    void *plugin = dlopen(path, RTLD_NOW);
    require(plugin, "the plugin does not load");
    *(void **)&new_id = dlsym(plugin, "plugin_new_id");
    require(new_id, "the plugin lacks its function");
    return plugin;
}

static objectid_t next_id(void)
{
    objectid_t id;
    require(new_id(&id), "the plugin made no id");
    return id;
}

static long mapped_pages(void)
{
    char line[128];
    FILE *file = fopen("/proc/self/statm", "r");
    require(file && fgets(line, sizeof line, file), "the size of the process is unknown");
    fclose(file);
    return strtol(line, NULL, 10);
}

static int compare_ids(const void *a, const void *b)
{
    return memcmp(a, b, OBJECTID_SIZE);
}

static void check_reloading(const char *path)
{
    static objectid_t ids[LOADS];
    long pages = mapped_pages();
    for (size_t i = 0; i < LOADS; i++) {
        void *plugin = load(path);
        ids[i] = next_id();
        require(dlclose(plugin) == 0, "the plugin does not unload");
    }
    require(mapped_pages() - pages < LOADS / 10, "memory leaks");
    require(!dlopen(path, RTLD_NOW | RTLD_NOLOAD), "the plugin stays loaded");

    qsort(ids, LOADS, sizeof *ids, compare_ids);
    for (size_t i = 1; i < LOADS; i++)
        require(compare_ids(&ids[i - 1], &ids[i]) != 0, "an id repeats");
}

static void check_forking(void)
{
    objectid_t parents = next_id();
    pid_t child = fork();
    if (child == 0) {
        objectid_t own = next_id();
        _exit(memcmp(own.bytes + RANDOM_VALUE_START, parents.bytes + RANDOM_VALUE_START,
                     RANDOM_VALUE_SIZE) == 0);
    }
    int status;
    require(child > 0 && waitpid(child, &status, 0) == child && status == 0,
            "a child has no random value of its own");
}

static pthread_barrier_t thread_started;

/* The main thread exits meanwhile, which runs the destructors. */
static void *make_ids_through_exit(void *unused)
{
    objectid_t last = next_id();
    pthread_barrier_wait(&thread_started);
    for (int i = 0; i < 4000000; i++) {
        objectid_t id = next_id();
        require(compare_ids(&id, &last) != 0, "an id repeats at exit");
        last = id;
    }
    return unused;
}

int main(int count, char **arguments)
{
    require(count == 2, "usage: host PLUGIN");
    check_reloading(arguments[1]);

    load(arguments[1]);
    check_forking();
    pthread_t thread;
    require(pthread_barrier_init(&thread_started, NULL, 2) == 0 &&
                pthread_create(&thread, NULL, make_ids_through_exit, NULL) == 0,
            "no thread starts");
    pthread_barrier_wait(&thread_started);
    return 0;
}
