#include "cli/documents/mend.h"

enum exit_status mend_run_apply(struct mend_call *mend)
{
    (void)mend;
    die("--apply is not built yet");
}

enum exit_status mend_run_undo(struct mend_call *mend)
{
    (void)mend;
    die("--undo is not built yet");
}
