slipway_library(slipway_workflow_file LINKS slipway_json PkgConfig::yaml)
