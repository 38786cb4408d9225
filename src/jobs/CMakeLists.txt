file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(oid_jobs STATIC ${sources})
target_link_libraries(oid_jobs PUBLIC oid_database oid_grouping)
