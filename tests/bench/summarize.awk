# Turns samples (work, unit, side, value) into a Markdown table. The means of the teardown rows also go to the
# file `chart`, for gnuplot.
BEGIN { FS = "\t" }
!($1 in unit) { order[++works] = $1; unit[$1] = $2 }
{
    add($1 SUBSEP $3, $4 + 0)
    # A slow run is one in which stock Slurm has slept for a second.
    if ($3 == "stock" && $2 == "ms" && $4 < 900) add($1 SUBSEP "lucky", $4 + 0)
}

function add(key, sample,    at) {
    for (at = ++count[key]; at > 1 && value[key, at - 1] > sample; at--) value[key, at] = value[key, at - 1]
    value[key, at] = sample
    sum[key] += sample
}
function mean(key) { return count[key] ? sum[key] / count[key] : 0 }
# By nearest rank, so with fewer than 100 samples the 99th percentile is the worst one.
function percentile(key, share,    rank) {
    rank = int(count[key] * share)
    return value[key, rank < count[key] * share ? rank + 1 : rank]
}
function number(x) { return sprintf(x < 100 && x != int(x) ? "%.1f" : "%.0f", x) }
function cell(key) { return count[key] ? number(mean(key)) " (" number(percentile(key, 0.99)) ")" : "-" }
function ratio(above, below,    times) {
    if (!mean(above) || !mean(below)) return "-"
    times = mean(above) / mean(below)
    return sprintf(times < 10 ? "%.2f" : "%.0f", times)
}
function slow_runs(work,    runs, lucky) {
    runs = count[work, "stock"]
    lucky = count[work, "lucky"]
    if (unit[work] != "ms" || lucky == runs || mean(work SUBSEP "ours") >= 900) return "-"
    return sprintf("%.0f%%", 100 - 100 * lucky / runs) (lucky ? ", others " number(mean(work SUBSEP "lucky")) : "")
}

END {
    print "| Work | Unit | Stock | Its slow runs | Ours | Stock / ours | Floor | Ours / floor | Runs |"
    print "|---|---|--:|--:|--:|--:|--:|--:|--:|"
    for (i = 1; i <= works; i++) {
        work = order[i]
        stock = work SUBSEP "stock"; ours = work SUBSEP "ours"; floor = work SUBSEP "floor"
        printf "| %s | %s | %s | %s | %s | %s | %s | %s | %d |\n", work, unit[work], cell(stock), slow_runs(work), cell(ours),
            ratio(stock, ours), cell(floor), ratio(ours, floor), count[ours]
        if (count[floor]) printf "%s\t%s\t%s\t%s\n", work, mean(stock), mean(ours), mean(floor) >chart
    }
}
