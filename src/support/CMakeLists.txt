add_library(oid_support STATIC
            base64.c buffer.c calendar.c failure.c foreign.c id_set.c input.c names.c
            timeline.c utf8.c uuid_text.c)
target_link_libraries(oid_support PUBLIC objectid_static PRIVATE ZLIB::ZLIB)
