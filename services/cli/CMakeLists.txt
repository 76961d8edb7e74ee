slipway_library(slipway_cli SUBFOLDERS * LINKS slipway_api slipway_bus slipway_failure slipway_http_client slipway_json slipway_service slipway_base PkgConfig::curl m)

add_executable(slipway main.c)
target_link_libraries(slipway PRIVATE slipway_cli)

# It is started once for each launch of a storm, so it loads only the libraries that it calls.
add_executable(slipway-storm-agent scripted-agent/main.c)
target_link_libraries(slipway-storm-agent PRIVATE slipway_cli)
target_link_options(slipway-storm-agent PRIVATE LINKER:--as-needed)
