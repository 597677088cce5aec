matdyno_test(verdicts LINK matdyno_report)
