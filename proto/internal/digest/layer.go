package digest

import (
	"bytes"
	"crypto/cipher"
	"crypto/des"
	"crypto/hmac"
	"crypto/md5"
	"crypto/rc4"
	"encoding/binary"
	"errors"
	"hash"
	"slices"

	"github.com/fairisle/fairisle/proto/internal/sasl"
)

// ciphers are the mechanism's two with keys of more than 56 bits, in Java's order.
var ciphers = []string{"3des", "rc4"}

// The directions, as the keys' derivation names them.
const (
	toServer = "client-to-server"
	toClient = "server-to-client"
)

// A token is the message, any padding and a signature, which privacy encrypts,
// and then a trailer of the number 1 and a sequence number.
const (
	signatureSize = 10
	trailerSize   = 6
)

var errForged = errors.New("a message fails its integrity check")

// stream is one direction of a connection.
type stream struct {
	signer hash.Hash
	number uint32
	// crypt is nil for integrity alone. Its state runs on from token to token.
	crypt func(dst, src []byte)
	// block is zero unless the cipher needs padding.
	block int
}

func (e *exchange) layer(sending, receiving string, peerLimit int) *sasl.Layer {
	if e.level == sasl.Authentication {
		return nil
	}
	return &sasl.Layer{
		Wrap:      e.stream(sending, cipher.NewCBCEncrypter).wrap,
		Unwrap:    e.stream(receiving, cipher.NewCBCDecrypter).unwrap,
		PeerLimit: peerLimit,
	}
}

func (e *exchange) stream(direction string, chain func(cipher.Block, []byte) cipher.BlockMode) *stream {
	session := string(e.session())
	s := &stream{signer: hmac.New(md5.New, md5Sum(session+"Digest session key to "+direction+" signing key magic constant"))}
	key := md5Sum(session + "Digest H(A1) to " + direction + " sealing key magic constant")
	// Making a cipher fails only for a key of the wrong size.
	switch {
	case e.level != sasl.Privacy:
	case e.cipher == "rc4":
		c, _ := rc4.NewCipher(key)
		s.crypt = c.XORKeyStream
	default:
		first, second := desKey(key[:7]), desKey(key[7:14])
		c, _ := des.NewTripleDESCipher(slices.Concat(first, second, first))
		s.crypt, s.block = chain(c, key[8:]).CryptBlocks, des.BlockSize
	}
	return s
}

// desKey spreads 56 bits over eight bytes. DES ignores the last bit of each.
func desKey(seven []byte) []byte {
	bits, key := binary.BigEndian.Uint64(slices.Concat(seven, []byte{0})), make([]byte, 8)
	for i := range key {
		key[i] = byte(bits << (7 * i) >> 56)
	}
	return key
}

// sign returns the next message's signature and trailer.
func (s *stream) sign(message []byte) (signature, trailer []byte) {
	trailer = binary.BigEndian.AppendUint32([]byte{0, 1}, s.number)
	s.number++
	s.signer.Reset()
	s.signer.Write(trailer[2:])
	s.signer.Write(message)
	return s.signer.Sum(nil)[:signatureSize], trailer
}

func (s *stream) wrap(message []byte) ([]byte, error) {
	signature, trailer := s.sign(message)
	padding := 0
	if s.block > 0 {
		padding = s.block - (len(message)+signatureSize)%s.block
	}
	token := slices.Concat(message, bytes.Repeat([]byte{byte(padding)}, padding), signature, trailer)
	if body := token[:len(token)-trailerSize]; s.crypt != nil {
		s.crypt(body, body)
	}
	return token, nil
}

// unwrap decrypts in place. Bad padding and a bad signature look alike.
func (s *stream) unwrap(token []byte) ([]byte, error) {
	size := len(token) - trailerSize
	if size < signatureSize || s.block > 0 && size%s.block != 0 {
		return nil, errForged
	}
	if s.crypt != nil {
		s.crypt(token[:size], token[:size])
	}
	message, padded := token[:size-signatureSize], true
	if s.block > 0 {
		padding := int(message[len(message)-1])
		message, padded = bytes.CutSuffix(message, bytes.Repeat([]byte{byte(padding)}, max(padding, 1)))
		padded = padded && padding > 0
	}
	signature, trailer := s.sign(message)
	if !hmac.Equal(token[size-signatureSize:size], signature) || !padded || !bytes.Equal(token[size:], trailer) {
		return nil, errForged
	}
	return message, nil
}
