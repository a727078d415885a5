#!/bin/sh
# Times whole commands on the same two cores, with the GPU and without: a fit of
# 20,000 runs, and the prediction of a million rows from one CSV file into another.
# It runs in a folder that holds surtune and surtune-cuda, and fails if their results differ.
set -eu
cores=$(awk '/^Cpus_allowed_list/ { split($2, n, /[-,]/); print n[1] "," ($2 ~ /^[0-9]+-/ ? n[1] + 1 : n[2] == "" ? n[1] : n[2]) }' /proc/self/status)

# table ROWS SEED gives runs of a function of six inputs, with waves and creases.
table() {
	awk -v rows="$1" -v seed="$2" 'function abs(x) { return x < 0 ? -x : x } BEGIN {
		srand(seed); print "x1,x2,x3,x4,x5,x6,y"
		for (i = 0; i < rows; i++) {
			a = rand(); b = rand(); c = rand(); d = rand(); e = rand(); f = rand()
			printf "%.6f,%.6f,%.6f,%.6f,%.6f,%.6f,%.6f\n", a, b, c, d, e, f, sin(6 * a * b) + 2 * abs(c - d) + abs(e + f - a - d)
		}
	}'
}

# seconds OUTPUT COMMAND... gives the command's wall time. A notice of a fault is a failure.
seconds() {
	output=$1
	shift
	began=$(date +%s.%N)
	taskset -c "$cores" "$@" >"$output" 2>notices || { cat notices >&2; return 1; }
	if grep 'GPU failed' notices >&2; then return 1; fi
	awk -v began="$began" -v ended="$(date +%s.%N)" 'BEGIN { printf "%.2f", ended - began }'
}

report() { awk -v what="$1" -v gpu="$2" -v cpu="$3" 'BEGIN { printf "%s: %s s with the GPU, %s s without, %.1fx\n", what, gpu, cpu, cpu / gpu }'; }

table 20000 1 >runs.csv
gpu=$(seconds gpu.txt ./surtune fit runs.csv --inputs 'x*' --outputs y -o gpu.model)
cpu=$(seconds cpu.txt env CUDA_VISIBLE_DEVICES= ./surtune fit runs.csv --inputs 'x*' --outputs y -o cpu.model)
cat gpu.txt cpu.txt
report "fit, 20,000 runs" "$gpu" "$cpu"
if cmp -s gpu.model cpu.model; then echo "The fit did not use the GPU."; fi

table 1000000 2 >rows.csv
gpu=$(seconds gpu.csv ./surtune predict gpu.model rows.csv)
cpu=$(seconds cpu.csv env CUDA_VISIBLE_DEVICES= ./surtune predict gpu.model rows.csv)
report "predict, a million rows" "$gpu" "$cpu"
paste -d, gpu.csv cpu.csv | awk -F, 'NR > 1 {
	for (j = 1; j <= 3; j++) { d = ($j - $(j + 3)) / ($6 - $5); d = d < 0 ? -d : d; if (!(d <= worst)) worst = d }
} END {
	printf "The largest difference is %.2g of the width of its interval.\n", worst
	exit !(NR == 1000001 && worst < 0.01)
}'
