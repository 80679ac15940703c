# Run by CPack on the staged files: gives each package its licence where its distribution looks for
# it, and each .deb the changelog that Debian's policy asks for.

# CPack leaves this at the last component's folder, and file(INSTALL) would put it before each path.
unset(ENV{DESTDIR})
foreach(component IN LISTS CPACK_COMPONENTS_ALL)
    string(TOUPPER ${component} key)
    set(share "${CPACK_TEMPORARY_DIRECTORY}/${component}/usr/share")
    if(CPACK_GENERATOR STREQUAL "RPM")
        file(INSTALL "${CPACK_RESOURCE_FILE_LICENSE}"
             DESTINATION "${share}/licenses/${CPACK_RPM_${key}_PACKAGE_NAME}")
    elseif(CPACK_GENERATOR STREQUAL "DEB")
        set(notices "${share}/doc/${CPACK_DEBIAN_${key}_PACKAGE_NAME}")
        file(INSTALL "${CPACK_RESOURCE_FILE_LICENSE}" DESTINATION "${notices}" RENAME copyright)
        string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
        file(CONFIGURE OUTPUT "${notices}/changelog" CONTENT
"libposenc (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium

  * Release ${CPACK_PACKAGE_VERSION}.

 -- ${CPACK_PACKAGE_CONTACT}  ${date}
" @ONLY)
        file(CHMOD "${notices}/changelog" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
        execute_process(COMMAND gzip -9n "${notices}/changelog" COMMAND_ERROR_IS_FATAL ANY)
    endif()
endforeach()
