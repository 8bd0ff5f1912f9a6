# The example and the docs' programs of an earlier release, as a user would build them: against an
# installed Regent alone. RELEASE is a folder that holds their files.
cmake_minimum_required(VERSION 3.25)
project(released_programs LANGUAGES CXX)

# First, so that the example's own find_package is what finds Regent for it.
add_subdirectory(${RELEASE}/examples/replicated_store example)

find_package(regent 0.1 REQUIRED)
find_package(Catch2 2 REQUIRED)
add_executable(docs ${RELEASE}/tests/docs/embedding_test.cpp ${RELEASE}/tests/testkit/manual_test.cpp)
target_include_directories(docs PRIVATE . ${RELEASE})
target_link_libraries(docs PRIVATE regent::regent regent::testkit Catch2::Catch2WithMain)
