package shuffle

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/fairisle/fairisle/internal/yarnid"
)

// fetch is what a reducer asks for: its partition of each map's output.
type fetch struct {
	app       yarnid.App
	reduce    int32
	maps      []string
	keepAlive bool
}

// parseFetch reads a query such as
// job=job_1700000000000_0001&reduce=0&map=attempt_A,attempt_B.
func parseFetch(rawQuery string) (fetch, error) {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return fetch{}, fmt.Errorf("bad query: %w", err)
	}
	if len(query["job"]) != 1 || len(query["reduce"]) != 1 || len(query["map"]) == 0 {
		return fetch{}, errors.New("the query needs one job, one reduce and at least one map parameter")
	}
	job := query.Get("job")
	number, isJob := strings.CutPrefix(job, "job_")
	app, err := yarnid.ParseApp("application_" + number)
	if !isJob || err != nil {
		return fetch{}, fmt.Errorf("bad job parameter %q", job)
	}
	reduce, err := strconv.ParseUint(query.Get("reduce"), 10, 31)
	if err != nil {
		return fetch{}, fmt.Errorf("bad reduce parameter %q", query.Get("reduce"))
	}
	maps := strings.Split(strings.Join(query["map"], ","), ",")
	for _, id := range maps {
		if !isMapID(id) {
			return fetch{}, fmt.Errorf("bad map parameter %q", id)
		}
	}
	keepAlive := strings.EqualFold(query.Get("keepAlive"), "true")
	return fetch{app: app, reduce: int32(reduce), maps: maps, keepAlive: keepAlive}, nil
}

// isMapID reports whether id is safe as a directory's name. It does not insist
// on MapReduce's attempt IDs, because other engines lay out their output the
// same way under names of their own.
func isMapID(id string) bool {
	const maxFileName = 255
	return id != "" && len(id) <= maxFileName && !strings.ContainsFunc(id, func(r rune) bool {
		return r != '_' && r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
}

// sign is how both ends show that they hold the job's secret: the reducer signs
// the port and URL, and the service signs that signature.
func sign(secret []byte, message string) string {
	mac := hmac.New(sha1.New, secret)
	mac.Write([]byte(message))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}
