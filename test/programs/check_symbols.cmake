# cmake -DNM=nm -DSHARED=files -DOBJECTS=files -P check_symbols.cmake
cmake_minimum_required(VERSION 3.25)

function(defined_symbols result file)
    execute_process(COMMAND "${NM}" --defined-only --portability ${ARGN} "${file}"
        OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX REPLACE " [^\n]*\n" ";" names "${listing}")
    list(REMOVE_ITEM names "")
    set(${result} "${names}" PARENT_SCOPE)
endfunction()

function(refuse file what names)
    if(names)
        list(JOIN names "\n " lines)
        message(SEND_ERROR "${file} ${what}:\n ${lines}")
    endif()
endfunction()

# A mangled name begins with codes for its kind, and then has its outermost namespace, or St and the like for std.
set(ours "^((__|_QM)?hornbeam|PyInit_|_Z(T[hv][n0-9_]+|T[A-Z]|GV)?Z*N[KRO]*8hornbeam)")
foreach(file IN LISTS SHARED)
    defined_symbols(names "${file}" --dynamic)
    if(NOT names)
        message(SEND_ERROR "${file} exports nothing")
    endif()
    list(FILTER names EXCLUDE REGEX "${ours}")
    refuse("${file}" "exports symbols that are not Hornbeam's" "${names}")
endforeach()

# These make up the static libraries too, where nothing can be hidden from the program.
list(FILTER OBJECTS EXCLUDE REGEX "\\.[gp]ch$")
foreach(file IN LISTS OBJECTS)
    defined_symbols(names "${file}" --extern-only)
    list(FILTER names INCLUDE REGEX "[^0-9]5Eigen")
    refuse("${file}" "has symbols that would merge with a program's own Eigen" "${names}")
endforeach()
