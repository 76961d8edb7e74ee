slipway_library(slipway_api LINKS slipway_json slipway_workflow_file PkgConfig::pcre2)
