add_library(oid_io STATIC
    foreign.c
    input.c
)
target_link_libraries(oid_io PUBLIC oid_base PRIVATE ZLIB::ZLIB)
