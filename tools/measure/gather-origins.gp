# Where each row's data came from in the first trial. plots.sh runs this.
trace = system('printf %s "$TRACE"')
set terminal svg size 760,480 font 'sans-serif,13' background 'white' noenhanced
set title "in-place-gather, logits, lengths 3,3,3,3: what each row held\n".system('printf %s "$MACHINE"')
set xlabel 'row after the gather'
set ylabel 'packed row'
set xrange [-0.8:31.8]
set yrange [-0.8:12.8]
set xtics 0,4 nomirror out
set ytics 0,1,11 nomirror out
set key below center horizontal samplen 1 width 1 height 1
do for [request = 0:3] {
    set label sprintf('request %d', request + 1) at 8 * request + 3.5, 12.2 center
    if (request > 0) { set arrow from 8 * request - 0.5, graph 0 to 8 * request - 0.5, graph 1 nohead lc '#bbbbbb' }
}
first(condition) = column(1) == 1 && condition ? column(3) : NaN
plot trace using (first($5 == 1)):6:(0):($7 - $6) with vectors nohead dt 3 lc '#666666' notitle, \
     trace using (first(1)):6 with points pt 6 ps 1 lc '#444444' title 'should hold', \
     trace using (first($5 == 0)):7 with points pt 7 ps 0.45 lc '#444444' title 'right row holds', \
     trace using (first($5 == 1 && $4 == 1)):7 with points pt 5 ps 0.9 lc '#b84a00' title 'wrong valid row holds', \
     trace using (first($5 == 1 && $4 == 0)):7 with points pt 2 ps 0.9 lc '#0072b2' title 'wrong padding row holds'
