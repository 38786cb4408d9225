/* A plugin with its own copy of the library. It makes ids to the last moment. */
#include <objectid.h>

#include <stdlib.h>
#include <string.h>

static objectid_t first;

bool plugin_new_id(objectid_t *id)
{
    return objectid_new(id) == OBJECTID_OK;
}

__attribute__((constructor)) static void make_the_first_id(void)
{
    if (!plugin_new_id(&first))
        abort();
}

/* With this priority it runs after every ordinary destructor. The generator must still be the one
 * that made the first id, and so have its random value. */
__attribute__((destructor(101))) static void make_the_last_id(void)
{
    objectid_t last;
    if (objectid_new_at(&last, 0) != OBJECTID_OK || memcmp(last.bytes + 4, first.bytes + 4, 5) != 0)
        abort();
}
