package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fairisle/fairisle/fairsched/policy/fair/allocfile"
	"github.com/fairisle/fairisle/internal/conf/allocsource"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/internal/text/display"
)

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check FILE",
		Short: "Check an allocation file, without a cluster",
		Long: `Check an allocation file, without a cluster. FILE is a path or an hdfs:// URI.

Each finding is printed as FILE:LINE: error: message, or likewise as a warning.
Exits with 0 if the file loads, with or without warnings. The configuration
supplies the site's resource types and scheduler settings.`,
		Example:           "  fairisle check --conf /etc/hadoop/conf fair-scheduler.xml",
		Args:              takes("FILE"),
		ValidArgsFunction: completeXMLFile,
	}
	dir := confFlag(cmd, "Hadoop's defaults")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		conf, err := siteconf.Load(*dir)
		if err != nil {
			return err
		}
		for _, warning := range conf.Warnings() {
			printNotice(cmd, warning)
		}
		source, err := allocsource.Find(conf)
		if err != nil {
			return err
		}
		source.URI = args[0]
		result, err := source.Load(nil)
		if err != nil {
			return err
		}
		return printFindings(cmd, args[0], result)
	}
	return cmd
}

// printFindings keeps the verdict on stderr, so that stdout is all findings.
func printFindings(cmd *cobra.Command, file string, result allocfile.Result) error {
	counts := map[allocfile.Severity]int{}
	for _, finding := range result.Findings {
		counts[finding.Severity]++
		fmt.Fprintln(cmd.OutOrStdout(), display.Line(finding.In(file)))
	}
	warnings := display.Count(counts[allocfile.Warning], "warning", "warnings")
	if result.Config == nil {
		return fmt.Errorf("%s does not load: %s, %s", file, display.Count(counts[allocfile.Error], "error", "errors"), warnings)
	}
	printNotice(cmd, fmt.Sprintf("%s loads, with %s", file, warnings))
	return nil
}
