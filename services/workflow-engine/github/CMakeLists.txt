slipway_library(slipway_github LINKS slipway_api slipway_service PkgConfig::curl PkgConfig::jansson)
