find_program(PROTOC protoc REQUIRED)
find_path(PROTOBUF_C_PROTO_DIR protobuf-c/protobuf-c.proto REQUIRED)

file(GLOB schemas CONFIGURE_DEPENDS *.proto)
set(generated "")
foreach(schema IN LISTS schemas)
  cmake_path(GET schema STEM name)
  list(APPEND generated ${CMAKE_CURRENT_BINARY_DIR}/${name}.pb-c.c ${CMAKE_CURRENT_BINARY_DIR}/${name}.pb-c.h)
endforeach()

add_custom_command(
  OUTPUT ${generated}
  COMMAND ${PROTOC} -I${PROJECT_SOURCE_DIR} -I${PROTOBUF_C_PROTO_DIR} --c_out=${PROJECT_BINARY_DIR} ${schemas}
  DEPENDS ${schemas}
  VERBATIM)

add_library(slipway_proto STATIC ${generated})
target_include_directories(slipway_proto SYSTEM PUBLIC ${PROJECT_BINARY_DIR})
target_link_libraries(slipway_proto PUBLIC PkgConfig::protobuf_c)
