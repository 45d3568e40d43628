# A project in one language, with one program.
cmake_minimum_required(VERSION 3.25)
project(Client LANGUAGES ${LANGUAGE})

if(URL)
    include(FetchContent)
    FetchContent_Declare(Hornbeam GIT_REPOSITORY "${URL}" GIT_TAG "${COMMIT}")
    FetchContent_MakeAvailable(Hornbeam)
else()
    find_package(Hornbeam 0.1 REQUIRED)
endif()

add_executable(client "${SOURCE}")
target_link_libraries(client PRIVATE hornbeam::$<IF:$<STREQUAL:${LANGUAGE},Fortran>,fortran,hornbeam>)
