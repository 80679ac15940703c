# ggml, which only the benchmark, tests/ggml and one example use. Defines posenc_ggml if it is given.
set(POSENC_GGML_DIR "" CACHE PATH "A folder with ggml's include/ and lib/, to compare with")

if(POSENC_GGML_DIR)
    add_library(posenc_ggml INTERFACE IMPORTED)
    target_include_directories(posenc_ggml INTERFACE "${POSENC_GGML_DIR}/include")
    foreach(name IN ITEMS ggml-cpu ggml-base)
        find_library(path_of_${name} ${name} PATHS "${POSENC_GGML_DIR}" PATH_SUFFIXES lib lib64
                     NO_DEFAULT_PATH NO_CACHE REQUIRED)
        target_link_libraries(posenc_ggml INTERFACE "${path_of_${name}}")
    endforeach()
endif()
