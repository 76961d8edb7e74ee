# Services that never share a process may use one name for two functions. This copies LIBRARY to
# COPY, with PREFIX before each name that one of the OTHERS defines too. COPY.h renames them in C.
function(defined_names result)
  execute_process(COMMAND ${NM} --extern-only --defined-only ${ARGN}
    OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL " [TDRB] [^\n]+" names "${listing}")
  list(TRANSFORM names REPLACE "^ . " "")
  set(${result} ${names} PARENT_SCOPE)
endfunction()

defined_names(own ${LIBRARY})
defined_names(others ${OTHERS})
foreach(name IN LISTS own)
  list(FIND others ${name} index)
  if(index GREATER_EQUAL 0)
    list(APPEND renames --redefine-sym ${name}=${PREFIX}${name})
    string(APPEND header "#define ${name} ${PREFIX}${name}\n")
  endif()
endforeach()
file(WRITE ${COPY}.h "${header}")
execute_process(COMMAND ${OBJCOPY} ${renames} ${LIBRARY} ${COPY} COMMAND_ERROR_IS_FATAL ANY)
