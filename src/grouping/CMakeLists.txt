file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(oid_grouping STATIC ${sources})
target_link_libraries(oid_grouping PUBLIC oid_posix)
# xxHash is compiled in from its header, so the program does not need its library.
target_include_directories(oid_grouping SYSTEM PUBLIC ${XXHASH_INCLUDE_DIRS})
