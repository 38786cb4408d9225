/* objectid_bson.h, in what C and C++ have in common. Prints what each side makes of the other. */
#include <objectid_bson.h>

#include <stdio.h>

int main(void)
{
    char text[OBJECTID_HEX_LENGTH + 1];
    bson_oid_t theirs;
    bson_oid_init_from_string(&theirs, "507f1f77bcf86cd799439011");
    objectid_t ours = objectid_from_bson(&theirs);
    objectid_format(&ours, text);
    puts(text);

    bson_oid_t back = objectid_to_bson(&ours);
    bson_oid_to_string(&back, text);
    puts(text);

    bson_t *document = bson_new();
    bson_iter_t iter;
    if (!objectid_append_bson(document, "_id", -1, &ours) || !BSON_APPEND_INT32(document, "n", 1) ||
        !objectid_append_bson(document, "owner.id", 5, &ours) || !bson_iter_init(&iter, document))
        return 1;
    while (bson_iter_next(&iter)) {
        objectid_t id = {{0}};
        bool is_id = objectid_from_bson_iter(&id, &iter);
        objectid_format(&id, text);
        printf("%s %s %s\n", bson_iter_key(&iter), is_id ? "is" : "leaves", text);
    }
    bson_destroy(document);
    return 0;
}
