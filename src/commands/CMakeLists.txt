file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(oid_commands STATIC ${sources})
target_link_libraries(oid_commands PUBLIC oid_change)
