#include "cli/commands.h"
#include "cli/ids/forms.h"
#include "cli/time_option.h"
#include "cli/zone.h"

enum { COUNT, AT, ORDERED, FORMAT, ZONE };

#define NO_TIME (-1)

struct id_maker {
    int64_t at;
    bool ordered;
    objectid_sequence_t sequence;
};

static objectid_status_t make_one(struct id_maker *maker, objectid_t *id)
{
    if (!maker->ordered)
        return objectid_new_at(id, maker->at);

    objectid_status_t status = objectid_sequence_next(&maker->sequence, id);
    objectid_t first;
    /* A sequence's last 8 bytes rise by themselves, so they keep their order under any second. */
    if (maker->at != NO_TIME && objectid_first_at(&first, maker->at) == OBJECTID_OK)
        memcpy(id->bytes, first.bytes, sizeof(uint32_t));
    return status;
}

static objectid_status_t make_many(struct id_maker *maker, objectid_t *ids, size_t count)
{
    if (!maker->ordered && maker->at == NO_TIME)
        return objectid_new_many(ids, count);
    objectid_status_t status = OBJECTID_OK;
    for (size_t i = 0; i < count && status == OBJECTID_OK; i++)
        status = make_one(maker, &ids[i]);
    return status;
}

static enum exit_status run(const struct call *call)
{
    zone_select(call->options[ZONE]);
    struct id_maker maker = {time_option(call, AT, NO_TIME), call->options[ORDERED] != NULL,
                             OBJECTID_SEQUENCE_INIT};
    enum form form = form_option(call, FORMAT);

    for (uint64_t left = number_option(call, COUNT, 0, 1); left > 0;) {
        objectid_t ids[ID_BATCH];
        size_t count = left < ID_BATCH ? (size_t)left : ID_BATCH;
        objectid_status_t status = make_many(&maker, ids, count);
        if (status != OBJECTID_OK)
            die("cannot make an id: %s", objectid_status_message(status));
        output_ids(ids, count, form);
        left -= count;
    }
    return EXIT_DONE;
}

const struct command command_new = {
    .name = "new",
    .usage = "",
    .description = "Print new ids, one a line.\n\n" FORMS_HELP "\n" TIME_HELP,
    .options =
        {
            [COUNT] = {"count", 'n', "COUNT", "how many to print, 1 by default"},
            [AT] = {"at", 0, "TIME", "stamp them with this time, not the clock's"},
            [ORDERED] = {"ordered", 0, NULL, "make each greater than the last"},
            [FORMAT] = {"format", 'f', "FORM", "hex by default", form_names},
            [ZONE] = ZONE_OPTION,
        },
    .examples = "  oid new\n"
                "  oid new -n 3 --format shell\n"
                "  oid new --at '7d ago'\n",
    .run = run,
};
