package arrays

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/surtune/surtune/internal/format/text"
)

var h5dump = tool{name: "h5dump", format: "HDF5", debian: "hdf5-tools", conda: "hdf5"}

// The parts of h5dump's output.
var (
	hdf5Dataset = text.LazyRegexp(`(?m)^ dataset +/(.*?)(?: -> .*)?$`)
	hdf5Real    = text.LazyRegexp(`(?m)^ *DATATYPE +(H5T_STD_[IU]\d|H5T_IEEE_F(16|32|64)|16-bit \S+ floating-point)`)
	hdf5Shape   = text.LazyRegexp(`(?m)^ *DATASPACE +(?:SCALAR|SIMPLE \{ \(([^)]*)\))`)
	hdf5Data    = text.LazyRegexp(`(?m)^ *DATA \{$`)
)

// isHDF5 allows for the block that may come before the signature, as MATLAB's does.
func isHDF5(head []byte) bool {
	for at := 0; at < len(head); at = max(512, 2*at) {
		if bytes.HasPrefix(head[at:], []byte("\x89HDF\r\n\x1a\n")) {
			return true
		}
	}

	return false
}

// readHDF5 leaves NetCDF-4, which is HDF5 with conventions for missing and packed values, to that format's reader.
func readHDF5(f file, name string) (Array, error) {
	if strings.HasPrefix(strings.ToLower(filepath.Ext(f.path)), ".nc") {
		return readNetCDF(f, name)
	}

	contents, err := h5dump.run("--contents=1", f.path)
	if err != nil {
		return Array{}, err
	}
	if strings.Contains(contents, " /_NCProperties\n") || strings.Contains(contents, "/_Netcdf4Dimid\n") {
		return readNetCDF(f, name)
	}

	var names []string
	for _, match := range hdf5Dataset().FindAllStringSubmatch(contents, -1) {
		names = append(names, match[1])
	}
	name, err = choose(name, names)
	if err != nil {
		return Array{}, err
	}

	return readDataset(f, name)
}

func readDataset(f file, name string) (Array, error) {
	dump := func(options ...string) (string, error) {
		return h5dump.run(append(options, "--onlyattr=0", "--no-compact-subset", "--dataset=/"+name, f.path)...)
	}

	header, err := dump("--header")
	if err != nil {
		return Array{}, err
	}
	shape, err := datasetShape(name, header)
	if err != nil {
		return Array{}, err
	}
	count, err := size(shape...)
	if err != nil {
		return Array{}, err
	}

	printed, err := dump("--noindex", "--width=0", "--format=%.17g")
	if err != nil {
		return Array{}, err
	}
	start := hdf5Data().FindStringIndex(printed)
	if start == nil {
		return Array{}, wrongCount(0, count)
	}

	values, err := appendNumbers(nil, printed[start[1]:])
	if err == nil && len(values) != count {
		err = wrongCount(len(values), count)
	}

	return Array{Values: values, Shape: shape}, err
}

func datasetShape(name, header string) ([]int, error) {
	shape := hdf5Shape().FindStringSubmatch(header)
	if shape == nil || !hdf5Real().MatchString(header) {
		return nil, fmt.Errorf("the dataset %q does not hold integers or floats of up to 64 bits", name)
	}

	return parseCounts(shape[1])
}
