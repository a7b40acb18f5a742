cmake_minimum_required(VERSION 3.25)
project(dictstorm VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Load generator for MySQL servers with very many tables")

option(BUILD_TESTING "Build the tests and benchmarks" ON)
set(DICTSTORM_SANITIZERS "" CACHE STRING "The value of -fsanitize=, or empty for none")

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(Compiler)
include(Dependencies)
include(Embed)

add_subdirectory(src)
include(Package)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(test)
  add_subdirectory(bench)
endif()
