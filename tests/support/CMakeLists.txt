# Static and never sanitized, so that starting it costs as little as a process can.
add_executable(instant-agent instant-agent.c)
target_compile_options(instant-agent PRIVATE -fno-sanitize=all)
target_link_options(instant-agent PRIVATE -static -fno-sanitize=all)
set_target_properties(instant-agent PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/support)

add_executable(database-client database-client.c)
target_link_libraries(database-client PRIVATE slipway_db)
set_target_properties(database-client PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/support)
