file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(oid_exec STATIC ${sources})
target_link_libraries(oid_exec PUBLIC oid_database)
# xxHash is compiled in from its header, so the program does not need its library.
target_include_directories(oid_exec SYSTEM PUBLIC ${XXHASH_INCLUDE_DIRS})
