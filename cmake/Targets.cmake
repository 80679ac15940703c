# How our own targets are compiled. Nothing here reaches a consumer or a parent project.

# Asks the compiler, since CMAKE_SYSTEM_PROCESSOR names the host in many cross builds.
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" POSENC_TARGETS_X86)
check_symbol_exists(__AARCH64EL__ "" POSENC_TARGETS_ARM)
if(CMAKE_SIZEOF_VOID_P EQUAL 4)
    check_symbol_exists(__i386__ "" POSENC_TARGETS_I386)
    check_symbol_exists(__wasm__ "" POSENC_TARGETS_WASM)
endif()

# Arithmetic that rounds after each operation, which the x87 unit does not.
set(POSENC_EXACT_MATH -ffp-contract=off)
if(POSENC_TARGETS_I386)
    list(APPEND POSENC_EXACT_MATH -msse2 -mfpmath=sse)
endif()

# In a library's search path, this names the folder that the library lies in.
if(APPLE)
    set(POSENC_OWN_FOLDER "@loader_path" CACHE INTERNAL "")
else()
    set(POSENC_OWN_FOLDER "$ORIGIN" CACHE INTERNAL "")
endif()

function(posenc_warnings target)
    set_target_properties(${target} PROPERTIES C_STANDARD 11 C_STANDARD_REQUIRED ON)
    target_compile_options(${target} PRIVATE
        -Wall -Wextra -Wpedantic -Wshadow -Wvla $<$<BOOL:${POSENC_WERROR}>:-Werror>
        $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes>)
endfunction()

if(PROJECT_IS_TOP_LEVEL)
    add_custom_target(posenc_libraries)
endif()

# posenc_add_library(<target> <name> SOURCES ...) defines posenc::<name>, whose file is named for the
# target, with hyphens.
function(posenc_add_library target name)
    cmake_parse_arguments(PARSE_ARGV 2 ARG "" "" SOURCES)
    if(POSENC_SHARED)
        add_library(${target} SHARED ${ARG_SOURCES})
        target_compile_definitions(${target} PRIVATE POSENC_BUILDING_SHARED)
    else()
        add_library(${target} STATIC ${ARG_SOURCES})
        target_compile_definitions(${target} PRIVATE POSENC_BUILDING_STATIC)
    endif()
    add_library(posenc::${name} ALIAS ${target})

    string(REPLACE "_" "-" file_name ${target})
    set_target_properties(${target} PROPERTIES
        OUTPUT_NAME ${file_name}
        EXPORT_NAME ${name}
        VERSION ${PROJECT_VERSION}
        SOVERSION ${PROJECT_VERSION_MAJOR}
        C_VISIBILITY_PRESET hidden
        POSITION_INDEPENDENT_CODE ON)
    if(PROJECT_IS_TOP_LEVEL)
        add_dependencies(posenc_libraries ${target})
        set_target_properties(${target} PROPERTIES
            ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
            LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
    endif()
    target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
    posenc_warnings(${target})
    # These come after a parent's flags, so that results keep their bits under -Ofast too.
    target_compile_options(${target} PRIVATE -fno-fast-math ${POSENC_EXACT_MATH} -Wconversion)
    # A frame below a page cannot jump a stack's guard page; see src/base/stack.h.
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-Wframe-larger-than=3584>)
    if(WIN32 AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
        # GCC spills AVX registers with aligned moves, to a stack that Win64 aligns to 16 bytes only.
        target_compile_options(${target} PRIVATE -Wa,-muse-unaligned-vector-move)
        # MinGW's isfinite narrows its argument in a branch that it does not take.
        target_compile_options(${target} PRIVATE -Wno-float-conversion)
    endif()
    if(UNIX)
        target_link_libraries(${target} PRIVATE m)
    endif()

    if(POSENC_SHARED AND CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
        set(version_script "${PROJECT_SOURCE_DIR}/cmake/symbols.map")
        # OpenMP's idle threads and the fork handler outlive a dlclose, so the code must too.
        target_link_options(${target} PRIVATE
            "LINKER:--version-script=${version_script}" "LINKER:-z,nodelete")
        # The map also names the other library's functions, which LLD refuses by default.
        include(CheckLinkerFlag)
        check_linker_flag(C "LINKER:--undefined-version" POSENC_LINKER_HAS_UNDEFINED_VERSION)
        if(POSENC_LINKER_HAS_UNDEFINED_VERSION)
            target_link_options(${target} PRIVATE "LINKER:--undefined-version")
        endif()
        set_target_properties(${target} PROPERTIES LINK_DEPENDS "${version_script}")
    endif()
endfunction()
