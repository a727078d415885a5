package surrogate

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/surtune/surtune/models"
)

// A file is the magic line, a version, the state as a gob, and a checksum of
// all that.
const (
	magic   = "surtune surrogate\n"
	version = 1
)

// MarshalBinary encodes s with everything that it needs to judge calls.
func (s *Surrogate) MarshalBinary() ([]byte, error) {
	file := bytes.NewBuffer(binary.LittleEndian.AppendUint32([]byte(magic), version))
	if err := gob.NewEncoder(file).Encode(&s.state); err != nil {
		return nil, fmt.Errorf("encoding the surrogate: %w", err)
	}
	return binary.LittleEndian.AppendUint32(file.Bytes(), crc32.ChecksumIEEE(file.Bytes())), nil
}

// UnmarshalBinary decodes what MarshalBinary wrote. It refuses a damaged file
// and one of a newer version, and then leaves s as it was.
func (s *Surrogate) UnmarshalBinary(file []byte) error {
	rest, ok := bytes.CutPrefix(file, []byte(magic))
	if !ok {
		return errors.New("not a surrogate file; `surtune learn -o FILE` writes one")
	}
	if len(rest) < 8 {
		return errors.New("the surrogate file is cut short; learn again")
	}
	if v := binary.LittleEndian.Uint32(rest); v > version {
		return fmt.Errorf("the surrogate file has version %d, and this surtune reads up to %d; upgrade surtune", v, version)
	}
	end := len(file) - 4
	if crc32.ChecksumIEEE(file[:end]) != binary.LittleEndian.Uint32(file[end:]) {
		return errors.New("the surrogate file is damaged (its checksum is wrong); learn again")
	}
	var loaded Surrogate
	if err := gob.NewDecoder(bytes.NewReader(rest[4 : len(rest)-4])).Decode(&loaded.state); err != nil {
		return fmt.Errorf("the surrogate file is damaged: %w", err)
	}
	if loaded.state.Model != nil {
		loaded.model = new(models.Model)
		if err := loaded.model.UnmarshalBinary(loaded.state.Model); err != nil {
			return fmt.Errorf("the surrogate's model: %w", err)
		}
	}
	if st := loaded.state.Student; st != nil {
		st.region = loaded.state.Region
		if err := st.adopt(st.Layers); err != nil {
			return fmt.Errorf("the surrogate's distilled network: %w", err)
		}
	}
	*s = loaded
	return nil
}
