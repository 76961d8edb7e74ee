add_subdirectory(rules)
add_subdirectory(store)
add_subdirectory(github)
add_subdirectory(configuration)

slipway_library(slipway_engine SUBFOLDERS batch line remedies
  LINKS slipway_rules slipway_store slipway_github slipway_configuration slipway_bus slipway_http)
add_executable(slipway-workflow-engine main.c)
target_link_libraries(slipway-workflow-engine PRIVATE slipway_engine)
