package cli

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fairisle/fairisle/internal/cli/rmclient"
	"github.com/fairisle/fairisle/internal/text/display"
	"github.com/fairisle/fairisle/internal/yarnid"
)

// completionPatience is how long a shell may be kept waiting.
const completionPatience = 3 * time.Second

// candidates asks the cluster for words that may continue what has been typed, and
// offers each with a description. It offers nothing if it fails.
type candidates func(ctx context.Context, client *rmclient.Client, typed string, offer func(word, description string))

// plainWord is what no shell acts on. Anybody can name a queue.
var plainWord = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.:@+-]*$`)

func (find candidates) complete(cmd *cobra.Command, args []string, typed string) (words []cobra.Completion, _ cobra.ShellCompDirective) {
	client, err := connect(cmd)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(cmd.Context(), completionPatience)
	defer cancel()
	find(ctx, client, typed, func(word, description string) {
		if plainWord.MatchString(word) && strings.HasPrefix(word, typed) && !slices.Contains(args, word) {
			// Some shells' scripts expand a description as well.
			words = append(words, cobra.CompletionWithDesc(word, strings.Map(inert, display.Line(description))))
		}
	})
	return words, cobra.ShellCompDirectiveNoFileComp
}

func inert(r rune) rune {
	if strings.ContainsRune("$`\\'\"<>", r) {
		return '?'
	}
	return r
}

// completeEach completes each argument from the source at its position.
func completeEach(sources ...candidates) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) >= len(sources) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return sources[len(args)].complete(cmd, args, typed)
	}
}

func completeFlag(cmd *cobra.Command, flag string, source candidates) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, source.complete))
}

func completeStates(cmd *cobra.Command, states []string) {
	words := strings.Fields(strings.ToLower(strings.Join(states, " ")))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("state", cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

func completeXMLFile(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return []cobra.Completion{"xml"}, cobra.ShellCompDirectiveFilterFileExt
}

func anyOf(sources ...candidates) candidates {
	return func(ctx context.Context, client *rmclient.Client, typed string, offer func(string, string)) {
		for _, find := range sources {
			find(ctx, client, typed, offer)
		}
	}
}

func appsMatching(ctx context.Context, client *rmclient.Client, filter rmclient.Filter, offer func(string, string)) {
	apps, _ := client.Apps(ctx, filter)
	for _, app := range apps {
		offer(app.ID, app.Outcome()+" "+app.User+" "+shortened(app.Name, maxName))
	}
}

func allApps(ctx context.Context, client *rmclient.Client, _ string, offer func(string, string)) {
	appsMatching(ctx, client, rmclient.Filter{}, offer)
}

func activeApps(ctx context.Context, client *rmclient.Client, _ string, offer func(string, string)) {
	appsMatching(ctx, client, rmclient.Filter{Active: true}, offer)
}

// typedApp finds the application in the start of a container's id.
var typedApp = regexp.MustCompile(`^container_(?:e\d+_)?(\d+_\d{4,})`)

// containersOfApp offers nothing until the id is typed as far as its application.
func containersOfApp(ctx context.Context, client *rmclient.Client, typed string, offer func(string, string)) {
	if match := typedApp.FindStringSubmatch(typed); match != nil {
		id, _ := yarnid.ParseApp("application_" + match[1])
		containers, _ := client.Containers(ctx, id)
		for _, ct := range containers {
			offer(ct.ID, containerState(ct)+" "+ct.Node)
		}
	}
}

func offerQueues(ctx context.Context, client *rmclient.Client, typed string, leavesOnly bool, offer func(string, string)) {
	queues, _ := client.Queues(ctx)
	for _, q := range queues {
		if leavesOnly && !q.Leaf {
			continue
		}
		if !strings.HasPrefix(q.Name, typed) {
			q.Name = strings.TrimPrefix(q.Name, "root.")
		}
		offer(q.Name, "uses "+display.Size(q.Used))
	}
}

func allQueues(ctx context.Context, client *rmclient.Client, typed string, offer func(string, string)) {
	offerQueues(ctx, client, typed, false, offer)
}

func leafQueues(ctx context.Context, client *rmclient.Client, typed string, offer func(string, string)) {
	offerQueues(ctx, client, typed, true, offer)
}

func presentNodes(ctx context.Context, client *rmclient.Client, _ string, offer func(string, string)) {
	nodes, _ := client.Nodes(ctx)
	for _, node := range nodes {
		if node.Present() {
			offer(node.ID, node.State)
		}
	}
}
