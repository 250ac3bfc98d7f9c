package kerberos

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/jcmturner/gofork/encoding/asn1"
	"github.com/jcmturner/gokrb5/v8/asn1tools"
)

// The kinds of token that set up a context (RFC 4121, 4.1).
const (
	kindRequest = 0x0100
	kindReply   = 0x0200
)

// mechanism is the object identifier 1.2.840.113554.1.2.2, encoded.
const mechanism = "\x06\x09\x2a\x86\x48\x86\xf7\x12\x01\x02\x02"

func frameToken(kind uint16, message []byte) []byte {
	return asn1tools.AddASNAppTag(append(binary.BigEndian.AppendUint16([]byte(mechanism), kind), message...), 0)
}

func unframeToken(kind uint16, token []byte) ([]byte, error) {
	var outer asn1.RawValue
	err := guarded(func() error {
		_, err := asn1.Unmarshal(token, &outer)
		return err
	})
	body, isKerberos := bytes.CutPrefix(outer.Bytes, []byte(mechanism))
	if err != nil || outer.Class != asn1.ClassApplication || outer.Tag != 0 || !isKerberos || len(body) < 2 {
		return nil, errors.New("it is not a Kerberos token")
	}
	if got := binary.BigEndian.Uint16(body); got != kind {
		return nil, fmt.Errorf("it is a Kerberos token of kind %#04x, not %#04x", got, kind)
	}
	return body[2:], nil
}
