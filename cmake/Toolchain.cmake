# How Regent's own targets are compiled.

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# -O3 takes much longer to compile CAF's templates.
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# Every .cpp file below the given folders.
function(regent_sources result)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# Precompiled headers hold other projects' code only, so no edit of Regent's rebuilds them.
set(regent_pch_logic
  <algorithm> <chrono> <coroutine> <deque> <functional> <map> <memory> <optional> <random> <set>
  <span> <string> <variant> <vector> <absl/container/btree_map.h> <absl/container/btree_set.h>
  <absl/container/flat_hash_map.h> <absl/container/inlined_vector.h> <fmt/format.h>
  <fmt/ranges.h> <spdlog/logger.h> <cmake/extern_templates.hpp>)
set(regent_pch_caf ${regent_pch_logic} <caf/all.hpp>)
set(regent_pch_tests ${regent_pch_caf} <filesystem> <future> <catch2/catch.hpp>)

function(regent_options target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
    # GCC 12 reports these inside the standard library's own string and variant code.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized>
    # GCC takes a source file that is joined with others for a header.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>
    # Clang 19 reports this inside libstdc++ 12's std::stable_sort.
    $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>
    -fPIC -fno-semantic-interposition
    $<$<BOOL:${REGENT_WERROR}>:-Werror>)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target}
    PUBLIC spdlog::spdlog Threads::Threads
    PRIVATE absl::btree absl::flat_hash_map absl::flat_hash_set absl::inlined_vector
            absl::node_hash_map absl::strings)
endfunction()

# Most of a file's compile time goes into templates that its neighbours instantiate too.
function(regent_join_folders target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE folder)
    cmake_path(GET folder PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(REGEX REPLACE "^(actors/modules)/.*" "\\1" folder ${folder})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()

# regent_target(TARGET [PCH logic|caf|tests]). Targets that name the same PCH share one copy.
function(regent_target target)
  cmake_parse_arguments(arg "" PCH "" ${ARGN})
  regent_options(${target})
  if(REGENT_UNITY AND arg_PCH)
    regent_join_folders(${target})
  endif()
  if(NOT arg_PCH OR CMAKE_DISABLE_PRECOMPILE_HEADERS)
    return()
  endif()
  set(holder regent_pch_${arg_PCH})
  if(NOT TARGET ${holder})
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/${holder}.cpp CONTENT "")
    add_library(${holder} OBJECT ${PROJECT_BINARY_DIR}/${holder}.cpp)
    regent_options(${holder})
    target_link_libraries(${holder} PRIVATE CAF::core)
    target_precompile_headers(${holder} PRIVATE ${${holder}})
  endif()
  # CMake would add -fPIE to a program, and GCC takes a PCH only under the flags it was built with.
  get_target_property(type ${target} TYPE)
  if(type STREQUAL EXECUTABLE)
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  endif()
  target_precompile_headers(${target} REUSE_FROM ${holder})
endfunction()
