#ifndef OBJECTID_HIDDEN_H
#define OBJECTID_HIDDEN_H

/* Marks a variable that the library's files share, so that it is read without a table lookup. */
#ifdef _WIN32
#define HIDDEN_VARIABLE extern
#else
#define HIDDEN_VARIABLE extern __attribute__((visibility("hidden")))
#endif

#endif
