slipway_library(slipway_cli SUBFOLDERS * LINKS slipway_api slipway_bus slipway_failure slipway_json slipway_service slipway_base PkgConfig::curl)

add_executable(slipway main.c)
target_link_libraries(slipway PRIVATE slipway_cli)
