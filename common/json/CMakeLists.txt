slipway_library(slipway_json LINKS slipway_base PkgConfig::jansson)
