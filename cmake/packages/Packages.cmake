# CPack: .deb and .rpm packages, split as distributions split them, and the source tarball.
set(CPACK_PACKAGE_CONTACT "The libposenc authors <libposenc@example.org>" CACHE STRING
    "Who maintains the packages")
set(CPACK_PACKAGE_NAME libposenc)
set(CPACK_PACKAGE_VENDOR "The libposenc authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "positional encodings for transformers")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/AddNotices.cmake")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
# Whatever the builder's umask is.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
if(NOT CPACK_GENERATOR)
    set(CPACK_GENERATOR TGZ)
endif()

# posenc_package(<component> <deb name> <rpm name> <contents> [<components that it needs>...])
macro(posenc_package component deb_name rpm_name contents)
    string(TOUPPER ${component} key)
    list(APPEND CPACK_COMPONENTS_ALL ${component})
    set(CPACK_COMPONENT_${key}_DESCRIPTION
"libposenc applies rotary, sinusoidal and learned position encodings, ALiBi,
relative encodings, attention temperatures and ReRoPE, on vector kernels.

This package has ${contents}.")
    set(CPACK_COMPONENT_${key}_DEPENDS ${ARGN})
    set(CPACK_DEBIAN_${key}_PACKAGE_NAME ${deb_name})
    set(CPACK_RPM_${key}_PACKAGE_NAME ${rpm_name})
    set(rpm_requires "")
    foreach(needed IN ITEMS ${ARGN})
        string(TOUPPER ${needed} needed)
        list(APPEND rpm_requires "${CPACK_RPM_${needed}_PACKAGE_NAME} = ${PROJECT_VERSION}-1")
    endforeach()
    list(JOIN rpm_requires ", " CPACK_RPM_${key}_PACKAGE_REQUIRES)
endmacro()

# The config library is apart, so that the core does not bring json-c.
set(runtimes "")
if(POSENC_SHARED)
    posenc_package(runtime libposenc${PROJECT_VERSION_MAJOR} libposenc "the shared library")
    if(TARGET posenc_config)
        posenc_package(config libposenc-config${PROJECT_VERSION_MAJOR} libposenc-config
                       "the shared library that reads a model's config.json" runtime)
    endif()
    if(TARGET posenc_cuda)
        posenc_package(cuda libposenc-cuda${PROJECT_VERSION_MAJOR} libposenc-cuda
                       "the shared library for NVIDIA GPUs" runtime)
    endif()
    set(runtimes ${CPACK_COMPONENTS_ALL})
endif()
posenc_package(development libposenc-dev libposenc-devel
               "the headers, and the files for CMake and pkg-config" ${runtimes})
posenc_package(docs libposenc-doc libposenc-doc "the manual and the examples")

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_ENABLE_COMPONENT_DEPENDS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SOURCE libposenc)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DOCS_PACKAGE_SECTION doc)
set(CPACK_DEBIAN_DOCS_PACKAGE_ARCHITECTURE all)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS "${PROJECT_BINARY_DIR}/lib")
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
foreach(key IN ITEMS RUNTIME CONFIG CUDA)
    set(CPACK_DEBIAN_${key}_PACKAGE_CONTROL_EXTRA "${CMAKE_CURRENT_LIST_DIR}/triggers")
endforeach()

set(CPACK_RPM_COMPONENT_INSTALL ON)
set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_LICENSE MIT)
set(CPACK_RPM_PACKAGE_RELOCATABLE OFF)
set(CPACK_PACKAGE_RELOCATABLE OFF)
set(CPACK_RPM_DOCS_PACKAGE_ARCHITECTURE noarch)
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION /usr/share/licenses
    "/usr/${CMAKE_INSTALL_LIBDIR}/cmake" "/usr/${CMAKE_INSTALL_LIBDIR}/pkgconfig")

# The patterns see whole paths, and the checkout may itself lie under a folder named build.
string(REGEX REPLACE "[][+.*()^$?|]" "\\\\\\0" source_pattern "${PROJECT_SOURCE_DIR}")
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME libposenc-${PROJECT_VERSION})
set(CPACK_SOURCE_IGNORE_FILES
    "^${source_pattern}/(build[^/]*|bindings/rust/target|deps/usr)/"
    "^${source_pattern}/(.*/)?(\\.git|__pycache__|\\.[a-z]+_cache|CMakeUserPresets\\.json)(/|$)")

include(CPack)
