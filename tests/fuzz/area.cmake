# Each tests/fuzz/fuzz_NAME.c defines LLVMFuzzerTestOneInput(). To run one:
#
#     CC=clang cmake -B build-fuzz -DWARPFIND_FUZZ=ON -DWARPFIND_SANITIZE=address,undefined -DWARPFIND_CUDA=OFF
#     cmake --build build-fuzz --target fuzz_NAME
#     build-fuzz/tests/fuzz_NAME -max_total_time=600
#
# fuzz_server and fuzz_client get furthest with -entropic=0 -len_control=0 -max_len=96.
# Other builds only compile them, so that the compiler and the linter see them.

option(WARPFIND_FUZZ "Build the libFuzzer targets; needs clang" OFF)

file(GLOB fuzz_files CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/fuzz_*.c)
if(WARPFIND_FUZZ)
  if(NOT CMAKE_C_COMPILER_ID MATCHES "Clang")
    message(FATAL_ERROR "WARPFIND_FUZZ needs clang. Configure a new build folder with CC=clang.")
  endif()
  target_compile_options(warpfind_core PRIVATE -fsanitize=fuzzer-no-link)
  target_compile_options(warpfind_extraction PRIVATE -fsanitize=fuzzer-no-link)
  # A fuzzer cannot guess the checksums of stored text, and would reach nothing behind them.
  target_compile_definitions(warpfind_core PRIVATE FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
  target_link_options(warpfind_core INTERFACE -fsanitize=fuzzer-no-link)
  foreach(file ${fuzz_files})
    get_filename_component(name ${file} NAME_WE)
    add_executable(${name} ${file})
    target_compile_options(${name} PRIVATE -fsanitize=fuzzer)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    target_link_libraries(${name} PRIVATE warpfind_test_support)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
  endforeach()
  target_link_libraries(fuzz_extract PRIVATE warpfind_extraction)
  target_compile_options(warpfind_program PRIVATE -fsanitize=fuzzer-no-link)
  target_link_libraries(fuzz_client PRIVATE warpfind_program)
elseif(fuzz_files)
  add_library(fuzz_objects OBJECT ${fuzz_files})
  target_link_libraries(fuzz_objects PRIVATE warpfind_test_support PkgConfig::extraction)
endif()
