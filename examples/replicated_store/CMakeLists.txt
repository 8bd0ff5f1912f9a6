# A project of its own. Build it against an installed Regent:
#
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && build/replicated_store
#
# or have it fetch and build Regent, with -DREGENT_GIT_URL=URL [-DREGENT_GIT_TAG=TAG].
cmake_minimum_required(VERSION 3.25)
project(replicated_store LANGUAGES CXX)

set(REGENT_GIT_URL "" CACHE STRING "Fetch Regent from here instead of using an installed one")
set(REGENT_GIT_TAG main CACHE STRING "The branch, tag or commit to fetch")

if(REGENT_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(regent GIT_REPOSITORY ${REGENT_GIT_URL} GIT_TAG ${REGENT_GIT_TAG})
  FetchContent_MakeAvailable(regent)
elseif(NOT TARGET regent::regent)
  find_package(regent 0.2 REQUIRED)
endif()

add_library(store_node STATIC store.cpp)
target_include_directories(store_node PUBLIC .)
target_link_libraries(store_node PUBLIC regent::regent)

add_executable(replicated_store main.cpp)
target_link_libraries(replicated_store PRIVATE store_node)

enable_testing()
add_test(NAME replicated_store COMMAND replicated_store)

if(TARGET regent::testkit)
  add_executable(failover_test test/failover_test.cpp)
  target_link_libraries(failover_test PRIVATE store_node regent::testkit)
  add_test(NAME replicated_store_failover COMMAND failover_test)
endif()
