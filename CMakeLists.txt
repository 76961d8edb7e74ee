cmake_minimum_required(VERSION 3.25)
project(slipway VERSION 0.1.0 LANGUAGES C)

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(SLIPWAY_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SLIPWAY_FUZZ "With SLIPWAY_SANITIZE and Clang: build tests/fuzz as fuzzers" OFF)
option(SLIPWAY_TESTS "Build the tests" ON)

# Assertions guard against programming mistakes, and stay on in releases.
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1 -D_FORTIFY_SOURCE=2")
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-fstack-protector-strong -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
if(CMAKE_BUILD_TYPE STREQUAL "Release" AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
  # Small helpers are inlined across files. The objects keep their plain code too, for the tests.
  add_compile_options(-flto=auto -ffat-lto-objects -fno-plt)
  add_link_options(-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
endif()
if(SLIPWAY_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
  add_compile_definitions(SLIPWAY_SANITIZE)
endif()
if(SLIPWAY_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link -O1)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(czmq REQUIRED IMPORTED_TARGET libczmq libzmq)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl)
pkg_check_modules(event REQUIRED IMPORTED_TARGET libevent_core)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_check_modules(pq REQUIRED IMPORTED_TARGET libpq)
pkg_check_modules(protobuf_c REQUIRED IMPORTED_TARGET libprotobuf-c)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-0.1)

add_subdirectory(proto)

# Everything from here on is ours, and is held to these warnings.
add_compile_options(-Wall -Wextra -Werror -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla)
include_directories(${PROJECT_SOURCE_DIR})

# A library of the C files in the current folder, but for main.c, and in the SUBFOLDERS.
function(slipway_library name)
  cmake_parse_arguments(PARSE_ARGV 1 library "" "" "SUBFOLDERS;LINKS")
  list(TRANSFORM library_SUBFOLDERS APPEND /*.c)
  file(GLOB sources CONFIGURE_DEPENDS *.c ${library_SUBFOLDERS})
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${library_LINKS})
endfunction()

function(add_components)
  foreach(component IN LISTS ARGN)
    cmake_path(GET component PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

file(GLOB components CONFIGURE_DEPENDS common/*/CMakeLists.txt services/*/CMakeLists.txt)
add_components(${components})
if(SLIPWAY_TESTS)
  enable_testing()
  # Some tests replace or rename functions as they link, which needs the plain code.
  add_compile_options(-fno-lto -fplt)
  add_link_options(-fno-lto)
  file(GLOB test_components CONFIGURE_DEPENDS tests/*/CMakeLists.txt)
  add_components(${test_components})
endif()

add_subdirectory(deploy)
