# find_package(surtune) gives the target surtune::surtune and, in a project that
# uses Fortran, surtune::fortran, which builds the module with the project's compiler.
get_filename_component(_surtune_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET surtune::surtune)
  add_library(surtune::surtune SHARED IMPORTED)
  set_target_properties(surtune::surtune PROPERTIES
    IMPORTED_LOCATION "${_surtune_prefix}/lib/libsurtune${CMAKE_SHARED_LIBRARY_SUFFIX}"
    INTERFACE_INCLUDE_DIRECTORIES "${_surtune_prefix}/include")
endif()

if(CMAKE_Fortran_COMPILER_LOADED AND NOT TARGET surtune::fortran)
  add_library(surtune_fortran STATIC "${_surtune_prefix}/include/surtune.f90")
  set_target_properties(surtune_fortran PROPERTIES
    Fortran_MODULE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/surtune_modules"
    POSITION_INDEPENDENT_CODE ON)
  target_include_directories(surtune_fortran PUBLIC "${CMAKE_CURRENT_BINARY_DIR}/surtune_modules")
  target_link_libraries(surtune_fortran PUBLIC surtune::surtune)
  add_library(surtune::fortran ALIAS surtune_fortran)
endif()

unset(_surtune_prefix)
