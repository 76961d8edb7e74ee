pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# Each folder here is named after a library: base/*_test.c are programs that link slipway_base.
# The folder's other C files are shared by its tests.
file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.c)
foreach(test IN LISTS tests)
  cmake_path(GET test PARENT_PATH library)
  cmake_path(GET test STEM name)
  file(GLOB support CONFIGURE_DEPENDS ${library}/*.c)
  list(FILTER support EXCLUDE REGEX "_test\\.c$")
  add_executable(${library}_${name} ${test} ${support})
  target_link_libraries(${library}_${name} PRIVATE slipway_${library} PkgConfig::cmocka)
  set_target_properties(${library}_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/unit)
  add_test(NAME ${library}_${name} COMMAND ${library}_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
