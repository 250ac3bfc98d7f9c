package jersey

import (
	"mime"
	"net/http"
	"strconv"
	"strings"
)

// Choose returns XML if the request prefers it, and else the route's kind of
// JSON. The highest quality wins, then a named type over a wildcard, then the
// one listed first.
func Choose(r *http.Request, json Notation) Notation {
	chosen, best, bestIsNamed := json, 0.0, false
	for offer := range strings.SplitSeq(strings.Join(r.Header.Values("Accept"), ","), ",") {
		media, params, _ := mime.ParseMediaType(offer)
		quality, err := strconv.ParseFloat(params["q"], 64)
		if err != nil {
			quality = 1
		}
		named := isXML(media) || isJSON(media)
		if !named && media != "*/*" && media != "application/*" {
			continue
		}
		if quality > best || quality == best && quality > 0 && named && !bestIsNamed {
			chosen, best, bestIsNamed = json, quality, named
			if isXML(media) {
				chosen = XML
			}
		}
	}
	return chosen
}

// Reply answers a request with a document in the notation that it prefers.
func Reply(w http.ResponseWriter, r *http.Request, status int, json Notation, root string, body func(*Writer)) {
	notation := Choose(r, json)
	w.Header().Set("Content-Type", notation.ContentType())
	w.Header().Add("Vary", "Accept")
	w.WriteHeader(status)
	_ = Write(w, notation, root, body) // The client has gone, and nobody is left to tell.
}

func isXML(media string) bool  { return media == "application/xml" || media == "text/xml" }
func isJSON(media string) bool { return media == "application/json" }
