package keys

import "time"

// Key is the name of a setting. Its type says how the value is parsed, so that
// reading a setting as something else does not compile.
type Key interface {
	// Name is the key as a site file spells it.
	Name() string
	// Type is what the reference calls the kind of value.
	Type() string
}

// Duration is the key of a time.
type Duration interface {
	Key
	// Unit is what a number without a unit counts in.
	Unit() time.Duration
}

// Text is the key of a value that is read with the space around it trimmed.
type Text string

// Name implements Key.
func (k Text) Name() string { return string(k) }

// Type implements Key.
func (Text) Type() string { return "text" }

// Verbatim is the key of a value in which spaces matter, such as an ACL or a password.
type Verbatim string

// Name implements Key.
func (k Verbatim) Name() string { return string(k) }

// Type implements Key.
func (Verbatim) Type() string { return "text" }

// List is the key of items that are separated by commas or line ends.
type List string

// Name implements Key.
func (k List) Name() string { return string(k) }

// Type implements Key.
func (List) Type() string { return "list" }

// Bool is the key of true or false.
type Bool string

// Name implements Key.
func (k Bool) Name() string { return string(k) }

// Type implements Key.
func (Bool) Type() string { return "boolean" }

// Int is the key of a whole number of 32 bits.
type Int string

// Name implements Key.
func (k Int) Name() string { return string(k) }

// Type implements Key.
func (Int) Type() string { return "integer" }

// Int64 is the key of a whole number of 64 bits.
type Int64 string

// Name implements Key.
func (k Int64) Name() string { return string(k) }

// Type implements Key.
func (Int64) Type() string { return "long" }

// Float is the key of a finite number.
type Float string

// Name implements Key.
func (k Float) Name() string { return string(k) }

// Type implements Key.
func (Float) Type() string { return "number" }

// Millis is the key of a time in which a bare number counts in milliseconds.
type Millis string

// Name implements Key.
func (k Millis) Name() string { return string(k) }

// Type implements Key.
func (Millis) Type() string { return "time (ms)" }

// Unit implements Duration.
func (Millis) Unit() time.Duration { return time.Millisecond }

// Seconds is the key of a time in which a bare number counts in seconds.
type Seconds string

// Name implements Key.
func (k Seconds) Name() string { return string(k) }

// Type implements Key.
func (Seconds) Type() string { return "time (s)" }

// Unit implements Duration.
func (Seconds) Unit() time.Duration { return time.Second }

// Address is the key of host:port. A value without a port gets that of the key's default.
type Address string

// Name implements Key.
func (k Address) Name() string { return string(k) }

// Type implements Key.
func (Address) Type() string { return "address" }

// ForID returns the key of the same address on one ResourceManager of several.
func (k Address) ForID(id string) Address { return k + "." + Address(id) }
