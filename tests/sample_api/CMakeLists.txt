add_executable(pawl_sample_api main.cpp)
target_compile_options(pawl_sample_api PRIVATE -O0)
target_link_libraries(pawl_sample_api PRIVATE PkgConfig::httplib nlohmann_json::nlohmann_json Threads::Threads)

add_test(NAME demo COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/../demo.sh $<TARGET_FILE:pawl> $<TARGET_FILE:pawl_sample_api>)
set_tests_properties(demo PROPERTIES TIMEOUT 120)
