cmake_minimum_required(VERSION 3.25)
project(provsim VERSION 0.1.0 DESCRIPTION "An offline provisioning simulator for Kubernetes on AWS" LANGUAGES CXX)

option(PROVSIM_TESTS "Build the tests" OFF)
option(PROVSIM_BENCH "Build the benchmarks" OFF)
option(PROVSIM_FUZZ "Build the fuzzer, which needs Clang" OFF)
option(PROVSIM_UNITY "Compile each layer as one unit: quicker from scratch, slower after one edit" ON)
option(PROVSIM_UNITY_FOLDERS "Make each folder a unit instead, with a precompiled header, for frequent edits" OFF)
option(PROVSIM_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
set(PROVSIM_SIMDJSON_SOURCE "" CACHE PATH "The source of the installed simdjson, which adds the target provsim_static")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

# Designated initialisers leave fields to their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # GCC bug 105329: it misfires inside std::string
endif()
# GCC spends a tenth of its time collecting garbage, unless it may grow to 600 MB first.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:SHELL:--param ggc-min-heapsize=600000>")
# kube-scheduler's scores round floating-point results, so a fused multiply-add could move a pod.
add_compile_options(-ffp-contract=off)
if(APPLE AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # conda-forge's Clang links its own libc++, which has what that of an older macOS lacks: from_chars for a double, say.
  add_compile_definitions(_LIBCPP_DISABLE_AVAILABILITY)
endif()
if(PROVSIM_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

add_subdirectory(libsim)

if(PROVSIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(PROVSIM_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
if(PROVSIM_BENCH)
  add_subdirectory(bench)
endif()
