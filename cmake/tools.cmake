# The parts above the library. One whose dependencies are missing is left out, with a message.
include_directories(${PROJECT_SOURCE_DIR}/src)
add_compile_options($<$<PLATFORM_ID:Linux>:-fno-plt>)

find_package(ZLIB)
if(NOT ZLIB_FOUND)
  message(NOTICE "Leaving out the oid command: install zlib (zlib1g-dev).")
  return()
endif()
add_subdirectory(src/support)

find_package(PkgConfig)
if(PKG_CONFIG_FOUND AND UNIX AND NOT CMAKE_CROSSCOMPILING)
  pkg_search_module(BSON IMPORTED_TARGET bson2 libbson-1.0)
endif()
if(BSON_FOUND)
  add_subdirectory(src/documents)
  add_subdirectory(src/audit)
else()
  message(NOTICE "Leaving out the commands for documents: install libbson (libbson-dev) and pkg-config.")
endif()

add_subdirectory(src/cli)
