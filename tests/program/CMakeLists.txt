matdyno_test(program LINK matdyno_supervise)
