add_executable(spawn-limit spawn-limit.c)
set_target_properties(spawn-limit PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/support)
