cmake_minimum_required(VERSION 3.22)
file(STRINGS pyproject.toml version REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(kbqa VERSION ${version} LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# The benchmarks are measured at -O2, and at -O3 GCC 12 warns falsely about joining strings.
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

option(KBQA_PYTHON "Build the Python module" ON)
option(KBQA_TESTS "Build the C++ tests, with warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${KBQA_TESTS}>:-Werror>)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(Protobuf REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(KBQA_DEPS REQUIRED IMPORTED_TARGET rocksdb marisa libutf8proc)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${generated}/kbqa/v1/result.pb.cc ${generated}/kbqa/v1/result.pb.h
  COMMAND protobuf::protoc -I${PROJECT_SOURCE_DIR}/protos --cpp_out=lite:${generated}
          kbqa/v1/result.proto
  DEPENDS protos/kbqa/v1/result.proto)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS csrc/kbqa/*.cpp)
add_library(kbqa STATIC ${sources} ${generated}/kbqa/v1/result.pb.cc)
target_include_directories(kbqa PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/csrc>)
target_include_directories(kbqa SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
target_link_libraries(kbqa PUBLIC PkgConfig::KBQA_DEPS protobuf::libprotobuf-lite Threads::Threads
                           PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_compile_features(kbqa PUBLIC cxx_std_20)
add_library(kbqa::kbqa ALIAS kbqa)

# Each folder compiles as one unit, which halves the build's time and inlines across its files. So
# two files of a folder can't both use one private name.
set_target_properties(kbqa PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(source ${sources})
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()

# A part of the library that needs more than its sources says so beside them.
file(GLOB_RECURSE parts CONFIGURE_DEPENDS csrc/kbqa/*.cmake)
foreach(part ${parts})
  include(${part})
endforeach()

include(cmake/install.cmake)

if(KBQA_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB bindings CONFIGURE_DEPENDS csrc/bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${bindings})
  target_link_libraries(_core PRIVATE kbqa)
  # The bindings only pass arguments on, and optimising them doubles the build's time.
  target_compile_options(_core PRIVATE -O1)

  add_library(triton_kbqa MODULE csrc/triton/backend.cpp csrc/triton/model_process.cpp)
  target_link_libraries(triton_kbqa PRIVATE nlohmann_json::nlohmann_json)
  set_target_properties(_core triton_kbqa PROPERTIES UNITY_BUILD ON)
  install(TARGETS _core triton_kbqa DESTINATION kbqa_server COMPONENT python)
endif()

if(KBQA_TESTS)
  find_package(GTest REQUIRED)
  file(GLOB tests CONFIGURE_DEPENDS csrc/tests/*.cpp)
  if(tests)
    add_executable(core_tests ${tests})
    target_compile_options(core_tests PRIVATE -O0)
    target_link_libraries(core_tests PRIVATE kbqa GTest::gtest_main)
    enable_testing()
    add_test(NAME core COMMAND core_tests)
  endif()
endif()
