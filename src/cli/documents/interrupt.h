/* Lets a command say how far it got before SIGINT, SIGTERM or SIGHUP ends it. A thread waits for
 * the signal, so that the report is ordinary code, and comes even while a read blocks. */
#ifndef CLI_DOCUMENTS_INTERRUPT_H
#define CLI_DOCUMENTS_INTERRUPT_H

#include "base/failure.h"

/* Call it once, before any other thread starts. A signal is then put off until interrupt_allow.
 * At that point another thread calls `last_words`, and the process dies by the signal. If that
 * takes over a second, a further signal ends it at once. Signals that were ignored stay so. */
bool interrupt_watch(void (*last_words)(void *context), void *context, struct failure *failure);

/* From the first call to the second, the caller must leave alone all that `last_words` uses. The
 * second does not return once a signal has come. */
void interrupt_allow(void);
void interrupt_defer(void);

/* Ends the watch. A signal that was put off takes effect now, with or without the last words. */
void interrupt_unwatch(void);

#endif
