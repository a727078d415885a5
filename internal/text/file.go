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
func ReadFile(path string) (string, error) {
	file, name := os.Stdin, "stdin"
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return "", fmt.Errorf("%s: %w", path, withoutPath(err))
		}
		defer file.Close() //nolint:errcheck // only read
		name = path
	}
	content, err := readText(file)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, withoutPath(err))
	}
	return content, nil
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func readText(file io.Reader) (string, error) {
	const damaged = "the gzip data is damaged or cut short (%w); pack or copy the file again"
	in := bufio.NewReader(file)
	magic, _ := in.Peek(2) // a failure shows again in the read below
	packed := bytes.Equal(magic, []byte{0x1f, 0x8b})
	if packed {
		unpacked, err := gzip.NewReader(in)
		if err != nil {
			return "", fmt.Errorf(damaged, err)
		}
		in = bufio.NewReader(unpacked)
	}
	head, err := in.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) && !packed {
		return "", err
	}
	if err := refuseBinary(Decode(head)); err != nil {
		return "", err
	}
	data, err := io.ReadAll(io.LimitReader(in, MaxFileSize+1))
	switch {
	case err != nil && packed:
		return "", fmt.Errorf(damaged, err)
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
