#include "cli/ids/hand_over.h"

#include "cli/output.h"

#ifndef DOCUMENTS_PROGRAM /* its path from the folder of oid */

void hand_over(char **argv)
{
    output_start(argv[1]);
    die("this oid was built without the commands for documents; on a POSIX system, install "
        "libbson, "
        "libarchive, ISA-L, SQLite and xxHash (libarchive-dev libbson-dev libisal-dev "
        "libsqlite3-dev libxxhash-dev) and build "
        "it again");
}

#else

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>
#if defined(__APPLE__)
#include <mach-o/dyld.h>
#elif defined(__FreeBSD__)
#include <sys/auxv.h>
#endif

static bool find_own_file(char path[PATH_MAX], const char *called_as)
{
#if defined(__APPLE__)
    char link[PATH_MAX];
    if (_NSGetExecutablePath(link, &(uint32_t){sizeof link}) == 0)
        return realpath(link, path) != NULL;
#elif defined(__FreeBSD__)
    char link[PATH_MAX];
    if (elf_aux_info(AT_EXECPATH, link, sizeof link) == 0)
        return realpath(link, path) != NULL;
#else
    if (realpath("/proc/self/exe", path))
        return true;
#endif
    return strchr(called_as, '/') && realpath(called_as, path);
}

void hand_over(char **argv)
{
    output_start(argv[1]);
    char own[PATH_MAX];
    if (!find_own_file(own, argv[0]))
        die("cannot tell where oid is installed; call it by its path");

    char program[PATH_MAX + sizeof DOCUMENTS_PROGRAM];
    *strrchr(own, '/') = '\0';
    snprintf(program, sizeof program, "%s/%s", own, DOCUMENTS_PROGRAM);
    argv[0] = program;
    /* Or libmongoc, as it loads, makes a file of counters in /dev/shm that a signal
     * leaves there. */
    setenv("MONGOC_DISABLE_SHM", "1", 0);
    execv(program, argv);
    die("cannot run %s: %s; install all of objectid, not oid alone", program, strerror(errno));
}

#endif
