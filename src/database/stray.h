/* Files that lie beside a dump or among exports, and are not read. */
#ifndef DATABASE_STRAY_H
#define DATABASE_STRAY_H

#include "database/file_tree.h"

/* False only for what is known to hold none, such as a README, a script or a list of checksums. */
bool stray_may_hold_documents(const struct file_tree *files, const char *path);

#endif
