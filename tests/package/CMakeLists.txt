cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

find_package(provsim 0.1 REQUIRED)

add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE provsim::provsim)

add_executable(core_consumer core_consumer.cpp)
target_link_libraries(core_consumer PRIVATE provsim::core)
add_custom_command(TARGET core_consumer POST_BUILD COMMAND core_consumer)

# Only built: it calls every documented function, and some of those need a cluster or AWS.
add_executable(api_consumer api_consumer.cpp)
target_link_libraries(api_consumer PRIVATE provsim::driver)

add_executable(pack_example ../../examples/pack.cpp)
target_link_libraries(pack_example PRIVATE provsim::provsim)
add_custom_command(TARGET pack_example POST_BUILD COMMAND pack_example)
