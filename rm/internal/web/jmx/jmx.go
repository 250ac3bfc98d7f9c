// Package jmx serves /jmx: the beans of Hadoop's ResourceManager that describe
// the cluster, its queues and its nodes, for the dashboards that poll them.
package jmx

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/fairisle/fairisle/rm/internal/view"
	"github.com/fairisle/fairisle/rm/internal/web/refusal"
)

// Beans reads a cluster's figures as Hadoop's beans.
type Beans struct {
	View     *view.Reader
	Hostname string
	// Operator is a user who may view every application.
	Operator string
}

// bean has attributes that are worked out only if a query selects it.
type bean struct {
	name        []property
	modelerType string
	attributes  func() []attribute
}

// attribute has its value in JSON.
type attribute struct{ name, value string }

func number[N int | int64](name string, value N) attribute {
	return attribute{name, strconv.FormatInt(int64(value), 10)}
}

func text(name, value string) attribute {
	quoted, _ := json.Marshal(value) // A string always encodes.
	return attribute{name, string(quoted)}
}

// Serve answers ?qry=PATTERN with the beans that match, and ?get=PATTERN::NAME
// with one attribute of each.
func (b *Beans) Serve(w http.ResponseWriter, r *http.Request) error {
	query, only := cmp.Or(r.URL.Query().Get("qry"), "*:*"), ""
	if r.URL.Query().Has("get") {
		if query, only, _ = strings.Cut(r.URL.Query().Get("get"), "::"); only == "" {
			return refusal.BadRequest.Errorf("get must be a bean's name, two colons and an attribute's name")
		}
	}
	wanted, err := parsePattern(query)
	if err != nil {
		return err
	}
	beans := slices.DeleteFunc(b.all(), func(b bean) bool { return !wanted.matches(b.name) })
	w.Header().Set("Content-Type", "application/json; charset=utf8")
	out := bufio.NewWriter(w)
	write(out, beans, only)
	_ = out.Flush() // The client has gone.
	return nil
}

// write keeps Hadoop's layout, an attribute to a line, because checks grep it.
func write(out *bufio.Writer, beans []bean, only string) {
	fmt.Fprint(out, "{\n  \"beans\" : [")
	for i, b := range beans {
		if i > 0 {
			fmt.Fprint(out, ",")
		}
		separator := " {"
		for _, a := range b.selected(only) {
			fmt.Fprintf(out, "%s\n    %q : %s", separator, a.name, a.value)
			separator = ","
		}
		fmt.Fprint(out, "\n  }")
	}
	fmt.Fprint(out, " ]\n}")
}

func (b bean) selected(only string) []attribute {
	attributes := b.attributes()
	if only != "" {
		attributes = slices.DeleteFunc(attributes, func(a attribute) bool { return a.name != only })
		if len(attributes) == 0 {
			attributes = []attribute{text("result", "ERROR"), text("message", "No attribute with name "+only+" was found.")}
		}
	}
	return append([]attribute{text("name", domain+":"+joined(b.name)), text("modelerType", b.modelerType)}, attributes...)
}

func (b *Beans) all() []bean {
	return append([]bean{
		{beanName("ClusterMetrics"), "ClusterMetrics", b.clusterMetrics},
		{beanName("RMNMInfo"), "org.apache.hadoop.yarn.server.resourcemanager.RMNMInfo", b.liveNodes},
	}, b.queues()...)
}
