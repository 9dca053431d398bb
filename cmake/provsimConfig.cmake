include(CMakeFindDependencyMacro)
find_dependency(fmt 9)
find_dependency(Threads)
find_dependency(simdjson)
find_dependency(ZLIB)
find_dependency(PkgConfig)
pkg_check_modules(yaml REQUIRED QUIET IMPORTED_TARGET yaml-0.1)

include("${CMAKE_CURRENT_LIST_DIR}/provsimTargets.cmake")
