package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/fairisle/fairisle/fairsched/policy/finding"
	"github.com/fairisle/fairisle/internal/conf/queuefile"
	"github.com/fairisle/fairisle/internal/conf/schedconf"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/internal/text/display"
)

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check FILE",
		Short: "Check an allocation file or a capacity-scheduler.xml, without a cluster",
		Long: `Check an allocation file or a capacity-scheduler.xml, without a cluster. FILE is a
path or an hdfs:// URI. If it is a configuration directory, the file that the
ResourceManager would load from there is checked.

Each finding is printed as FILE:LINE: error: message, or likewise as a warning.
Exits with 0 if the file loads, with or without warnings. The configuration
supplies the site's resource types and scheduler settings.`,
		Example: `  fairisle check /etc/hadoop/conf
  fairisle check --conf /etc/hadoop/conf new-capacity-scheduler.xml`,
		Args:              takes("FILE"),
		ValidArgsFunction: completeXMLFile,
	}
	dir := confFlag(cmd, "Hadoop's defaults")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		siteDir, uri := *dir, args[0]
		if info, err := os.Stat(uri); err == nil && info.IsDir() {
			siteDir, uri = uri, ""
		} else if uri == "" {
			return errors.New("the name of the file is empty")
		}
		conf, err := siteconf.Load(siteDir)
		if err != nil {
			return err
		}
		for _, warning := range conf.Warnings() {
			printNotice(cmd, warning)
		}
		file, err := queuefile.Load(conf, uri, nil)
		if err != nil {
			return err
		}
		if uri == "" {
			choice, _ := schedconf.Choose(conf) // Load has reported the error.
			printNotice(cmd, fmt.Sprintf("the queue policy is %s's, because %s", choice.Policy, choice.Why()))
		}
		if file.URI == "" {
			return fmt.Errorf("%s has no allocation file to check", siteDir)
		}
		return printFindings(cmd, file.URI, file.Findings)
	}
	return cmd
}

// printFindings keeps the verdict on stderr, so that stdout is all findings.
func printFindings(cmd *cobra.Command, file string, findings []finding.Finding) error {
	counts := map[finding.Severity]int{}
	for _, f := range findings {
		counts[f.Severity]++
		fmt.Fprintln(cmd.OutOrStdout(), display.Line(f.In(file)))
	}
	warnings := display.Count(counts[finding.Warning], "warning", "warnings")
	if counts[finding.Error] > 0 {
		return fmt.Errorf("%s does not load: %s, %s", file, display.Count(counts[finding.Error], "error", "errors"), warnings)
	}
	printNotice(cmd, fmt.Sprintf("%s loads, with %s", file, warnings))
	return nil
}
