package siteconf

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fairisle/fairisle/internal/conf/xmldoc"
)

// maxIncludes bounds the files that one site file may pull in, at any depth.
const maxIncludes = 100

// include reads an <xi:include>, or its <xi:fallback> if the file is missing.
func (l *loader) include(e *xmldoc.Element) error {
	fail := func(format string, args ...any) error {
		return Remark{l.file(), e.Line, fmt.Sprintf(format, args...)}
	}
	href := e.Attrs["href"]
	if href == "" {
		l.warn(e.Line, "<%s> has no href, and includes nothing", e.Name)
		return nil
	}
	if u, err := url.Parse(href); err == nil && u.Scheme == "file" {
		href = u.Path + u.Opaque
	} else if strings.Contains(href, "://") {
		return fail("cannot include %s: only local files can be included", xmldoc.Quote(href))
	}
	path, found := l.find(href)
	if !found {
		for _, child := range e.Children {
			if child.Local() == "fallback" {
				return l.walk(child.Children...)
			}
		}
		return fail("the included file %s does not exist, and there is no fallback", xmldoc.Quote(href))
	}
	if slices.Contains(l.reading, path) {
		return fail("%s includes itself", path)
	}
	if l.includes++; l.includes > maxIncludes {
		return fail("more than the limit of %d files are included", maxIncludes)
	}
	return l.readFile(path)
}

// find looks for an included file where Hadoop does: in the configuration
// directory, which is on its class path, and then beside the including file.
func (l *loader) find(href string) (path string, found bool) {
	paths := []string{href}
	if !filepath.IsAbs(href) {
		paths = []string{filepath.Join(l.conf.dir, href), filepath.Join(filepath.Dir(l.file()), href)}
	}
	for _, path := range paths {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			return path, true
		}
	}
	return "", false
}
