add_library(oid_grouping STATIC
    chain.c
    grouping.c
    pool.c
    record.c
    sorter.c
    table.c
    visit.c
)
target_link_libraries(oid_grouping PUBLIC oid_posix)
# xxHash is compiled in from its header, so the program does not need its library.
target_include_directories(oid_grouping SYSTEM PUBLIC ${XXHASH_INCLUDE_DIRS})
