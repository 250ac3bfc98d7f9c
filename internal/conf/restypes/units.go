package restypes

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
)

// units holds the size of each of Hadoop's units as a fraction.
var units = map[string][2]int64{
	"p": {1, 1e12}, "n": {1, 1e9}, "u": {1, 1e6}, "m": {1, 1e3}, "": {1, 1},
	"k": {1e3, 1}, "M": {1e6, 1}, "G": {1e9, 1}, "T": {1e12, 1}, "P": {1e15, 1},
	"Ki": {1 << 10, 1}, "Mi": {1 << 20, 1}, "Gi": {1 << 30, 1}, "Ti": {1 << 40, 1}, "Pi": {1 << 50, 1},
}

func checkUnit(unit string) error {
	if _, known := units[unit]; !known {
		return fmt.Errorf("%q is not a unit; the units are p, n, u, m, k, M, G, T, P, Ki, Mi, Gi, Ti and Pi", unit)
	}
	return nil
}

// Convert changes an amount from one of Hadoop's units to another, rounding
// towards zero.
func Convert(amount int64, from, to string) (int64, error) {
	if from == to {
		return amount, nil
	}
	for _, unit := range []string{from, to} {
		if err := checkUnit(unit); err != nil {
			return 0, err
		}
	}
	exact := new(big.Rat).SetInt64(amount)
	exact.Mul(exact, big.NewRat(units[from][0], units[from][1]))
	exact.Quo(exact, big.NewRat(units[to][0], units[to][1]))
	whole := new(big.Int).Quo(exact.Num(), exact.Denom())
	if !whole.IsInt64() {
		return 0, fmt.Errorf("%d%s is too large to count in the unit %q", amount, from, to)
	}
	return whole.Int64(), nil
}

var amountWithUnit = regexp.MustCompile(`^(\d+)\s*([a-zA-Z]*)$`)

// parseAmount reads an amount such as 4 or 2Gi into the given unit, which a
// bare number is taken to be in.
func parseAmount(text, unit string) (int64, error) {
	match := amountWithUnit.FindStringSubmatch(text)
	if match == nil {
		return 0, fmt.Errorf("%q is not an amount such as 4 or 2Gi", text)
	}
	amount, err := strconv.ParseInt(match[1], 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%q is too large", text)
	}
	if match[2] == "" {
		return amount, nil
	}
	return Convert(amount, match[2], unit)
}
