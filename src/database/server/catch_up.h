/* Brings a copy of a server that was made over some time to one moment. */
#ifndef DATABASE_SERVER_CATCH_UP_H
#define DATABASE_SERVER_CATCH_UP_H

#include "database/overlay.h"
#include "database/server/server.h"

/* No document in the copy of the wanted collections is older than the source's moment. It moves
 * that moment on, gives the overlay each document that has changed by then, and clears the server's
 * `reads_past_moment`. It fails if a collection was made, dropped or renamed meanwhile. */
bool catch_up(struct server *server, const bool *wanted, struct overlay *overlay,
              struct failure *failure);

#endif
