file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(oid_base STATIC ${sources})
target_link_libraries(oid_base PUBLIC objectid_static)
