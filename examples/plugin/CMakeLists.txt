cmake_minimum_required(VERSION 3.25)
project(my_provsim CXX)

find_package(provsim 0.1 REQUIRED)
find_package(GTest REQUIRED)

add_executable(my-provsim main.cpp)
target_link_libraries(my-provsim PRIVATE provsim::driver)

set(SCENARIOS "${CMAKE_CURRENT_SOURCE_DIR}/../../scenarios" CACHE PATH "The scenarios to test against")
add_executable(plugin_test plugin_test.cpp)
target_compile_definitions(plugin_test PRIVATE SCENARIOS="${SCENARIOS}")
target_link_libraries(plugin_test PRIVATE provsim::driver GTest::gtest_main)

enable_testing()
add_test(NAME plugin_test COMMAND plugin_test)
