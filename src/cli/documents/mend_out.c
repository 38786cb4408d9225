#include "cli/documents/mend.h"

enum exit_status mend_run_out(struct mend_call *mend)
{
    (void)mend;
    die("--out is not built yet");
}
