// Package logarchive knows where a site keeps aggregated logs, for the agent that
// writes them and for their readers, and reads them. Each node has one TFile for
// each application.
package logarchive

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/internal/hadoopfs"
	"github.com/fairisle/fairisle/internal/yarnid"
)

// TempSuffix ends the name of a file that is still being written.
const TempSuffix = ".tmp"

const buckets = 10000

// Place is where a site's aggregated logs are.
type Place struct {
	// Root is as Key gives it, and Location is the same with its file system.
	Key      keys.Text
	Root     string
	Location hadoopfs.Location
	// Rank is the position of TFile among the site's formats, or -1. Hadoop's
	// readers stop at the first format with any file, and its nodes write the first.
	Rank   int
	suffix string
}

// Locate reads the site's settings.
func Locate(site *siteconf.Conf) (Place, error) {
	r, format := site.Reader(), "TFile"
	formats := r.List(keys.LogFormats)
	p := Place{Key: keys.RemoteLogDir, Rank: slices.IndexFunc(formats, func(name string) bool {
		return strings.HasSuffix(r.Get(keys.LogFormatClass.For(name)), ".LogAggregationTFileController")
	})}
	if p.Rank >= 0 {
		format = formats[p.Rank]
	}
	// A format may have a directory and a suffix of its own.
	own := keys.LogFormatDir.For(format)
	if r.Get(own) != "" {
		p.Key = own
	}
	p.Root, p.suffix = r.Get(p.Key), cmp.Or(r.Get(keys.LogFormatDirSuffix.For(format)), r.Get(keys.RemoteLogDirSuffix)+"-"+strings.ToLower(format))
	if p.Location = hadoopfs.Parse(p.Root); p.Location.Scheme == "" {
		fs := hadoopfs.Parse(r.Get(keys.DefaultFS))
		p.Location.Scheme, p.Location.Authority = cmp.Or(fs.Scheme, "file"), fs.Authority
	}
	if !path.IsAbs(p.Location.Path) {
		r.Failf(p.Key, "%q is not an absolute path or URI", p.Root)
	}
	return p, r.Err()
}

// Dir is an application's directory, relative to the root.
func (p *Place) Dir(user string, app yarnid.App) string {
	return path.Join(user, "bucket-"+p.suffix, fmt.Sprintf("%04d", app.Seq%buckets), app.String())
}

// olderDir is where Hadoop wrote before it had buckets.
func (p *Place) olderDir(user string, app yarnid.App) string {
	return path.Join(user, p.suffix, app.String())
}
