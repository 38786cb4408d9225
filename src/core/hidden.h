#ifndef OBJECTID_HIDDEN_H
#define OBJECTID_HIDDEN_H

/* Marks what the library's files share. However they are compiled, a shared object does not export
 * it, and a variable is read without a table lookup. */
#ifdef _WIN32
#define HIDDEN extern
#else
#define HIDDEN extern __attribute__((visibility("hidden")))
#endif

#endif
