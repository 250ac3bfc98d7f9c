// Fairisle is a ResourceManager and node agent for Hadoop YARN, with the
// commands to operate them. docs/cli.md is its manual.
package main

import (
	"os"

	"github.com/fairisle/fairisle/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
