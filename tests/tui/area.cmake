# The browser is part of the program, not of the library, so its tests compile the pieces that need no terminal.
target_sources(test_tui_editing PRIVATE ${PROJECT_SOURCE_DIR}/tui/editor.c ${PROJECT_SOURCE_DIR}/tui/key.c
                                        ${PROJECT_SOURCE_DIR}/tui/prompt_history.c)
target_sources(test_tui_text PRIVATE ${PROJECT_SOURCE_DIR}/tui/glyphs.c ${PROJECT_SOURCE_DIR}/tui/style.c)
