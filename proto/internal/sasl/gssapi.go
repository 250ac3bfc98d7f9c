package sasl

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/fairisle/fairisle/internal/auth/kerberos"
)

// Exchange sends a token to the peer and returns its answer.
type Exchange func(token []byte) ([]byte, error)

// Accept is the server's side of GSSAPI, from the client's first token. It
// returns the client's principal, and a layer unless none was chosen.
func Accept(acceptor *kerberos.Acceptor, offered []Protection, token []byte, challenge Exchange) (client string, _ *Layer, err error) {
	context, reply, err := acceptor.Accept(token)
	if err != nil {
		return "", nil, err
	}
	// Only a reply brings a fresh key, without which a recording could be played to a restarted server.
	if reply == nil {
		return "", nil, errors.New("the client does not ask for mutual authentication")
	}
	if _, err = challenge(reply); err != nil {
		return "", nil, err
	}
	if token, err = wrapLayers(context, offered...); err == nil {
		token, err = challenge(token)
	}
	if err != nil {
		return "", nil, err
	}
	choice, err := unwrapLayers(context, token)
	if err != nil {
		return "", nil, err
	}
	if client = context.Peer.String(); choice.actAs != "" && choice.actAs != client {
		return "", nil, fmt.Errorf("%q asks to be taken for %.200q", client, choice.actAs)
	}
	if len(choice.levels) != 1 {
		return "", nil, fmt.Errorf("the client chose %d levels of protection", len(choice.levels))
	}
	level, err := Choose(choice.levels, offered)
	return client, gssLayer(context, level, choice.limit), err
}

// Initiate is the client's side. It returns the last token to send, which the
// server answers with success.
func Initiate(attempt *kerberos.Attempt, wanted []Protection, respond Exchange) (last []byte, _ *Layer, err error) {
	token, err := respond(attempt.Token)
	if err != nil {
		return nil, nil, err
	}
	context, err := attempt.Finish(token)
	if err != nil {
		return nil, nil, err
	}
	if token, err = respond([]byte{}); err != nil {
		return nil, nil, err
	}
	offer, err := unwrapLayers(context, token)
	if err != nil {
		return nil, nil, err
	}
	level, err := Choose(wanted, offer.levels)
	if err != nil {
		return nil, nil, err
	}
	last, err = wrapLayers(context, level)
	return last, gssLayer(context, level, offer.limit), err
}

// securityLayers are the server's offer or the client's choice: a byte of levels, three
// of size, and from the client perhaps a name.
type securityLayers struct {
	levels []Protection
	limit  int
	actAs  string
}

func wrapLayers(context *kerberos.Context, levels ...Protection) ([]byte, error) {
	message := make([]byte, 4)
	if len(levels) > 1 || levels[0] != Authentication {
		binary.BigEndian.PutUint32(message, MaxToken)
	}
	for _, level := range levels {
		message[0] |= byte(level)
	}
	return context.Wrap(message, false)
}

func unwrapLayers(context *kerberos.Context, token []byte) (securityLayers, error) {
	message, _, err := context.Unwrap(token)
	if err != nil {
		return securityLayers{}, err
	}
	if len(message) < 4 {
		return securityLayers{}, errors.New("the message about protection is cut short")
	}
	t := securityLayers{limit: int(binary.BigEndian.Uint32(message) & 0xFFFFFF), actAs: string(message[4:])}
	for _, level := range []Protection{Authentication, Integrity, Privacy} {
		if message[0]&byte(level) != 0 {
			t.levels = append(t.levels, level)
		}
	}
	return t, nil
}

func gssLayer(context *kerberos.Context, level Protection, limit int) *Layer {
	if level == Authentication {
		return nil
	}
	return &Layer{
		PeerLimit: limit,
		Wrap:      func(message []byte) ([]byte, error) { return context.Wrap(message, level == Privacy) },
		Unwrap: func(token []byte) ([]byte, error) {
			message, sealed, err := context.Unwrap(token)
			if err == nil && level == Privacy && !sealed {
				return nil, errors.New("a message is not encrypted, though privacy was agreed")
			}
			return message, err
		},
	}
}
