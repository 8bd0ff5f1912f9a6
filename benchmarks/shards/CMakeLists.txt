# CAF's own remoting is the peer. Debian's CAF 0.17 has it as a plain library.
find_library(REGENT_CAF_IO caf_io)
if(CAF_FOUND OR NOT REGENT_CAF_IO)
  return()
endif()
regent_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_executable(regent_shard_benchmarks ${sources})
regent_target(regent_shard_benchmarks PCH caf)
target_link_libraries(regent_shard_benchmarks PRIVATE regent_benchmark_support ${REGENT_CAF_IO})

# It fails on a wrong answer, and never on a time.
add_test(NAME benchmarks_shards COMMAND regent_shard_benchmarks 100)
