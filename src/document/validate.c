#include "document/validate.h"

#include "document/outline.h"

/* An outline needs padding after the document, so it is drawn of a copy. */
bool document_check(struct span document, bool *has_bad_text, struct failure *failure)
{
    if (document.length > MAX_STORED_SIZE)
        return failure_limit(failure, TOO_LARGE);
    char *copy = xmalloc(document.length + OUTLINE_PADDING);
    memcpy(copy, document.data, document.length);
    memset(copy + document.length, 0, OUTLINE_PADDING);

    struct outline outline = {0};
    bool is_sound = outline_draw(&outline, (struct span){copy, document.length}, failure);
    *has_bad_text = outline.has_bad_text;
    outline_free(&outline);
    free(copy);
    return is_sound;
}

bool document_validate(struct span document, struct failure *failure)
{
    if (document.length > MAX_DOCUMENT_SIZE)
        return failure_limit(failure, TOO_LARGE);
    bool has_bad_text;
    if (!document_check(document, &has_bad_text, failure))
        return false;
    return !has_bad_text || failure_input(failure, "bad BSON: a text is not UTF-8");
}
