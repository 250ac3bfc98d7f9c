package trackerrpc

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// compareVersions orders versions such as 3.4.2 and 3.5.0-SNAPSHOT. A snapshot
// comes before its release; any other suffix is a vendor's, and does not count.
func compareVersions(a, b string) int {
	rank := func(version string) int {
		if strings.HasSuffix(version, "-SNAPSHOT") {
			return 0
		}
		return 1
	}
	return cmp.Or(slices.Compare(versionNumbers(a), versionNumbers(b)), cmp.Compare(rank(a), rank(b)))
}

// versionNumbers drops trailing zeros, so that 3.4 equals 3.4.0.
func versionNumbers(version string) (numbers []int) {
	version, _, _ = strings.Cut(version, "-")
	for part := range strings.SplitSeq(version, ".") {
		n, err := strconv.Atoi(part)
		if err != nil {
			break
		}
		numbers = append(numbers, n)
	}
	for len(numbers) > 0 && numbers[len(numbers)-1] == 0 {
		numbers = numbers[:len(numbers)-1]
	}
	return numbers
}
