/* The cluster time at which a server is read. A time is seconds << 32 | increment. */
#ifndef DATABASE_SERVER_MOMENT_H
#define DATABASE_SERVER_MOMENT_H

#include "database/server/server.h"

/* Sets the source's moment to the present, or to 0 for a standalone server. */
bool moment_take(struct server *server, struct failure *failure);

/* Once the source is listed, sets its moment to 0 if the server cannot be read at one. */
void moment_try(struct server *server);

/* Gives a time that is not before anything that has been read. No reader may be open. */
bool moment_after_all_reads(struct server *server, uint64_t *time, struct failure *failure);

/* The time of a timestamp, and 0 for any other value. */
static inline uint64_t moment_of(struct value value)
{
    return value.type == BSON_TYPE_TIMESTAMP ? value_load64(value.bytes.data) : 0;
}

/* Whether a read has failed because the server cannot show that moment, or can no longer. */
bool moment_is_gone(const struct failure *failure);

/* Start it as all zeros, for each piece of work. */
struct read_attempts {
    int count;
    int64_t first_failure_ms;
};

/* Whether to try again after this failure, such as a lost cursor or an election. If so,
 * it pauses. */
bool read_attempts_go_on(struct read_attempts *attempts, const struct failure *failure);

#endif
