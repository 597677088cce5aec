matdyno_test(instr LINK matdyno_suites)
