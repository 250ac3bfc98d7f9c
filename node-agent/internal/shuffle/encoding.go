package shuffle

import (
	"errors"

	"github.com/fairisle/fairisle/proto/writable"
)

// jobSecret returns the password of a token: identifier, password, kind, service.
func jobSecret(token []byte) ([]byte, error) {
	r := writable.NewReader(token)
	_, password, _, _ := r.Bytes(), r.Bytes(), r.Bytes(), r.Bytes()
	if r.Err() == nil && len(password) == 0 {
		return nil, errors.New("it has no password")
	}
	return password, r.Err()
}

// outputHeader is what comes before each map's bytes: Hadoop's ShuffleHeader.
func outputHeader(mapID string, p partition, reduce int32) []byte {
	header := writable.AppendStrings(nil, []byte(mapID))
	for _, n := range []int64{p.DiskLength, p.RawLength, int64(reduce)} {
		header = writable.AppendVInt(header, n)
	}
	return header
}
