/* Lays a diagram out. */
#ifndef CLI_DOCUMENTS_REFS_GRAPHVIZ_H
#define CLI_DOCUMENTS_REFS_GRAPHVIZ_H

#include "base/buffer.h"
#include "base/failure.h"

/* Appends the svg element that Graphviz's dot, from the PATH, makes of the text. */
bool graphviz_draw(struct buffer *svg, struct span text, struct failure *failure);

#endif
