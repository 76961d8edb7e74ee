add_subdirectory(rules)
add_subdirectory(store)
add_subdirectory(configuration)
