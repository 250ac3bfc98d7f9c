package kerberos

import (
	"bytes"
	"crypto/hmac"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/fairisle/fairisle/internal/auth/principal"
)

// A wrap token begins with its kind, flags, a filler, a count of extra bytes, a
// rotation and a sequence number (RFC 4121, 4.2.6.2).
const (
	headerSize = 16

	flagAcceptor    = 1
	flagSealed      = 2
	flagAcceptorKey = 4
)

var errForged = errors.New("a message fails its integrity check")

// Context protects the messages between two principals. One goroutine may wrap
// while another unwraps. Messages must arrive in order, each once.
type Context struct {
	// Peer is who has been proved to be at the other end.
	Peer principal.Name

	flags          byte
	out, in        *cipher
	sent, received uint64
}

func (c *Context) setKey(key types.EncryptionKey) (err error) {
	ours, theirs := uint32(keyusage.GSSAPI_INITIATOR_SEAL), uint32(keyusage.GSSAPI_ACCEPTOR_SEAL)
	if c.flags&flagAcceptor != 0 {
		ours, theirs = theirs, ours
	}
	if c.out, err = newCipher(key, ours); err == nil {
		c.in, err = newCipher(key, theirs)
	}
	return err
}

// Wrap signs a message and, with seal, encrypts it.
func (c *Context) Wrap(message []byte, seal bool) ([]byte, error) {
	header := binary.BigEndian.AppendUint64([]byte{5, 4, c.flags, 0xFF, 0, 0, 0, 0}, c.sent)
	c.sent++
	if seal {
		header[2] |= flagSealed
		sealed, err := c.out.encrypt(slices.Concat(message, header))
		return append(header, sealed...), err
	}
	sum, err := c.out.checksum(slices.Concat(message, header))
	binary.BigEndian.PutUint16(header[4:], uint16(len(sum)))
	return slices.Concat(header, message, sum), err
}

// Unwrap checks a token, and returns its message and whether that was encrypted.
func (c *Context) Unwrap(token []byte) (message []byte, sealed bool, err error) {
	if len(token) <= headerSize || token[0] != 5 || token[1] != 4 || token[3] != 0xFF {
		return nil, false, errors.New("a message is not a Kerberos wrap token")
	}
	header, body := slices.Clone(token[:headerSize]), token[headerSize:]
	extra, rotation := int(binary.BigEndian.Uint16(header[4:])), int(binary.BigEndian.Uint16(header[6:]))%len(body)
	if clear(header[6:8]); rotation > 0 {
		body = slices.Concat(body[rotation:], body[:rotation])
	}
	if sealed = header[2]&flagSealed != 0; sealed {
		message, err = c.unseal(header, body, extra)
	} else {
		message, err = c.verify(header, body, extra)
	}
	if err != nil {
		return nil, false, err
	}
	// Java counts in 32 bits.
	if number := binary.BigEndian.Uint32(header[12:]); number != uint32(c.received) {
		return nil, false, fmt.Errorf("message %d came where %d was due", number, uint32(c.received))
	}
	c.received++
	return message, sealed, nil
}

func (c *Context) unseal(header, body []byte, padding int) ([]byte, error) {
	plain, err := c.in.decrypt(body)
	plain, intact := bytes.CutSuffix(plain, header)
	if err != nil || !intact || padding > len(plain) {
		return nil, errForged
	}
	return plain[:len(plain)-padding], nil
}

func (c *Context) verify(header, body []byte, sumSize int) ([]byte, error) {
	if sumSize > len(body) {
		return nil, errForged
	}
	message, sum := body[:len(body)-sumSize], body[len(body)-sumSize:]
	clear(header[4:6])
	if want, err := c.in.checksum(slices.Concat(message, header)); err != nil || !hmac.Equal(sum, want) {
		return nil, errForged
	}
	return message, nil
}
