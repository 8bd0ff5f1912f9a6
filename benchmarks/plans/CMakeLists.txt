add_executable(regent_plan_benchmarks main.cpp)
regent_target(regent_plan_benchmarks PCH caf)
target_link_libraries(regent_plan_benchmarks PRIVATE regent_benchmark_support)

# It fails on a wrong answer, and never on a time.
add_test(NAME benchmarks_plans COMMAND regent_plan_benchmarks 1000)
