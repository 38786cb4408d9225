set(sources
    about.c extract.c generator.c hex.c process.c scanner.c sequence.c uuid.c value.c
    kernel.c kernel_avx2.c kernel_avx512.c kernel_neon.c kernel_portable.c kernel_ssse3.c
    os_posix.c os_windows.c)

add_library(objectid SHARED ${sources})
add_library(objectid_static STATIC ${sources})
add_library(objectid::objectid ALIAS objectid)
add_library(objectid::static ALIAS objectid_static)

foreach(library objectid objectid_static)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  # The kernels' short loops need unrolling and vectorising, also in a distribution's -O2 build.
  # The calls for one id are measurably faster when each lies within a cache line.
  target_compile_options(${library} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3> -falign-functions=64
                                            $<$<PLATFORM_ID:Linux>:-fno-plt>)
  if(WIN32)
    target_link_libraries(${library} PRIVATE bcrypt)
  elseif(CMAKE_SYSTEM_NAME MATCHES "BSD")
    target_link_libraries(${library} PRIVATE pthread)
  endif()
endforeach()

set_target_properties(objectid PROPERTIES DEFINE_SYMBOL OBJECTID_BUILDING_SHARED
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
set_target_properties(objectid_static PROPERTIES OUTPUT_NAME objectid EXPORT_NAME static)

if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  # nodelete keeps the generator's state and its fork handler through dlclose.
  target_link_options(objectid PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
endif()
