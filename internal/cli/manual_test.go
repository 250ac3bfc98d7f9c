package cli

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// leaves returns the commands below one that do something.
func leaves(cmd *cobra.Command) (found []*cobra.Command) {
	if !cmd.HasSubCommands() {
		return []*cobra.Command{cmd}
	}
	for _, child := range cmd.Commands() {
		found = append(found, leaves(child)...)
	}
	return found
}

// sectionOf returns the manual's section whose heading names a command.
func sectionOf(manual, name string) string {
	for _, section := range strings.Split(manual, "\n## ") {
		heading, _, _ := strings.Cut(section, "\n")
		if slices.Contains(regexp.MustCompile(`, | and `).Split(heading, -1), name) {
			return section
		}
	}
	return ""
}

func TestTheManualHasEveryCommandAndFlag(t *testing.T) {
	text, err := os.ReadFile("../../docs/cli.md")
	require.NoError(t, err)
	commands := leaves(rootCommand())
	require.Greater(t, len(commands), 20)
	overview, _, _ := strings.Cut(string(text), "\n## ")
	for _, cmd := range commands {
		name := strings.TrimPrefix(cmd.CommandPath(), "fairisle ")
		assert.True(t, strings.Contains(overview, "`"+name+"`") || strings.Contains(overview, "`"+name+" "), "the table at the top of docs/cli.md lacks %s", name)
		section := sectionOf(string(text), name)
		if !assert.NotEmpty(t, section, "docs/cli.md has no heading that names %s", name) {
			continue
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			// --conf is described once, for all commands.
			where := map[bool]string{true: string(text), false: section}[flag.Name == "conf"]
			for _, spelling := range []string{"--" + flag.Name, "-" + flag.Shorthand} {
				named := regexp.MustCompile("[ `[]" + spelling + "[ `\\]\n]").MatchString(where)
				assert.True(t, named || spelling == "-", "docs/cli.md does not name %s of %s", spelling, name)
			}
		})
	}
}

func TestEveryCommandHasExamplesWhoseFlagsExist(t *testing.T) {
	for _, cmd := range leaves(rootCommand()) {
		assert.Contains(t, cmd.Example, cmd.CommandPath())
		for _, call := range regexp.MustCompile(cmd.CommandPath()+`( [^\n&|>]*)`).FindAllStringSubmatch(cmd.Example, -1) {
			own, _, _ := strings.Cut(call[1], " -- ")
			for _, flag := range regexp.MustCompile(` --([a-z-]+)`).FindAllStringSubmatch(own, -1) {
				assert.NotNil(t, cmd.Flag(flag[1]), "%s has no --%s", cmd.CommandPath(), flag[1])
			}
		}
	}
}
