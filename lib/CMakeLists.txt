find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(CURL 7.85 REQUIRED)
find_package(date REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PostgreSQL REQUIRED)
find_package(simdjson REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLite3 3.38 REQUIRED)
find_package(SQLiteCpp REQUIRED)
find_package(utf8cpp REQUIRED)
find_package(yaml-cpp REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

add_library(pawl_lib INTERFACE)

# One library a folder. USES are the folders that it builds on; WRAPS, the dependencies that have their home in it.
function(add_folder folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;WRAPS")
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(TRANSFORM arg_USES PREPEND pawl_)
  add_library(pawl_${folder} STATIC ${sources})
  target_include_directories(pawl_${folder} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(pawl_${folder} PUBLIC ${arg_USES} fmt::fmt PRIVATE ${arg_WRAPS})
  target_link_libraries(pawl_lib INTERFACE pawl_${folder})
endfunction()

# Defines the function `name`, declared in `header`, which returns the files that match `pattern`.
function(embed target header name pattern)
  file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${pattern})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(entries "")
  foreach(file IN LISTS files)
    cmake_path(GET file STEM stem)
    file(READ ${file} text)
    string(APPEND entries "      pawl::EmbeddedFile{\"${stem}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${target}_embedded.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include <array>

#include "@header@"

std::span<const pawl::EmbeddedFile> @name@() {
  static constexpr std::array files{
@entries@  };
  return files;
}
]])
  target_sources(${target} PRIVATE ${source})
endfunction()

add_folder(core WRAPS CURL::libcurl date::date-tz spdlog::spdlog utf8cpp PkgConfig::xxhash)
add_folder(json USES core WRAPS simdjson::simdjson)
add_folder(policy USES core json)
add_folder(config USES policy WRAPS yaml-cpp)
add_folder(http USES policy WRAPS CURL::libcurl OpenSSL::Crypto)
add_folder(store USES core WRAPS SQLiteCpp SQLite::SQLite3)
add_folder(destinations USES policy store WRAPS PostgreSQL::PostgreSQL)
add_folder(engine USES policy http store destinations WRAPS Threads::Threads)
add_folder(probe USES policy http config)

embed(pawl_config config/presets.h pawl::config::presets config/presets/*.yaml)
embed(pawl_store store/migrations.h pawl::store::migrations migrations/*.sql)
