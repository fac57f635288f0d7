# test_faults stands between the library and each call that can fail.
foreach(call malloc calloc realloc aligned_alloc strdup strndup mmap64 write pwrite64 fsync rename link unlink mkdir
             mkostemps64)
  target_link_options(test_store_faults PRIVATE -Wl,--wrap=${call})
endforeach()
target_compile_definitions(test_store_faults PRIVATE RELEASED_STORE="${PROJECT_SOURCE_DIR}/tests/release/version-1.tar.xz")
