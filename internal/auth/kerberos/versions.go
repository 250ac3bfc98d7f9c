package kerberos

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"

	"github.com/fairisle/fairisle/internal/auth/principal"
)

// A keytab that was made from a password, as those for Active Directory often are,
// holds the right key under a guessed version. Java takes the version for a hint,
// so such keytabs are in use; the library would refuse them.

// openTicket tries each of the service's keys that is of the ticket's cipher.
func openTicket(t *messages.Ticket, service principal.Name, keys *keytab.Keytab) bool {
	for _, entry := range slices.Backward(keys.Entries) {
		holder := entry.Principal
		if entry.Key.KeyType == t.EncPart.EType && holder.Realm == service.Realm && slices.Equal(holder.Components, service.Components()) && t.Decrypt(entry.Key) == nil {
			return true
		}
	}
	return false
}

// preferHighest dates the keys in the order of their versions, since the library
// logs in with the one that was written last.
func preferHighest(keys *keytab.Keytab) {
	order := make([]int, len(keys.Entries))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int {
		a, b := &keys.Entries[i], &keys.Entries[j]
		return cmp.Or(cmp.Compare(a.KVNO, b.KVNO), a.Timestamp.Compare(b.Timestamp))
	})
	for rank, i := range order {
		keys.Entries[i].Timestamp = time.Unix(int64(rank), 0)
	}
}

// missingVersion reads the library's error, which is all that it keeps of the KDC's reply.
var missingVersion = regexp.MustCompile(`matching key not found.* kvno: ([1-9]\d*)`)

// relabel gives the keys the version for want of which a log-in has failed. It
// reports false after any other outcome.
func relabel(keys *keytab.Keytab, outcome error) bool {
	if outcome == nil {
		return false
	}
	match := missingVersion.FindStringSubmatch(outcome.Error())
	if match == nil {
		return false
	}
	version, err := strconv.ParseUint(match[1], 10, 32)
	for i := range keys.Entries {
		keys.Entries[i].KVNO = uint32(version)
	}
	return err == nil
}
