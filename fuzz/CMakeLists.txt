# scripts/fuzz builds these, with the whole project instrumented.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
foreach(target archive bson csv extract text)
  add_executable(fuzz_${target} ${target}.c round_trip.c)
  target_link_libraries(fuzz_${target} PRIVATE oid_audit)
  target_link_options(fuzz_${target} PRIVATE -fsanitize=fuzzer)
endforeach()
