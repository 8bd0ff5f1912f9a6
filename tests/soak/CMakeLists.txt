# Built with the tests, and run only by ./dev soak.
regent_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_executable(regent_soak ${sources})
regent_target(regent_soak PCH tests)
target_link_libraries(regent_soak PRIVATE regent_test_support ZooKeeper::mt)
add_dependencies(regent_soak regent_program)

target_sources(test_soak_verdict PRIVATE verdict.cpp)
