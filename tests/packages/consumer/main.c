/* The library's main job, in what C and C++ have in common. */
#include <objectid.h>

#include <stdio.h>

int main(void)
{
    objectid_sequence_t sequence = OBJECTID_SEQUENCE_INIT;
    objectid_scanner_t scanner = OBJECTID_SCANNER_INIT;
    objectid_t made;
    objectid_t found;
    char text[OBJECTID_HEX_LENGTH + 1];
    if (objectid_new(&made) != OBJECTID_OK ||
        objectid_sequence_next(&sequence, &made) != OBJECTID_OK)
        return 1;
    objectid_format(&made, text);
    objectid_scanner_feed(&scanner, text, sizeof text);
    if (objectid_scanner_next(&scanner, &found, NULL, 1) != 1 || !objectid_equal(&made, &found) ||
        objectid_parse(&found, "507f1f77bcf86cd799439011", 24, NULL) != OBJECTID_OK)
        return 1;
    printf("%lld\n", (long long)objectid_timestamp(&found));
    return 0;
}
