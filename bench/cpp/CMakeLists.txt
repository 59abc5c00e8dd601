cmake_minimum_required(VERSION 3.22)
project(time_calls CXX)

find_package(kbqa REQUIRED)
add_executable(time_calls time_calls.cpp)
target_link_libraries(time_calls PRIVATE kbqa::kbqa)
