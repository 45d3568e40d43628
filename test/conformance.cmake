# The conformance suite: one program, run on each executor. The folders named after core's layers add the sources.
hornbeam_test_suite(hornbeam_conformance)
target_link_libraries(hornbeam_conformance PRIVATE hornbeam_test_main)

# Tests ask for more threads than there are cores, so waiting threads must not spin.
function(add_conformance_test executor part filter)
    set(name conformance.${executor}.${part})
    hornbeam_add_test(${name} ${executor}
        hornbeam_conformance --executor=${executor} --gtest_filter=${filter} --gtest_brief=1)
    set(environment OMP_WAIT_POLICY=passive ${ARGN})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}")
endfunction()

# Between them, the five parts hold every test once.
set(matrices "*Csr.*:*Packed.*")
set(factors "Ams*:Analysis.*:Direct*:Factors.*:FillReducing.*:Frontal.*:Inverses.*:Pivoting.*")
foreach(executor IN ITEMS reference omp cuda opencl)
    add_conformance_test(${executor} matrices "${matrices}-Long*")
    add_conformance_test(${executor} multigrid "Amg*-${matrices}")
    add_conformance_test(${executor} factors "${factors}")
    add_conformance_test(${executor} solvers "-${matrices}:${factors}:Amg*:Long*")
    add_conformance_test(${executor} long "Long*")
endforeach()
foreach(isa IN ITEMS portable avx2)
    add_conformance_test(omp ${isa} "${matrices}:Frontal.*-Long*" HORNBEAM_CPU_ISA=${isa})
endforeach()
