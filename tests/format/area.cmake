target_compile_definitions(test_format_growth PRIVATE RELEASED_STORE="${PROJECT_SOURCE_DIR}/tests/release/version-1.tar.xz")
