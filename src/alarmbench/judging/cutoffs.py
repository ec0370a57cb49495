"""Every cut-off behind a finding or a verdict. They are ours, not the draft's."""

LEVEL = 0.05  # the chance of calling some gap real between equal detectors

CHANCE_LOW, CHANCE_HIGH = 0.4, 0.6  # of AUC-ROC
SOUND_RANKING = 0.75
SOUND_F1 = 0.5
NEARLY_ALL = 0.9
HIGH_FLOOR = 0.8

FEW_BLOCKS = 10
BARELY_SHARED = 0.1  # of the shorter file's time
DRIFT = 3  # times the false-positive rate that a percentile promises

# Between two window sizes, in AUC-ROC or F1:
REAL_CHANGE = 0.05  # a smaller step across a cut-off changes no conclusion
LARGE_CHANGE = 0.1  # this much matters by itself
REBINNED_LEAD = 0.02  # the lead that each of two detectors must have at its size, to have changed places
RERUN_LEAD = 0.05  # the same after a run at another size
REAL_RERUN_LEAD = 0.01  # the same, if the first lead was called real
