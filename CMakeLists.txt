cmake_minimum_required(VERSION 3.25)
project(regent VERSION 0.2.0 DESCRIPTION "Kafka's ZooKeeper-mode controller as CAF actors"
        LANGUAGES CXX)

option(REGENT_BUILD_TESTS "Build Regent's tests" ${PROJECT_IS_TOP_LEVEL})
option(REGENT_INSTALL "Install and package Regent" ${PROJECT_IS_TOP_LEVEL})
option(REGENT_UNITY "Compile each folder as one unit: faster from cold, slower after an edit" ON)
option(REGENT_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)

# The layers are messages < actors < runtime < testkit, tools, benchmarks. Logic is free of CAF, and
# compiles several times faster for it: in the first two, only files named *_actor.cpp include CAF.
regent_sources(logic_sources messages actors)
regent_sources(actor_sources actors)
list(FILTER logic_sources EXCLUDE REGEX "_actor\\.cpp$")
list(FILTER actor_sources INCLUDE REGEX "_actor\\.cpp$")
regent_sources(runtime_sources runtime)
list(FILTER runtime_sources EXCLUDE REGEX "/runtime/monitor/")
regent_sources(testkit_sources testkit)
regent_sources(cli_sources tools/cli)

add_library(regent_logic STATIC ${logic_sources} cmake/extern_templates.cpp)
regent_target(regent_logic PCH logic)
target_link_libraries(regent_logic PRIVATE simdjson::simdjson)
target_include_directories(regent_logic PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/messages/include>)

add_library(regent STATIC ${actor_sources} ${runtime_sources})
add_library(regent::regent ALIAS regent)
regent_target(regent PCH caf)
target_include_directories(regent PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime/include>)
target_link_libraries(regent PUBLIC regent_logic CAF::core
  PRIVATE ZooKeeper::mt Prometheus::core OpenSSL::SSL CyrusSASL::sasl2 PCRE2::8bit)

add_library(regent_testkit STATIC ${testkit_sources})
add_library(regent::testkit ALIAS regent_testkit)
regent_target(regent_testkit PCH caf)
target_include_directories(regent_testkit PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/testkit/include>)
target_link_libraries(regent_testkit PUBLIC regent)

regent_sources(benchmark_sources benchmarks/events)
add_library(regent_benchmark STATIC ${benchmark_sources})
add_library(regent::benchmark ALIAS regent_benchmark)
regent_target(regent_benchmark PCH caf)
target_include_directories(regent_benchmark PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/benchmarks/events/include>)
target_link_libraries(regent_benchmark PUBLIC regent)

# What only the program needs, so that those who embed Regent need not have its libraries.
if(PROJECT_IS_TOP_LEVEL OR REGENT_INSTALL)
  include(cmake/ProgramDependencies.cmake)
  regent_sources(operator_sources runtime/monitor tools)
  list(FILTER operator_sources EXCLUDE REGEX "/tools/cli/")
  add_library(regent_operator STATIC ${operator_sources})
  regent_target(regent_operator PCH caf)
  target_link_libraries(regent_operator PUBLIC regent PRIVATE PkgConfig::httplib Prometheus::core)

  add_executable(regent_program ${cli_sources})
  regent_target(regent_program PCH caf)
  set_target_properties(regent_program PROPERTIES OUTPUT_NAME regent)
  target_compile_definitions(regent_program PRIVATE REGENT_VERSION="${PROJECT_VERSION}"
    $<$<TARGET_EXISTS:mimalloc>:REGENT_HAS_MIMALLOC>)
  target_link_libraries(regent_program PRIVATE
    $<TARGET_NAME_IF_EXISTS:mimalloc> regent_operator regent_testkit regent_benchmark)

  # The program with `demo` as its only command, so that ./dev demo compiles no tool or benchmark.
  add_executable(regent_demo EXCLUDE_FROM_ALL tools/cli/main.cpp tools/cli/demo.cpp)
  regent_target(regent_demo PCH logic)
  set_target_properties(regent_demo PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_compile_definitions(regent_demo PRIVATE REGENT_VERSION="${PROJECT_VERSION}")
  target_link_libraries(regent_demo PRIVATE regent_testkit)
endif()

if(REGENT_INSTALL)
  include(cmake/Install.cmake)
elseif(NOT PROJECT_IS_TOP_LEVEL)
  # A project that has fetched Regent builds only the parts that it links.
  set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL ON)
endif()

if(REGENT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks/kafka benchmarks)
  add_subdirectory(benchmarks/shards benchmarks/shards)
  add_subdirectory(benchmarks/plans benchmarks/plans)
endif()
