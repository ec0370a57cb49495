# Called with FIT.csv SCORE.csv OUT.csv. The score is the highest ratio of a feature to its baseline mean.
BEGIN { FS = ","; out = ARGV[3]; ARGC = 3 }
FNR == 1 { next }
NR == FNR { for (i = 4; i <= NF; i++) total[i] += $i; rows++; next }
{
    score = 0
    for (i = 4; i <= NF; i++) if (total[i] && $i * rows / total[i] > score) score = $i * rows / total[i]
    print score > out
}
