find_package(nlohmann_json REQUIRED)

add_executable(provsim_fuzzer targets.cpp)
target_include_directories(provsim_fuzzer PRIVATE "${PROJECT_SOURCE_DIR}/libsim/src")
target_link_libraries(provsim_fuzzer PRIVATE provsim::provsim nlohmann_json::nlohmann_json -fsanitize=fuzzer)
