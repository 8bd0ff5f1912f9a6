# The tests' harnesses once more, this time optimised: the brokers must not be what is measured.
set(harnesses authority controller_caller kafka_cluster kcat locations loopback process
  recorded_cluster recording_brokers recording_inbox secured_zookeeper temp_dir znode_batches
  znode_client zookeeper_server)
list(TRANSFORM harnesses REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/tests/support/\\1.cpp")
add_library(regent_benchmark_support STATIC ${harnesses})
regent_target(regent_benchmark_support PCH logic)
set_target_properties(regent_benchmark_support PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(regent_benchmark_support PUBLIC regent PRIVATE ZooKeeper::mt)
set_source_files_properties(${PROJECT_SOURCE_DIR}/tests/support/locations.cpp PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON COMPILE_DEFINITIONS
  "REGENT_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";REGENT_BINARY_DIR=\"${PROJECT_BINARY_DIR}\"")

regent_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_executable(regent_benchmarks ${sources})
regent_target(regent_benchmarks PCH logic)
target_link_libraries(regent_benchmarks PRIVATE regent_benchmark_support)
add_dependencies(regent_benchmarks regent_program)

# These fail on a wrong end state, and never on a time.
set(small --partitions 240 --topics 24 --runs 1 --warm-up 0)
add_test(NAME benchmarks COMMAND regent_benchmarks ${small} --controllers regent,floor
  --cases standard,behind,few-topics,tls --out small)
add_test(NAME benchmarks_kraft COMMAND regent_benchmarks ${small} --controllers kraft
  --kraft-linger 0 --cases standard --out small-kraft)
set_tests_properties(benchmarks benchmarks_kraft PROPERTIES TIMEOUT 1200)
set_tests_properties(benchmarks_kraft PROPERTIES SKIP_REGULAR_EXPRESSION "Skipping a test")
