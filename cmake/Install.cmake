# Install rules, the CMake package and the pkg-config files. The install is relocatable.
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/posenc")
set(pkgconfig_dir "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
file(RELATIVE_PATH pc_prefix "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")

function(posenc_install_library target file_name)
    install(TARGETS ${target} EXPORT ${file_name}-targets
        RUNTIME COMPONENT runtime
        LIBRARY COMPONENT runtime NAMELINK_COMPONENT development
        ARCHIVE COMPONENT development)
    install(EXPORT ${file_name}-targets NAMESPACE posenc:: DESTINATION "${package_dir}"
            COMPONENT development)
    configure_file(cmake/${file_name}.pc.in ${file_name}.pc @ONLY)
    install(FILES "${PROJECT_BINARY_DIR}/${file_name}.pc" DESTINATION "${pkgconfig_dir}"
            COMPONENT development)
endfunction()

get_target_property(core_links posenc LINK_LIBRARIES)
set(uses_openmp OFF)
if("OpenMP::OpenMP_C" IN_LIST core_links)
    set(uses_openmp ON)
    set(pc_openmp "${OpenMP_C_FLAGS} -pthread")
endif()

posenc_install_library(posenc posenc)
if(TARGET posenc_config)
    set_target_properties(posenc_config PROPERTIES INSTALL_RPATH "$ORIGIN")
    posenc_install_library(posenc_config posenc-config)
endif()
install(DIRECTORY include/posenc TYPE INCLUDE COMPONENT development)

configure_package_config_file(cmake/posencConfig.cmake.in posencConfig.cmake
                              INSTALL_DESTINATION "${package_dir}")
write_basic_package_version_file(posencConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/posencConfig.cmake"
              "${PROJECT_BINARY_DIR}/posencConfigVersion.cmake"
        DESTINATION "${package_dir}" COMPONENT development)
