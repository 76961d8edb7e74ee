slipway_library(slipway_base LINKS slipway_proto PkgConfig::jansson PkgConfig::sodium)
target_compile_definitions(slipway_base PUBLIC SLIPWAY_VERSION="${PROJECT_VERSION}")
