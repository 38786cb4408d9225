add_library(oid_base STATIC
    base64.c
    buffer.c
    calendar.c
    failure.c
    id_set.c
    names.c
    quote.c
    timeline.c
    utf8.c
    uuid_text.c
)
target_link_libraries(oid_base PUBLIC objectid_static)
