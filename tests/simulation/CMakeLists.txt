pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "_test\\.c$")
add_library(simulation OBJECT ${sources} ../unit/rules/world.c)
target_link_libraries(simulation PUBLIC slipway_engine PkgConfig::cmocka)

# Links a copy of a service's library that shares no name with the other libraries given.
function(link_separated service)
  set(copy ${CMAKE_CURRENT_BINARY_DIR}/lib${service}.a)
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE others)
  add_custom_command(OUTPUT ${copy} ${copy}.h VERBATIM
    DEPENDS slipway_${service} ${ARGN} separate.cmake
    COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DOBJCOPY=${CMAKE_OBJCOPY} -DPREFIX=${service}_
            -DLIBRARY=$<TARGET_FILE:slipway_${service}> -DCOPY=${copy} "-DOTHERS=${others}"
            -P ${CMAKE_CURRENT_SOURCE_DIR}/separate.cmake)
  add_custom_target(simulation_${service}_copy DEPENDS ${copy})
  add_library(simulation_${service} STATIC IMPORTED)
  set_target_properties(simulation_${service} PROPERTIES IMPORTED_LOCATION ${copy})
  add_dependencies(simulation_${service} simulation_${service}_copy)
  get_target_property(links slipway_${service} LINK_LIBRARIES)
  target_link_libraries(simulation_${service} INTERFACE ${links})
  target_link_libraries(simulation PUBLIC simulation_${service})
endfunction()
link_separated(projector slipway_engine slipway_rules slipway_store slipway_github)
link_separated(launcher slipway_engine slipway_rules slipway_store slipway_github slipway_projector)

# The simulation's functions come first on the linker's command line, and so replace the product's.
target_link_options(simulation PUBLIC LINKER:--allow-multiple-definition LINKER:--wrap=clock_gettime)

function(add_service folder main)
  set(source ${PROJECT_SOURCE_DIR}/services/${folder}/main.c)
  target_sources(simulation PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES
    COMPILE_DEFINITIONS main=${main} COMPILE_OPTIONS -Wno-missing-prototypes)
endfunction()
add_service(workflow-engine engine_main)
add_service(launcher launcher_main)
add_service(error-projector projector_main)

foreach(name simulation_guarantees_test simulation_mutations_test)
  string(REPLACE "simulation_" "" file ${name}.c)
  add_executable(${name} ${file})
  target_link_libraries(${name} PRIVATE simulation)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/unit)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# The mutations' test links a patched copy of the file in place of the original.
function(add_mutation name file old new)
  set(source ${PROJECT_SOURCE_DIR}/services/${file})
  set(copy ${CMAKE_CURRENT_BINARY_DIR}/without_${name}.c)
  add_custom_command(OUTPUT ${copy} DEPENDS ${source} patch.cmake VERBATIM
    COMMAND ${CMAKE_COMMAND} -DSOURCE=${source} -DCOPY=${copy} "-DOLD=${old}" "-DNEW=${new}"
            -P ${CMAKE_CURRENT_SOURCE_DIR}/patch.cmake)
  target_sources(simulation_mutations_test PRIVATE ${copy})
  if(file MATCHES "^launcher/")
    set(renames ${CMAKE_CURRENT_BINARY_DIR}/liblauncher.a.h)
    set_source_files_properties(${copy} PROPERTIES
      COMPILE_OPTIONS "-include;${renames}" OBJECT_DEPENDS ${renames})
  endif()
endfunction()

add_mutation(stamp workflow-engine/rules/reports.c
  "session->execution_number == stamp->execution_number"
  "(mutation == MUTATION_STAMP || session->execution_number == stamp->execution_number)")
add_mutation(lock workflow-engine/store/step_store.c
  "&LOCK_STEPS"
  "mutation == MUTATION_LOCK ? &SELECT_LOADS : &LOCK_STEPS")
# An execution that ends after its grant is taken to have ended before it, and is retried silently.
add_mutation(grant workflow-engine/rules/executions.c
  "written_generation >= session->prompt_generation"
  "mutation == MUTATION_GRANT && session->phase == SESSION_RECORD__PHASE__GRANTED ? (failure = NULL) != NULL : written_generation >= session->prompt_generation")
add_mutation(nonce launcher/execution/turns.c
  "order->grant->nonce != execution->nonce"
  "(mutation != MUTATION_NONCE && order->grant->nonce != execution->nonce)")
add_mutation(lease workflow-engine/roster.c
  "> patience_ms"
  "> (mutation == MUTATION_LEASE ? patience_ms / 4 : patience_ms)")
add_mutation(tombstone launcher/execution/tombstones.c
  "set->count &&"
  "mutation != MUTATION_TOMBSTONE && set->count &&")
