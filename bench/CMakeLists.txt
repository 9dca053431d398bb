find_package(benchmark REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(provsim_bench predict_bench.cpp)
target_compile_definitions(provsim_bench PRIVATE
  PROVSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}" PROVSIM_DRIVER="$<TARGET_FILE:provsim>")
target_link_libraries(provsim_bench PRIVATE benchmark::benchmark nlohmann_json::nlohmann_json)
add_dependencies(provsim_bench provsim)

add_executable(provsim_packing_bench packing_bench.cpp)
target_link_libraries(provsim_packing_bench PRIVATE provsim::provsim benchmark::benchmark)
