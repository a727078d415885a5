package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
)

// Format is a kind of file that starts with a magic line and ends with a CRC-32
// of all before it. Its errors are worded for users.
type Format struct {
	Magic   string
	Version uint32 // the one that is written, and the latest that is read
	Name    string // such as "model file"
	Remedy  string // for a damaged file
	Foreign string // the message for data that is not of this format
}

const versionSize = 4

// Encode gives a file that holds the version and the body.
func (f Format) Encode(body []byte) []byte {
	return f.Seal(binary.LittleEndian.AppendUint32(nil, f.Version), body)
}

// Decode gives the body of a file that Encode made.
func (f Format) Decode(file []byte) ([]byte, error) {
	return f.open(file, versionSize, binary.LittleEndian.Uint32)
}

// VersionOf gives the version of a file that Decode accepts.
func (f Format) VersionOf(file []byte) uint32 { return binary.LittleEndian.Uint32(file[len(f.Magic):]) }

// Seal gives a file whose content, the parts end to end, states its own version.
func (f Format) Seal(parts ...[]byte) []byte {
	file := slices.Concat(append([][]byte{[]byte(f.Magic)}, parts...)...)
	return binary.LittleEndian.AppendUint32(file, crc32.ChecksumIEEE(file))
}

// Unseal gives the content of a file that Seal made. The function finds the version
// in it, and is called before the checksum is, since a newer format may have another.
func (f Format) Unseal(file []byte, version func(content []byte) uint32) ([]byte, error) {
	return f.open(file, 0, version)
}

// open checks a file, and gives its content less a header of the given size.
func (f Format) open(file []byte, header int, version func([]byte) uint32) ([]byte, error) {
	if !f.Matches(file) {
		return nil, errors.New(f.Foreign)
	}
	start, end := len(f.Magic)+header, len(file)-crc32.Size
	if end < start {
		return nil, f.Damaged(errors.New("it is cut short"))
	}

	if v := version(file[len(f.Magic):]); v > f.Version {
		return nil, fmt.Errorf("the %s has format %d, and this surtune reads up to %d; upgrade surtune", f.Name, v, f.Version)
	}
	if crc32.ChecksumIEEE(file[:end]) != binary.LittleEndian.Uint32(file[end:]) {
		return nil, f.Damaged(errors.New("its checksum does not match"))
	}
	return file[start:end], nil
}

// Matches reports whether data starts as a file of this format does, damaged or not.
func (f Format) Matches(data []byte) bool { return bytes.HasPrefix(data, []byte(f.Magic)) }

// Damaged gives the error for a file whose content has a fault.
func (f Format) Damaged(fault error) error {
	return fmt.Errorf("the %s is damaged (%w); %s", f.Name, fault, f.Remedy)
}
