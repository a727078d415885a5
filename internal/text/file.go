package text

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
)

// MaxFileSize is the most bytes that ReadFile accepts, once unpacked.
const MaxFileSize = 512 << 20

// ReadFile returns the decoded text of a file, which may be gzipped, or of
// stdin if path is "-". Its errors start with the file's name.
func ReadFile(path string) (content string, err error) {
	err = withFile(path, func(file io.Reader) error {
		content, err = readText(file)
		return err
	})
	return content, err
}

// withFile opens a file, or stdin if path is "-", and puts its name before any error.
func withFile(path string, read func(io.Reader) error) (err error) {
	file, name := os.Stdin, "stdin"
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return fmt.Errorf("%s: %w", path, withoutPath(err))
		}
		defer file.Close() //nolint:errcheck // only read
		name = path
	}
	if err := read(file); err != nil {
		return fmt.Errorf("%s: %w", name, withoutPath(err))
	}
	return nil
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// unpack gives a file's bytes, out of gzip if need be, once they begin as text does.
func unpack(file io.Reader) (*bufio.Reader, error) {
	in := bufio.NewReader(file)
	if magic, _ := in.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) { // a failure shows again below
		unpacked, err := gzip.NewReader(in)
		if err != nil {
			return nil, damaged(err)
		}
		in = bufio.NewReader(gzipped{unpacked})
	}
	head, err := in.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return in, refuseBinary(Decode(head))
}

// gzipped explains the errors of unpacking.
type gzipped struct{ io.Reader }

func (g gzipped) Read(p []byte) (int, error) {
	n, err := g.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(err)
	}
	return n, err
}

func damaged(err error) error {
	return fmt.Errorf("the gzip data is damaged or cut short (%w); pack or copy the file again", err)
}

func readText(file io.Reader) (string, error) {
	in, err := unpack(file)
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(io.LimitReader(in, MaxFileSize+1))
	switch {
	case err != nil:
		return "", err
	case len(data) > MaxFileSize:
		return "", fmt.Errorf("more than %d MB of text; split the file or keep less in it", MaxFileSize>>20)
	}
	content := Decode(data)
	return content, refuseBinary(content)
}

func refuseBinary(content string) error {
	switch {
	case strings.HasPrefix(content, "PK\x03\x04"):
		return errors.New("this is a workbook or a zip archive, not text; save it as CSV, or unpack it")
	case strings.Contains(content, "\x00"):
		return errors.New("this is binary data, not text; export it as text, such as CSV")
	}
	return nil
}
