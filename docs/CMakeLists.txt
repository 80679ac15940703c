if(POSENC_BUILD_EXAMPLES)
    add_subdirectory(examples)
endif()
if(BUILD_TESTING)
    add_test(NAME manual_snippets
             COMMAND "${CMAKE_COMMAND}" -P "${PROJECT_SOURCE_DIR}/tests/packaging/CheckSnippets.cmake")
endif()
if(POSENC_BUILD_MANUAL)
    add_subdirectory(site)
endif()

if(POSENC_INSTALL)
    # The pages keep their places, since they link to each other.
    file(GLOB pages RELATIVE "${PROJECT_SOURCE_DIR}" *.md *.png *.svg ../*.md
         ../bench/README.md ../bindings/*/README.md)
    foreach(page IN LISTS pages)
        cmake_path(GET page PARENT_PATH folder)
        install(FILES "../${page}" DESTINATION "${CMAKE_INSTALL_DOCDIR}/${folder}" COMPONENT docs)
    endforeach()
    install(DIRECTORY examples TYPE DOC COMPONENT docs PATTERN run EXCLUDE)
endif()
