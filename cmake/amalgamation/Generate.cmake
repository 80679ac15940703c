# Writes the core as posenc.c and posenc.h, and the config library as posenc-config.c and
# posenc-config.h: cmake -DOUTPUT=<folder> -P Generate.cmake
#
# Each header comes once, after those that it includes, and then each source. So a library's static
# names must be unique. The kernels come last, once for each instruction set, under its prefix.
cmake_minimum_required(VERSION 3.21)
cmake_path(SET root NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../..")

set(own_include "#include [\"<]((posenc/[a-z0-9_]+\\.h)>|([a-z0-9_/]+\\.h)\")\n")
set(system_include "#include <[a-z0-9_]+\\.h>\n")
set(per_isa "^src/kernels/(simd|bodies)/")

# append_file(<part> <file>) appends a file's text to a global property, once. The public headers
# that it includes go to the part `public`, and other shared ones to `headers`, or for the config
# library to `config_headers`.
function(append_file part file)
    get_property(seen GLOBAL PROPERTY ${part}_seen)
    if(file IN_LIST seen)
        return()
    endif()
    set_property(GLOBAL APPEND PROPERTY ${part}_seen ${file})
    file(READ "${root}${file}" text)
    if(file MATCHES "${per_isa}")
        string(REGEX REPLACE "#ifndef [A-Z0-9_]+_H\n#define [A-Z0-9_]+_H\n(.*)#endif\n$" "\\1"
               text "${text}")
    endif()
    string(REGEX MATCHALL "${own_include}" lines "${text}")
    foreach(line IN LISTS lines)
        string(REGEX REPLACE "#include .(.*).\n" "\\1" name "${line}")
        cmake_path(REPLACE_FILENAME file "${name}" OUTPUT_VARIABLE beside)
        foreach(candidate IN ITEMS include/${name} src/config/${name} src/${name} ${beside})
            if(EXISTS "${root}${candidate}")
                set(header ${candidate})
            endif()
        endforeach()
        if(header MATCHES "^include/")
            append_file(public ${header})
        elseif(header MATCHES "^src/config/")
            append_file(config_headers ${header})
        elseif(NOT header MATCHES "${per_isa}")
            append_file(headers ${header})
        else()
            # These are no ordinary headers: each needs what its includer has defined so far.
            string(FIND "${text}" "${line}" at)
            string(SUBSTRING "${text}" 0 ${at} before)
            string(SUBSTRING "${text}" ${at} -1 text)
            set_property(GLOBAL APPEND_STRING PROPERTY ${part} "${before}")
            append_file(${part} ${header})
        endif()
        string(REPLACE "${line}" "" text "${text}")
    endforeach()
    if(part MATCHES "(public|headers|sources)$")
        string(PREPEND text "\n/* ---- ${file} ---- */\n")
    endif()
    set_property(GLOBAL APPEND_STRING PROPERTY ${part} "${text}")
endfunction()

# The functions, constants, types and enumerators that formatted C defines at file scope.
function(list_static_names text result)
    set(name "[A-Za-z_][A-Za-z0-9_]*")
    string(REGEX REPLACE "/\\*([^*]|\\*+[^*/])*\\*+/| PENC_ANYWHERE| PENC_VECTOR\\([^)]*\\)" "" text "${text}")
    # Neither a semicolon nor a bracket can be part of a list's entry.
    string(REGEX REPLACE "[;[]" "(" text "${text}")
    string(REGEX MATCHALL "\n((static|PENC_INLINE|SOFT_CONVERSION|typedef) [^({=]*[ *\n]|} |typedef enum {[^}]*} )${name} ?[(=]"
           names "${text}")
    list(TRANSFORM names REPLACE "^.*[ *\n](${name}) ?[(=]$" "\\1")
    string(REGEX MATCHALL "\n(typedef )?enum {[^}]*}" enums "${text}")
    string(REGEX MATCHALL "[{,][ \n]*${name}" enumerators "${enums}")
    list(TRANSFORM enumerators REPLACE "^[{,][ \n]*" "")
    list(APPEND names ${enumerators})
    list(REMOVE_DUPLICATES names)
    set(${result} ${names} PARENT_SCOPE)
endfunction()

# add_kernels(<isa> <condition> [<the features that it needs beyond the baseline CPU's>])
function(add_kernels isa condition)
    append_file(${isa} src/kernels/${isa}.c)
    get_property(text GLOBAL PROPERTY ${isa})
    # The system's headers must see neither the prefixes nor the features.
    string(REGEX MATCHALL "${system_include}" before "${text}")
    list(REMOVE_DUPLICATES before)
    list(JOIN before "" before)
    string(REGEX REPLACE "${system_include}" "" text "${text}")
    list_static_names("${text}" names)
    foreach(name IN LISTS names)
        string(APPEND before "#define ${name} penc_${isa}_${name}\n")
        string(APPEND text "#undef ${name}\n")
    endforeach()
    # The next instruction set may give its macros other meanings.
    string(REGEX MATCHALL "\n#define [A-Za-z0-9_]+" macros "${text}")
    list(TRANSFORM macros REPLACE "\n#define (.*)" "#undef \\1\n")
    string(APPEND text ${macros})
    if(ARGN)
        string(APPEND before "PENC_BEGIN_TARGET(\"${ARGN}\")\n")
        string(APPEND text "PENC_END_TARGET\n")
    endif()
    set_property(GLOBAL APPEND_STRING PROPERTY kernels
                 "\n/* ---- src/kernels/${isa}.c ---- */\n#if ${condition}\n${before}${text}#endif\n")
endfunction()

append_file(public include/posenc/posenc.h)
file(GLOB_RECURSE files RELATIVE "${root}" "${root}src/*.c")
list(FILTER files EXCLUDE REGEX "^src/(config|cuda|kernels)/")
foreach(file IN LISTS files ITEMS src/kernels/select.c)
    append_file(sources ${file})
endforeach()
add_kernels(portable 1)
add_kernels(avx2 "defined(PENC_X86_KERNELS)" avx2,f16c,fma)
add_kernels(avx512 "defined(PENC_X86_KERNELS)" avx512f,avx512bw,avx512dq,avx512vl)
add_kernels(neon "defined(PENC_ARM_KERNELS)")
add_kernels(simd128 "defined(PENC_WASM_KERNELS)" simd128)

foreach(part IN ITEMS public headers sources kernels)
    get_property(${part} GLOBAL PROPERTY ${part})
endforeach()

# The config library's header holds only what the core's lacks.
set_property(GLOBAL PROPERTY public "")
file(GLOB_RECURSE files RELATIVE "${root}" "${root}src/config/*.c")
foreach(file IN LISTS files)
    append_file(config_sources ${file})
endforeach()
get_property(config_public GLOBAL PROPERTY public)
get_property(config_headers GLOBAL PROPERTY config_headers)
get_property(config_sources GLOBAL PROPERTY config_sources)

# The internal declarations are hidden, but not the system's among them.
foreach(part IN ITEMS headers config_headers)
    string(REGEX REPLACE "(${system_include})+" "PENC_VISIBILITY(pop)\n\\0PENC_VISIBILITY(push(hidden))\n"
           ${part} "${${part}}")
endforeach()
file(READ "${root}LICENSE" license)
file(READ "${CMAKE_CURRENT_LIST_DIR}/prelude.in" prelude)
foreach(file IN ITEMS posenc.h posenc.c posenc-config.h posenc-config.c)
    configure_file("${CMAKE_CURRENT_LIST_DIR}/${file}.in" "${OUTPUT}/${file}" @ONLY)
endforeach()
