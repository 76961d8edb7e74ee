slipway_library(slipway_api LINKS slipway_json)
