# Static and never sanitized, so that starting one costs as little as a process can.
foreach(agent IN ITEMS instant-agent streaming-agent witness-agent)
  add_executable(${agent} ${agent}.c agent-wire.c)
  target_compile_options(${agent} PRIVATE -fno-sanitize=all)
  target_link_options(${agent} PRIVATE -static -fno-sanitize=all)
  set_target_properties(${agent} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/support)
endforeach()

add_executable(database-client database-client.c)
target_link_libraries(database-client PRIVATE slipway_db)
set_target_properties(database-client PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/support)

add_executable(bus-client bus-client.c)
target_link_libraries(bus-client PRIVATE slipway_bus slipway_json)
set_target_properties(bus-client PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/support)
