/* The time zone of --zone. A process has one, since the C library has. */
#ifndef CLI_ZONE_H
#define CLI_ZONE_H

#include <stdbool.h>
#include <stdint.h>

/* Takes a name from the system's database, an offset, or "local", and exits if it is none of them.
 * NULL keeps UTC. */
void zone_select(const char *name);

/* Finds the moments at which the zone's clocks read `wall`, and returns how many there are. That is
 * one as a rule, two when the clocks are set back, and none when they jump over it. With none,
 * moments[0] is where it would be without the jump. */
int zone_moments(int64_t moments[2], int64_t wall);

/* Prints 2012-10-17T21:13:27Z in UTC, and 2012-10-17T23:13:27+02:00 in any other zone. */
void output_time(int64_t seconds);

/* The same as the member "time" of a JSON object. */
void json_time(int64_t seconds);

/* Writes the same, and returns its end. It may use all the room. */
#define ZONE_TIME_ROOM sizeof "YYYY-MM-DDThh:mm:ss+hh:mm:ss"
char *zone_format(char text[ZONE_TIME_ROOM], int64_t seconds);

#endif
