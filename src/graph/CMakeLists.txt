file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(oid_graph STATIC ${sources})
target_link_libraries(oid_graph PUBLIC oid_exec)
