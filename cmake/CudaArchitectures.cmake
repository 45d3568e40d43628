# hornbeam_choose_architectures(KNOWN 75 80 ... [PRESENT 90 ...] [PACKAGE ON] [WHEEL ON])
#
# From the architectures that the toolkit knows and those of this machine's GPUs, it sets
#   architectures   a value for CMAKE_CUDA_ARCHITECTURES
#   machine_code    further architectures, whose code is to be made from the PTX of that one
function(hornbeam_choose_architectures)
    cmake_parse_arguments(arg "" "PACKAGE;WHEEL" "KNOWN;PRESENT" ${ARGN})
    set(served "")
    foreach(gpu IN LISTS arg_PRESENT)
        if(gpu IN_LIST arg_KNOWN AND gpu GREATER_EQUAL 70)
            list(APPEND served ${gpu})
        endif()
    endforeach()

    set(machine_code "")
    if(arg_PACKAGE)
        set(architectures 75-real 80-real 90) # A bare 90 includes PTX, for all later GPUs.
        foreach(gpu IN ITEMS 100 120)
            if(gpu IN_LIST arg_KNOWN)
                list(APPEND architectures ${gpu}-real)
            endif()
        endforeach()
    elseif(served AND served STREQUAL arg_PRESENT AND NOT arg_WHEEL)
        set(architectures native)
    else()
        # A second virtual architecture would compile every kernel again. So one serves all, from the T4 on.
        set(architectures 75-virtual)
        if(70 IN_LIST served OR 72 IN_LIST served)
            set(architectures 70-virtual)
        endif()
        set(machine_code ${served})
        if(NOT served)
            set(machine_code 90)
        endif()
    endif()
    set(architectures "${architectures}" PARENT_SCOPE)
    set(machine_code "${machine_code}" PARENT_SCOPE)
endfunction()
