# Which rows were wrong in which trial. Shapes differ as well as colours. plots.sh runs this.
trace = system('printf %s "$TRACE"')
set terminal svg size 760,600 font 'sans-serif,13' background 'white' noenhanced
set title "in-place-gather, logits: wrong rows in each trial\n".system('printf %s "$MACHINE"')
set xlabel 'trial (1 to 3 are direct calls, the rest are replays; three sets of lengths take turns)'
set ylabel 'row (8 for each request)'
set xrange [0.3:33.7]
set yrange [31.8:-0.8]
set xtics 1,3 nomirror out
set ytics 0,8 nomirror out
set key below center horizontal samplen 1 width 1 height 1
do for [row = 8:24:8] { set arrow from graph 0, first row - 0.5 to graph 1, first row - 0.5 nohead lc '#bbbbbb' }
set arrow from 3.5, graph 0 to 3.5, graph 1 nohead dt 2 lc 'black'
only(valid, wrong) = column(4) == valid && column(5) == wrong ? column(3) : NaN
plot trace using 1:(only(1, 1)) with points pt 5 ps 0.8 lc '#b84a00' title 'wrong valid row', \
     trace using 1:(only(0, 1)) with points pt 2 ps 0.8 lc '#0072b2' title 'wrong padding row', \
     trace using 1:(only(1, 0)) with points pt 6 ps 0.6 lc '#444444' title 'right valid row', \
     trace using 1:(only(0, 0)) with points pt 7 ps 0.15 lc '#888888' title 'right padding row'
