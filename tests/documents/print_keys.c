/* Prints the key of each document's _id in hex, for test_keys.py. */
#include "database/source.h"
#include "document/key.h"

int main(void)
{
    struct failure failure;
    struct source *source = source_open("-", NULL, &failure);
    struct buffer key = {0};
    struct document document;
    enum step step = STEP_FAILED;
    while (source && (step = source_next(source, &document, &failure)) == STEP_OK) {
        key.length = 0;
        key_append(&key, document_get(document.bson, SPAN("_id")));
        for (size_t i = 0; i < key.length; i++)
            printf("%02x", (uint8_t)key.data[i]);
        printf("\n");
    }
    if (step == STEP_FAILED)
        fprintf(stderr, "%s\n", failure.message);
    buffer_free(&key);
    source_close(source);
    return step == STEP_FAILED;
}
