# The libFuzzer program. It is a project of its own, since it takes Clang and sanitizers, and of
# Regent only the parsers. The script `run` builds it.
cmake_minimum_required(VERSION 3.25)
project(regent_fuzz LANGUAGES CXX)

find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(simdjson REQUIRED)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)

# Each group is compiled as one unit.
function(add_group name)
  list(TRANSFORM ARGN PREPEND ${root})
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  target_sources(regent_fuzzer PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${name})
endfunction()

add_executable(regent_fuzzer)
add_group(wire messages/wire/*.cpp tests/wire/samples.cpp tests/fuzz/wire_target.cpp)
add_group(znode messages/znodes/*.cpp tests/fuzz/znode_target.cpp
  messages/cluster.cpp messages/error.cpp messages/ids.cpp)
add_group(text tools/properties/properties.cpp tests/fuzz/properties_target.cpp
  testkit/scenario/arguments.cpp testkit/scenario/script.cpp
  tests/fuzz/scenario_target.cpp tests/support/locations.cpp tests/fuzz/entry.cpp)
add_group(security messages/security/*.cpp messages/config_values.cpp messages/printable.cpp
  runtime/security/login.cpp runtime/security/principals.cpp runtime/security/rights.cpp
  runtime/security/sasl.cpp runtime/security/stores.cpp runtime/shards/letter.cpp
  tests/fuzz/security_targets.cpp tests/fuzz/session_targets.cpp)

set(instruments -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
set_target_properties(regent_fuzzer PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_compile_features(regent_fuzzer PRIVATE cxx_std_20)
target_compile_options(regent_fuzzer PRIVATE -O1 -gline-tables-only ${instruments})
target_compile_definitions(regent_fuzzer PRIVATE _GLIBCXX_ASSERTIONS
  REGENT_SOURCE_DIR="${root}" REGENT_BINARY_DIR="${PROJECT_BINARY_DIR}")
target_include_directories(regent_fuzzer PRIVATE ${root} ${root}/messages/include
  ${root}/testkit/include)
target_link_options(regent_fuzzer PRIVATE ${instruments})
target_link_libraries(regent_fuzzer PRIVATE absl::btree absl::strings fmt::fmt simdjson::simdjson
  OpenSSL::Crypto pcre2-8)
