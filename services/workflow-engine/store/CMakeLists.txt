slipway_library(slipway_store LINKS slipway_db)
