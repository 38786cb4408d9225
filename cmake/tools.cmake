# The parts above the library. One whose dependencies are missing is left out, with a message.
include_directories(${PROJECT_SOURCE_DIR}/src)

find_package(ZLIB)
if(ZLIB_FOUND)
  add_subdirectory(src/support)
  add_subdirectory(src/cli)
else()
  message(NOTICE "Leaving out the oid command: install zlib (zlib1g-dev).")
endif()
