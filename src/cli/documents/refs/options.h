/* The options that declare references, for every command that seeks them. */
#ifndef CLI_DOCUMENTS_REFS_OPTIONS_H
#define CLI_DOCUMENTS_REFS_OPTIONS_H

#include "cli/command.h"
#include "graph/graph.h"

#define REF_OPTION                                                                                 \
    {                                                                                              \
        "ref", 0, "RULE", "COLLECTION.PATH=TARGET[,TARGET] or =none; may be repeated"              \
    }
#define REFS_OPTION                                                                                \
    {                                                                                              \
        "refs", 0, "FILE", "read such rules, one to a line"                                        \
    }

#define STRICT_OPTION                                                                              \
    {                                                                                              \
        "strict", 0, NULL, "ids with no known target are a fault, until a rule explains them"      \
    }

/* Declares what the call's --refs files say, and then its --ref options. */
bool refs_options_from_call(struct graph_options *options, const struct call *call,
                            const struct catalog *catalog, struct failure *failure);

#endif
