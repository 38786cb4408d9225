file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(oid_document STATIC ${sources})
target_link_libraries(oid_document PUBLIC oid_base PkgConfig::BSON m)
