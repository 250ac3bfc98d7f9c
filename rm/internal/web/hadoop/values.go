package hadoop

import (
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/view"
	"github.com/fairisle/fairisle/rm/internal/web/jersey"
)

// values writes what the replies of several subjects share.
type values struct {
	view *view.Reader
	info model.Info
}

// resources writes Hadoop's ResourceInfo.
func (a *values) resources(w *jersey.Writer, name string, v resource.Vector) {
	w.Element(name, func() { a.resourceFields(w, v) })
}

func (a *values) resourceFields(w *jersey.Writer, v resource.Vector) {
	w.Int("memory", v[resource.Memory])
	w.Int("vCores", min(v[resource.VCores], math.MaxInt32))
	w.Element("resourceInformations", func() {
		i := 0
		jersey.List(w, "resourceInformation", a.info.Types, func(t *resource.Type) {
			// Hadoop states the sizes of containers for configured types only.
			least, most := int64(0), int64(math.MaxInt64)
			if i > resource.VCores {
				least, most = a.info.MinAllocation[i], orUnlimited(a.info.MaxAllocation[i])
			}
			w.Empty("attributes")
			w.Int("maximumAllocation", most)
			w.Int("minimumAllocation", least)
			w.Text("name", t.Name)
			w.Text("resourceType", "COUNTABLE")
			w.Text("units", t.Unit)
			w.Int("value", orUnlimited(v[i]))
			i++
		})
	})
}

func (a *values) writeEntry(w *jersey.Writer, i int, v resource.Vector) {
	w.Text("key", a.info.Types[i].Name)
	w.Text("value", strconv.FormatInt(v[i], 10))
}

// orUnlimited gives Hadoop's figure for the largest amount that can be asked for.
func orUnlimited(amount int64) int64 {
	if amount == resource.MaxAmount {
		return math.MaxInt64
	}
	return amount
}

// resourceBody is a ResourceInfo in a request.
type resourceBody struct {
	Memory int64 `xml:"memory"`
	VCores int32 `xml:"vCores"`
}

func (a *values) elapsed(started, finished time.Time) int64 {
	if finished.IsZero() {
		finished = a.view.Now()
	}
	return max(finished.UnixMilli()-started.UnixMilli(), 0)
}

// listed returns the distinct values of a parameter that may be repeated, and
// may hold several with commas between them.
func listed(query url.Values, name string) []string {
	var values []string
	for value := range strings.SplitSeq(strings.Join(query[name], ","), ",") {
		if value = strings.TrimSpace(value); value != "" {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// oneOf returns the choice that text spells, in any case.
func oneOf[T ~string](text string, choices []T) (T, bool) {
	i := slices.IndexFunc(choices, func(c T) bool { return strings.EqualFold(string(c), strings.TrimSpace(text)) })
	if i < 0 {
		return "", false
	}
	return choices[i], true
}

// javaList spells choices as Java prints an array.
func javaList[T ~string](choices []T) string {
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return "[" + strings.Join(names, ", ") + "]"
}
