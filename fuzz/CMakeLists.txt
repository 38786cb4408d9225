# scripts/fuzz builds these, with the whole project instrumented.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_library(fuzzing OBJECT product.c refills.c)
target_link_libraries(fuzzing PUBLIC oid_commands ZLIB::ZLIB)
target_link_options(fuzzing INTERFACE -fsanitize=fuzzer LINKER:--wrap=read)
foreach(target archive bson csv extract filter gzip oplog rules text update)
  add_executable(fuzz_${target} ${target}.c)
  target_link_libraries(fuzz_${target} PRIVATE fuzzing)
endforeach()
