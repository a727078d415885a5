cmake_minimum_required(VERSION 3.16)
project(rod Fortran)

find_package(surtune REQUIRED)
add_executable(rod rod.f90)
target_link_libraries(rod surtune::fortran)
