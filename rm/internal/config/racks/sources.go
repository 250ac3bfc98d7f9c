package racks

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/sitescript"
	"github.com/fairisle/fairisle/internal/text"
)

// script is a program that prints the rack of the address that it is given.
type script string

func (s script) rackOf(ctx context.Context, host string) (string, error) {
	// The name comes from a node or an application, and must not act as an option.
	if host == "" || host[0] == '-' {
		return "", fmt.Errorf("%q is not a host name", host)
	}
	var output strings.Builder
	cmd, err := sitescript.Start(ctx, &output, string(s), address(ctx, host))
	if err == nil {
		err = cmd.Wait()
	}
	if ctx.Err() != nil {
		return "", fmt.Errorf("%s did not answer within %s", s, keys.TopologyTimeout)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", s, err)
	}
	words := strings.Fields(output.String())
	if len(words) != 1 {
		return "", fmt.Errorf("%s printed %d words, not one rack", s, len(words))
	}
	return words[0], nil
}

// table maps addresses or host names to racks.
type table map[string]string

func readTable(path string, log hclog.Logger) (table, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	t := table{}
	for i, line := range text.Lines(string(text.Decode(data))) {
		line, _, _ = strings.Cut(line, "#")
		if err := text.Check(line); err != nil {
			log.Warn("a line of the rack table is ignored", "file", path, "line", i+1, "cause", err)
			continue
		}
		switch columns := strings.Fields(line); len(columns) {
		case 0:
		case 2:
			t[columns[0]] = columns[1]
		default:
			log.Warn("ignoring a line that is not a host and a rack", "file", path, "line", i+1)
		}
	}
	return t, nil
}

func (t table) rackOf(ctx context.Context, host string) (string, error) {
	if rack, found := t[address(ctx, host)]; found {
		return rack, nil
	}
	return t[host], nil
}
