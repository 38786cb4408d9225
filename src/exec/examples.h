/* Keeps the few examples that rank first. The result does not depend on the order in which they are
 * added, so each worker can keep its own list, and the lists can be merged. */
#ifndef EXEC_EXAMPLES_H
#define EXEC_EXAMPLES_H

#include "base/buffer.h"

/* Once its examples have this many bytes, a list counts as full. */
#define EXAMPLES_MAX_BYTES ((size_t)4 << 20)

struct ranked_example {
    char *bytes; /* the rank, and then the example */
    size_t rank_length;
    size_t length;
};

/* Start it as all zeros. */
struct examples {
    ARRAY(struct ranked_example) ranked;
};

/* Whether an example of this rank could still get in, and so is worth building. */
bool examples_wants(const struct examples *list, size_t limit, struct span rank);

/* Copies the example. Ranks go by their bytes. */
void examples_add(struct examples *list, size_t limit, struct span rank, struct span example);

/* Moves the examples of `other` over, and frees it. */
void examples_merge(struct examples *list, size_t limit, struct examples *other);

size_t examples_count(const struct examples *list);
struct span examples_at(const struct examples *list, size_t index);
struct span examples_rank(const struct examples *list, size_t index);
void examples_free(struct examples *list);

#endif
