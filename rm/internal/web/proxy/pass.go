package proxy

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"time"

	"github.com/fairisle/fairisle/internal/yarnid"
)

// A pass lets a sandboxed page, whose requests carry no cookie, read its own
// application's pages as its viewer. It opens nothing else.
type pass struct {
	app  yarnid.App
	user string
	// target is a digest of the tracking address. Without it an application could
	// name another's address once its page is open, and read that one's pages.
	target [sha256.Size]byte
}

func newPass(app yarnid.App, user string, target Target) pass {
	return pass{app, user, sha256.Sum256([]byte(target.URL))}
}

// passKey signs passes. It never leaves the process: a page that is loaded again
// gets a new pass.
type passKey []byte

func newPassKey() passKey { return passKey(rand.Text()) }

func (k passKey) sign(app yarnid.App, fields []byte) []byte {
	mac := hmac.New(sha256.New, k)
	mac.Write([]byte(app.String() + "/"))
	mac.Write(fields)
	return mac.Sum(nil)
}

const expirySize = 8

// write returns text for a segment of a path.
func (k passKey) write(p pass, expires time.Time) string {
	fields := binary.BigEndian.AppendUint64(nil, uint64(expires.UnixMilli()))
	fields = append(append(fields, p.target[:]...), p.user...)
	return base64.RawURLEncoding.EncodeToString(append(k.sign(p.app, fields), fields...))
}

// read reports false unless the text is a pass of ours for the application, and in date.
func (k passKey) read(app yarnid.App, text string, now time.Time) (pass, bool) {
	raw, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(raw) < sha256.Size || !hmac.Equal(raw[:sha256.Size], k.sign(app, raw[sha256.Size:])) {
		return pass{}, false
	}
	expiry, rest := raw[sha256.Size:][:expirySize], raw[sha256.Size+expirySize:]
	return pass{app, string(rest[sha256.Size:]), [sha256.Size]byte(rest)}, now.UnixMilli() < int64(binary.BigEndian.Uint64(expiry))
}
