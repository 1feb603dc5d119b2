# Draws summarize.awk's means, read from the file `data`, as SVG on standard output.
set terminal svg size 820,380 font "sans-serif,13" background "white"
set title title_text
set datafile separator "\t"
set xlabel "milliseconds from the task's exit to srun's return (mean, logarithmic)"
set logscale x
set format x "%g"
set offsets graph 0.02, graph 0.05, 0.5, 0.5
set yrange [*:*] reverse
set grid xtics ytics linecolor "#dddddd" linetype 1
set border 1
set tics nomirror
set bmargin 6
set key at screen 0.6, screen 0.02 center bottom horizontal maxrows 1 samplen 1
plot data using 4:0 with points pointtype 6 pointsize 1.1 linecolor "#555555" title "floor", \
     data using 3:0:yticlabels(1) with points pointtype 7 pointsize 0.9 linecolor "#0072b2" title "cleanstep", \
     data using 2:0 with points pointtype 5 pointsize 0.9 linecolor "#d55e00" title "stock"
