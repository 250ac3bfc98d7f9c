// Notices prints the licence notices of everything that is linked into a program,
// for `make dist` to put into the release archives.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "notices:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 2 {
		return errors.New("usage: notices GOARCH PACKAGE")
	}
	packages, err := linkedPackages(args[0], args[1])
	if err != nil {
		return err
	}
	notices, err := render(packages)
	if err == nil {
		_, err = os.Stdout.Write(notices)
	}
	return err
}

// linkedPackages lists the packages of a release build. `go run` puts its own
// toolchain first on the PATH.
func linkedPackages(arch, program string) ([]goPackage, error) {
	list := exec.Command("go", "list", "-deps", "-json=Dir,Root,Standard,Module", program)
	list.Env, list.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+arch), os.Stderr
	output, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("listing the packages of %s: %w", program, err)
	}
	var packages []goPackage
	for stream := json.NewDecoder(bytes.NewReader(output)); stream.More(); {
		var p goPackage
		if err := stream.Decode(&p); err != nil {
			return nil, fmt.Errorf("reading the output of go list: %w", err)
		}
		packages = append(packages, p)
	}
	return packages, nil
}
