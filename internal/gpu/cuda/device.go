//go:build cuda

package cuda

import (
	_ "embed"
	"fmt"
	"math"
	"runtime"
	"unsafe"

	"gorgonia.org/cu"
)

// kernels is what `make cuda` compiles from the sources beside it.
//
//go:embed kernels/all.fatbin
var kernels string

// device is an open GPU. After its first error its methods do nothing, and finish gives that error.
type device struct {
	model     string
	module    cu.Module
	functions map[string]cu.Function
	allocated []cu.DevicePtr
	err       error
}

// open binds the first GPU to the calling goroutine.
func open() (*device, error) {
	runtime.LockOSThread() // a context belongs to a thread
	gpu, err := cu.GetDevice(0)
	if err == nil {
		_, err = gpu.MakeContext(cu.SchedAuto)
	}
	if err != nil {
		return nil, fmt.Errorf("opening the GPU: %w", err)
	}

	d := &device{functions: map[string]cu.Function{}}
	d.model, _ = gpu.Name() // it is only shown
	d.module, err = cu.LoadData(kernels)
	if err != nil {
		return nil, fmt.Errorf("loading the kernels, which need Volta or later and a driver for CUDA 12: %w", err)
	}
	return d, nil
}

// do makes a call to the driver, unless one has failed.
func (d *device) do(what string, call func() error) {
	if d.err != nil {
		return
	}
	if err := call(); err != nil {
		d.err = fmt.Errorf("%s: %w", what, err)
	}
}

func (d *device) wait() { d.do("running the kernels", cu.Synchronize) }

// release waits for the kernels, and frees all but the first so many allocations.
func (d *device) release(keep int) {
	d.wait()
	for _, a := range d.allocated[keep:] {
		d.do("freeing memory", func() error { return cu.MemFree(a) })
	}
	d.allocated = d.allocated[:keep]
}

// finish ends a piece of work.
func (d *device) finish() error {
	d.release(0)
	return d.err
}

// word is an argument of a kernel: a count, a double, or an address on the GPU.
type word = int

func double(x float64) word { return word(math.Float64bits(x)) }

func sizeOf[T any](count int) int { return count * int(unsafe.Sizeof(*new(T))) }

// allocate gives the address of so many zeros.
func allocate[T any](d *device, count int) word {
	var address cu.DevicePtr
	size := int64(max(sizeOf[T](count), 1))
	d.do("allocating memory", func() (err error) {
		address, err = cu.MemAlloc(size)
		return err
	})
	d.allocated = append(d.allocated, address)
	d.do("clearing memory", func() error { return cu.MemsetD8(address, 0, size) })
	return word(address)
}

// upload gives the address of a copy of the values.
func upload[S ~[]T, T any](d *device, values S) word {
	address := allocate[T](d, len(values))
	if len(values) > 0 {
		d.do("copying to the GPU", func() error {
			return cu.MemcpyHtoD(cu.DevicePtr(address), unsafe.Pointer(&values[0]), int64(sizeOf[T](len(values))))
		})
	}
	return address
}

// download waits for the kernels, and fills values from an address.
func download[S ~[]T, T any](d *device, values S, address word) {
	if len(values) > 0 {
		d.do("copying from the GPU", func() error {
			return cu.MemcpyDtoH(unsafe.Pointer(&values[0]), cu.DevicePtr(address), int64(sizeOf[T](len(values))))
		})
	}
}

// launch starts a kernel with a thread for each of so many rows, in each of so many columns.
func (d *device) launch(name string, rows, columns int, arguments ...word) {
	const blockThreads = 128
	if rows == 0 || columns == 0 {
		return
	}
	d.do(name, func() (err error) {
		function, known := d.functions[name]
		if !known {
			function, err = d.module.Function(name)
			if err != nil {
				return err
			}
			d.functions[name] = function
		}

		pointers := make([]unsafe.Pointer, len(arguments))
		for i := range arguments {
			pointers[i] = unsafe.Pointer(&arguments[i])
		}
		return function.Launch(divideUp(rows, blockThreads), columns, 1, blockThreads, 1, 1, 0, cu.Stream{}, pointers)
	})
}

func divideUp(n, step int) int { return (n + step - 1) / step }
