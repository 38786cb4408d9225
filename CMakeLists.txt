cmake_minimum_required(VERSION 3.21)

file(STRINGS include/objectid.h version_line REGEX "define OBJECTID_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(objectid VERSION ${version} LANGUAGES C
        DESCRIPTION "Make, read and find MongoDB ObjectIds")

# Inside another project, only the library is built. Meson configures a subproject as if it stood
# alone, but first defines MESON_PS_LOADED.
set(stands_alone ${PROJECT_IS_TOP_LEVEL})
if(DEFINED MESON_PS_LOADED)
  set(stands_alone OFF)
endif()
option(OBJECTID_TOOLS "Build the oid command and the SQLite extension" ${stands_alone})
option(OBJECTID_INSTALL "Add install rules" ${stands_alone})
option(OBJECTID_TESTS "Build the tests" OFF)
option(OBJECTID_FUZZERS "Build the libFuzzer targets" OFF)
option(OBJECTID_WERROR "Treat warnings as errors" OFF)

if(stands_alone AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()

include(GNUInstallDirs)
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wvla
                    $<$<BOOL:${OBJECTID_WERROR}>:-Werror>)
add_compile_definitions(_FILE_OFFSET_BITS=64 _TIME_BITS=64
                        $<$<PLATFORM_ID:Windows>:_POSIX_C_SOURCE=200809L>)

# The build tree is laid out as an install is, so oid finds its second program in the same way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_subdirectory(src/core)
if(OBJECTID_TOOLS)
  include(cmake/tools.cmake)
endif()
if(OBJECTID_INSTALL)
  include(cmake/install.cmake)
endif()
if(OBJECTID_FUZZERS)
  add_subdirectory(fuzz)
endif()
if(OBJECTID_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
