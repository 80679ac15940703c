# Install rules, the CMake package and the pkg-config files. The install is relocatable.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/posenc")

# cmake_path keeps a directory that the packager gave as an absolute path.
file(RELATIVE_PATH pc_prefix "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
cmake_path(APPEND pc_libdir "\${prefix}" "${CMAKE_INSTALL_LIBDIR}")
cmake_path(APPEND pc_includedir "\${prefix}" "${CMAKE_INSTALL_INCLUDEDIR}")

# A static install has no other way to be linked, so its dependencies do not wait for --static.
if(NOT POSENC_SHARED)
    set(pc_json json-c)
    set(pc_libraries -lm)
    set(pc_dl -ldl)
    if(POSENC_OPENMP)
        # Apple's Clang takes OpenMP as a flag of the compiler alone, so the library is named.
        list(JOIN OpenMP_C_LIBRARIES " " openmp)
        if(NOT APPLE)
            set(openmp "${OpenMP_C_FLAGS}")
        endif()
        string(APPEND pc_libraries " ${openmp} -pthread")
    endif()
endif()

function(posenc_install_library target runtime_component)
    get_target_property(name ${target} OUTPUT_NAME)
    install(TARGETS ${target} EXPORT ${name}-targets
        RUNTIME COMPONENT ${runtime_component}
        LIBRARY COMPONENT ${runtime_component} NAMELINK_COMPONENT development
        ARCHIVE COMPONENT development
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
    install(EXPORT ${name}-targets NAMESPACE posenc:: DESTINATION "${package_dir}"
            COMPONENT development)
    configure_file(cmake/${name}.pc.in ${name}.pc @ONLY)
    install(FILES "${PROJECT_BINARY_DIR}/${name}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig"
            COMPONENT development)
endfunction()

posenc_install_library(posenc runtime)
install(DIRECTORY include/posenc TYPE INCLUDE COMPONENT development
        REGEX "/(config|cuda)\\.h$" EXCLUDE)
foreach(name IN ITEMS config cuda)
    if(TARGET posenc_${name})
        posenc_install_library(posenc_${name} ${name})
        install(FILES include/posenc/${name}.h DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/posenc"
                COMPONENT development)
        # A program's own search path does not serve its libraries' dependencies.
        set_property(TARGET posenc_${name} APPEND PROPERTY INSTALL_RPATH "${POSENC_OWN_FOLDER}")
    endif()
endforeach()

configure_package_config_file(cmake/posencConfig.cmake.in posencConfig.cmake
                              INSTALL_DESTINATION "${package_dir}" NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(posencConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/posencConfig.cmake"
              "${PROJECT_BINARY_DIR}/posencConfigVersion.cmake"
        DESTINATION "${package_dir}" COMPONENT development)
