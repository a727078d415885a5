package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/surtune/surtune/internal/store/record"
)

// Format is the version of the lines that this release writes.
const Format = 1

// ErrNewer marks a line that a later release wrote.
var ErrNewer = errors.New("written by a newer surtune; upgrade to read it")

// line is a run with the format in front. A checksum of all that precedes it
// closes the object.
type line struct {
	Format int `json:"format"`
	record.Run
}

const checksumKey = `,"crc32":"`

// Encode gives a run's line, without the line end.
func Encode(run record.Run) ([]byte, error) {
	data, err := json.Marshal(line{Format: Format, Run: run})
	if err != nil {
		return nil, fmt.Errorf("run %s: %w", run.ID, err)
	}
	body := data[:len(data)-1]
	return appendChecksum(body, body), nil
}

func appendChecksum(dst, body []byte) []byte {
	return fmt.Appendf(dst, `%s%08x"}`, checksumKey, crc32.ChecksumIEEE(body))
}

func intact(data []byte) bool {
	at := bytes.LastIndex(data, []byte(checksumKey))
	return at >= 0 && bytes.Equal(data[at:], appendChecksum(nil, data[:at]))
}

// Decode reads what Encode gives, and notices damage.
func Decode(data []byte) (record.Run, error) {
	var l line
	if err := decode(data, &l, &l); err != nil {
		return record.Run{}, err
	}
	return l.Run, nil
}

// lenient accepts all that encoding/json writes. Its successor reads a line in half the time.
var lenient = jsonv2.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// decode fills a line, or a struct that embeds it.
func decode[T line | outlineLine](data []byte, into *T, l *line) error {
	if !intact(data) {
		return errors.New("the line is cut short or altered (its checksum does not match)")
	}

	err := jsonv2.Unmarshal(data, into, lenient)
	switch {
	case l.Format > Format:
		return fmt.Errorf("format %d, %w", l.Format, ErrNewer)
	case err == nil && l.ID == "":
		return errors.New("the run has no id")
	}
	return err
}
