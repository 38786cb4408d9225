file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(oid_change STATIC ${sources})
target_link_libraries(oid_change PUBLIC oid_graph)
