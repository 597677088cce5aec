matdyno_test(npy LINK matdyno_core)
