cmake_minimum_required(VERSION 3.22)
project(warpfind VERSION 1.1.0 DESCRIPTION "Instant file search, on the GPU or without one" LANGUAGES C)

option(WARPFIND_CUDA "Build the GPU engine if a CUDA toolkit is found" ON)
option(WARPFIND_MPI "Build warpfind-mpi if MPI is found" ON)
option(WARPFIND_TESTS "Build the tests if cmocka is found" ON)
option(WARPFIND_WERROR "Treat warnings as errors" OFF)
option(WARPFIND_ASSERTIONS "Check invariants at run time, as the tests do" OFF)
set(WARPFIND_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

include(cmake/compiler.cmake)
include(cmake/libraries.cmake)

# The build tree mirrors the installed one, so the program finds its module and its helper the same way in both.
set(WARPFIND_BIN_DIR ${CMAKE_BINARY_DIR}/bin)
set(WARPFIND_COMPANION_DIR ${CMAKE_BINARY_DIR}/lib/warpfind)

# Everything that does not print. The tests and the benchmarks link it too.
warpfind_sources(core_sources index-format index-format/text src/base src/config src/pattern src/query src/engine src/engine/cpu
                 src/engine/gpu src/engine/remote src/fs src/builder src/walk src/archive src/import src/store
                 src/content src/text src/search src/search/remote src/refresh src/compare src/watch src/serve src/serve/share)
add_library(warpfind_core STATIC ${core_sources})
target_link_libraries(warpfind_core PUBLIC warpfind_libraries)

warpfind_sources(program_sources src/cli tui)
list(FILTER program_sources EXCLUDE REGEX "src/cli/main.c$")
add_library(warpfind_program OBJECT ${program_sources})
target_link_libraries(warpfind_program PUBLIC warpfind_core warpfind_curses)
add_executable(warpfind src/cli/main.c)
target_link_libraries(warpfind PRIVATE warpfind_program)
set_target_properties(warpfind PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${WARPFIND_BIN_DIR})
add_custom_command(TARGET warpfind POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink warpfind ${WARPFIND_BIN_DIR}/wf)

enable_testing()
foreach(folder index-format/text/generate src/archive/unpack src/text/extract src/mpi cuda tests bench packaging)
  add_subdirectory(${folder})
endforeach()

# What a user runs, without the tests and the benchmark.
add_custom_target(product)
add_dependencies(product warpfind warpfind-unpack warpfind-extract)
foreach(optional warpfind_cuda warpfind-mpi)
  if(TARGET ${optional})
    add_dependencies(product ${optional})
  endif()
endforeach()
