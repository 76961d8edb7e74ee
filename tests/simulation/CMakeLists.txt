pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(simulation_guarantees_test ${sources} ../unit/rules/world.c)
target_link_libraries(simulation_guarantees_test PRIVATE slipway_rules PkgConfig::cmocka)
set_target_properties(simulation_guarantees_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/unit)
add_test(NAME simulation_guarantees_test COMMAND simulation_guarantees_test)
