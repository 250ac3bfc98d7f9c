package store

import (
	"encoding/binary"
	"errors"
	"math"
	"strconv"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/fairisle/fairisle/proto/writable"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// The kinds of record about delegation tokens, all of them Hadoop's.
const (
	// KindDelegationKey is named by the key's id.
	KindDelegationKey Kind = "delegation-key"
	// KindDelegationToken is named by the token's sequence number.
	KindDelegationToken Kind = "delegation-token"
	// KindDelegationSequence has no name, and holds the last number issued.
	KindDelegationSequence Kind = "delegation-sequence"
)

// Delegation is all that is stored about delegation tokens.
type Delegation struct {
	Keys     []DelegationKey
	Tokens   []DelegationToken
	Sequence int32
}

// DelegationKey signs delegation tokens.
type DelegationKey struct {
	ID int32
	// Expires is no earlier than the end of any token that it has signed.
	Expires time.Time
	Secret  []byte
}

// DelegationToken is a token that has not been cancelled. Its password is not
// stored, since it follows from its identifier and its key.
type DelegationToken struct {
	ID      *yarnpb.YARNDelegationTokenIdentifier
	Expires time.Time
}

// Record encodes the key.
func (k *DelegationKey) Record() Record {
	value := writable.AppendVInt(writable.AppendVInt(nil, int64(k.ID)), k.Expires.UnixMilli())
	return Record{Key: Key{KindDelegationKey, strconv.Itoa(int(k.ID))}, Value: writable.AppendStrings(value, k.Secret)}
}

// Record encodes the token.
func (t *DelegationToken) Record() Record {
	// With no required field, it cannot fail to encode.
	value, _ := proto.Marshal(&yarnpb.RMDelegationTokenIdentifierData{TokenIdentifier: t.ID, RenewDate: new(model.Millis(t.Expires))})
	return Record{Key: Key{KindDelegationToken, strconv.Itoa(int(t.ID.GetSequenceNumber()))}, Value: value}
}

// SequenceRecord encodes the number of the last token issued.
func SequenceRecord(last int32) Record {
	return Record{Key: Key{Kind: KindDelegationSequence}, Value: binary.BigEndian.AppendUint32(nil, uint32(last))}
}

func (d *Delegation) addKey(record Record) error {
	r := writable.NewReader(record.Value)
	id := r.Number()
	key := DelegationKey{ID: int32(id), Expires: time.UnixMilli(r.Number()), Secret: r.Bytes()}
	if r.Err() != nil || id > math.MaxInt32 || len(key.Secret) == 0 || key.Record().Key != record.Key {
		return errors.New("it does not hold that key")
	}
	d.Keys = append(d.Keys, key)
	return nil
}

func (d *Delegation) addToken(record Record) error {
	var data yarnpb.RMDelegationTokenIdentifierData
	if err := proto.Unmarshal(record.Value, &data); err != nil {
		return err
	}
	token := DelegationToken{ID: data.GetTokenIdentifier(), Expires: time.UnixMilli(data.GetRenewDate())}
	if token.ID == nil || token.Record().Key != record.Key {
		return errors.New("it does not hold that token")
	}
	d.Tokens = append(d.Tokens, token)
	return nil
}

func (d *Delegation) addSequence(record Record) error {
	switch len(record.Value) {
	case 0: // Hadoop makes the node before it has issued a token.
	case 4:
		d.Sequence = int32(binary.BigEndian.Uint32(record.Value))
	default:
		return errors.New("it does not hold a number")
	}
	return nil
}
