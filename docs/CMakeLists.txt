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
    install(DIRECTORY . DESTINATION "${CMAKE_INSTALL_DOCDIR}" COMPONENT docs
            FILES_MATCHING PATTERN *.md PATTERN *.svg PATTERN *.png
            PATTERN site EXCLUDE PATTERN examples EXCLUDE)
    install(DIRECTORY examples TYPE DOC COMPONENT docs PATTERN run EXCLUDE)
endif()
