/* What the library says of itself. */
#include <objectid.h>

const char *objectid_version(void)
{
    return OBJECTID_VERSION;
}

const char *objectid_status_message(objectid_status_t status)
{
    switch (status) {
    case OBJECTID_OK:
        return "success";
    case OBJECTID_ERROR_LENGTH:
        return "an ObjectId needs exactly 24 hex digits";
    case OBJECTID_ERROR_DIGIT:
        return "an ObjectId has only the hex digits 0-9 and a-f";
    case OBJECTID_ERROR_NOT_FOUND:
        return "the text holds no run of 24 hex digits and no list of 12 bytes";
    case OBJECTID_ERROR_AMBIGUOUS:
        return "the text holds more than one ObjectId";
    case OBJECTID_ERROR_TIME_RANGE:
        return "an ObjectId holds only Unix seconds from 1970 to 2106";
    case OBJECTID_ERROR_CLOCK:
        return "the system's clock is outside 1970 to 2106";
    case OBJECTID_ERROR_ENTROPY:
        return "the system gave no random bytes";
    case OBJECTID_ERROR_EXHAUSTED:
        return "the sequence has no room left in this second";
    case OBJECTID_ERROR_MAPPING:
        return "the UUID mappings are uuid, uuid-zeros-after and uuid-zeros-before";
    case OBJECTID_ERROR_UUID:
        return "no ObjectId maps to this UUID";
    }
    return "unknown status";
}
