matdyno_test(basics LINK matdyno_cli matdyno_measure)
