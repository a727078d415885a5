#!/bin/sh
# The head of bin/gpu-check: `make gpu-check` appends the programs as a tar file.
# It needs only an NVIDIA driver, works in a temporary folder, and changes no setting.
# Its one argument is the number of tuning trials.
set -eu
trials=${1:-120}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' HUP INT TERM
tail -n +"$(($(grep -anm1 '^exit 0$' "$0" | cut -d: -f1) + 1))" "$0" | tar -xzf - -C "$work"
cd "$work"
unset SURTUNE_SERVER SURTUNE_DIR SURTUNE_OFF SURTUNE_GPU

fail() {
	echo "FAILED: $1" >&2
	exit 1
}

echo "== The GPUs, by NVML"
./surtune-gpu list || fail "surtune-gpu finds no driver"

echo "== The kernel, against the CPU"
for shape in "-bx 16 -by 16 -rows 1" "-bx 8 -by 1 -rows 8" "-bx 256 -by 4 -rows 8" "-bx 32 -by 32 -rows 2"; do
	./stencil-gpu -n 333 $shape || fail "the kernel with $shape"
done

echo "== A measured run"
./surtune run stencil.yaml n=4096 device=gpu --json >run.json || fail "a run on the GPU"
cat run.json
grep -q '"devices"' run.json || fail "the run was given no GPU"
grep -q '"gpu_memory"' run.json || fail "the run was not measured; is another program using the GPU?"
grep -q '"gpu_joules"' run.json || echo "This GPU, or MIG instance, has no energy counter."

echo "== Tuning across sizes"
./surtune tune stencil.yaml --trials "$trials" || fail "tuning"
for n in 32 128 512 1024 2048 4096; do
	./surtune run stencil.yaml n=$n --json >run.json 2>errors || fail "the tuned run at n=$n: $(cat errors)"
	echo "n=$n $(tr -d ' \n' <run.json | grep -o '"knobs":{[^}]*}\|"seconds":[0-9.]*' | tr '\n' ' ')"
done

echo "== Training and prediction, against the CPU"
./surtune doctor | grep -i gpu
PATH=$work:$PATH ./accelerator.test -test.v -test.run Kernels || fail "the kernels of surtune-cuda"

echo "== Their speed"
PATH=$work:$PATH ./accelerator.test -test.run '^$' -test.bench . -test.benchtime 1x -test.cpu 2 || fail "the benchmarks"
./gpu-speed.sh || fail "fit and predict"
echo "PASSED"
exit 0
