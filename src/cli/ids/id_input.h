/* The ids that a command is given: its arguments, or else the lines of stdin. */
#ifndef CLI_IDS_ID_INPUT_H
#define CLI_IDS_ID_INPUT_H

#include "cli/ids/forms.h"
#include "io/input.h"

#define ID_INPUT_HELP                                                                              \
    "An ID is any text that holds one id, such as ObjectId('...') or a URL. With no\n"             \
    "ID, each line of stdin is one. A bad one is reported, and the rest go on.\n"

/* A handler is called with up to ID_BATCH ids at a time, in the order of the input. */
typedef void id_handler(const struct call *call, const objectid_t *ids, size_t count);

/* Reads each id in this form, and passes it to the handler. A bad one is reported and skipped, and
 * the status is then EXIT_NO. It is EXIT_TROUBLE if stdin cannot be read. */
enum exit_status for_each_id(const struct call *call, enum form form, id_handler *handle);

/* The same for hex ids on stdin, but a line that holds none goes to `handle_other`, unless it is a
 * header. That may return false with the failure set, to reject the line. */
typedef bool other_line_handler(const struct call *call, struct span line, struct failure *failure);
enum exit_status for_each_id_or_other(const struct call *call, id_handler *handle,
                                      other_line_handler *handle_other);

/* input_more, which first passes the results on if it would have to wait. */
enum step flush_and_read(struct input *input, struct failure *failure);

#endif
