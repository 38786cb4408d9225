add_library(oid_io STATIC
    foreign.c
)
target_link_libraries(oid_io PUBLIC oid_base)

# A program links one of these two.
add_library(oid_input_zlib STATIC input.c inflater_zlib.c)
target_link_libraries(oid_input_zlib PUBLIC oid_base PRIVATE ZLIB::ZLIB)
if(ISAL_FOUND)
  add_library(oid_input_isal STATIC input.c inflater_isal.c deflater.c)
  target_link_libraries(oid_input_isal PUBLIC oid_base PkgConfig::ISAL)
endif()

# Only the commands for documents use these, so the rest still build for Windows.
if(UNIX)
  find_package(Threads REQUIRED)
  add_library(oid_posix STATIC EXCLUDE_FROM_ALL
      temporary.c
      workers.c
  )
  target_link_libraries(oid_posix PUBLIC oid_base Threads::Threads)
endif()
