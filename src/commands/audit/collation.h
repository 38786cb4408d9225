/* The _ids that a collation holds equal. Only a server can tell, so it is asked beforehand. */
#ifndef COMMANDS_AUDIT_COLLATION_H
#define COMMANDS_AUDIT_COLLATION_H

#include "database/catalog.h"

/* Start it as all zeros. Each _id stands for the first of its group. */
struct collated_ids {
    struct names keys; /* scoped by collection */
    size_array firsts; /* for each key, the offset of a value in `values` */
    struct buffer values;
};

bool collated_ids_fetch(struct collated_ids *ids, const struct catalog *catalog, size_t collection,
                        struct failure *failure);

/* The _id that this one stands for, which may be itself. */
struct value collated_ids_find(const struct collated_ids *ids, size_t collection, struct value id,
                               struct buffer *scratch);

void collated_ids_free(struct collated_ids *ids);

#endif
