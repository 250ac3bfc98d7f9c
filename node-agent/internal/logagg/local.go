package logagg

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/node-agent/internal/nofollow"
)

// containerLogs are the files to upload for one container.
type containerLogs struct {
	id    yarnid.Container
	files []logFile
}

type logFile struct{ root, name string }

// findLogs lists the wanted plain files at the top of each container's log
// directories, in order. A directory that cannot be listed is an error, because
// a successful upload lets the caller delete it.
func findLogs(app App) ([]containerLogs, error) {
	wanted, err := nameFilter(app.Include, app.Exclude)
	if err != nil {
		return nil, err
	}
	found := map[yarnid.Container][]logFile{}
	for _, root := range app.LogDirs {
		dirs, err := nofollow.ReadDir(root, app.ID.String())
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, dir := range dirs {
			id, err := yarnid.ParseContainer(dir.Name())
			if err != nil || id.Attempt.App != app.ID || !dir.IsDir() || slices.Contains(app.Skipped, dir.Name()) {
				continue
			}
			files, err := nofollow.ReadDir(root, app.ID.String(), dir.Name())
			if err != nil {
				return nil, err
			}
			for _, file := range files {
				if file.Type().IsRegular() && wanted(file.Name()) && !refused(root, id, file.Name()) {
					found[id] = append(found[id], logFile{root, file.Name()})
				}
			}
		}
	}
	var containers []containerLogs
	for _, id := range slices.SortedFunc(maps.Keys(found), yarnid.Container.Compare) {
		slices.SortStableFunc(found[id], func(a, b logFile) int { return strings.Compare(a.name, b.name) })
		containers = append(containers, containerLogs{id, found[id]})
	}
	return containers, nil
}

// refused is true of a hard link to another user's file. It must not cost the
// application its other logs.
func refused(root string, id yarnid.Container, name string) bool {
	file, err := nofollow.Open(root, id.Attempt.App.String(), id.String(), name)
	if err == nil {
		_ = file.Close()
	}
	return errors.Is(err, nofollow.ErrRefused)
}

// nameFilter applies a submission's patterns, which match anywhere in a name.
func nameFilter(include, exclude string) (func(string) bool, error) {
	included, err := regexp.Compile(include)
	if err != nil {
		return nil, fmt.Errorf("the log include pattern: %w", err)
	}
	excluded, err := regexp.Compile(exclude)
	if err != nil {
		return nil, fmt.Errorf("the log exclude pattern: %w", err)
	}
	return func(name string) bool {
		return included.MatchString(name) && (exclude == "" || !excluded.MatchString(name))
	}, nil
}
