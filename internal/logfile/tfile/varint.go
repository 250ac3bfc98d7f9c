package tfile

import "io"

// appendInt encodes a number in TFile's variable-length form, which is not the
// one that Writables use. The first byte tells how many bytes follow and, for
// up to three, also holds the number's top bits.
func appendInt(b []byte, n int64) []byte {
	switch {
	case -32 <= n && n < 128:
		return append(b, byte(n))
	case -20<<8 <= n && n < 20<<8:
		return append(b, byte(n>>8-52), byte(n))
	case -16<<16 <= n && n < 16<<16:
		return append(b, byte(n>>16-88), byte(n>>8), byte(n))
	case -8<<24 <= n && n < 8<<24:
		return append(b, byte(n>>24-112), byte(n>>16), byte(n>>8), byte(n))
	}
	size := 4
	for top := n >> 31; top != 0 && top != -1; top >>= 8 {
		size++
	}
	b = append(b, byte(size-129))
	for i := size - 1; i >= 0; i-- {
		b = append(b, byte(n>>(8*i)))
	}
	return b
}

// appendSized encodes data after its length.
func appendSized[T ~string | ~[]byte](b []byte, data T) []byte {
	return append(appendInt(b, int64(len(data))), data...)
}

// readInt is the reverse of appendInt.
func readInt(r io.ByteReader) (int64, error) {
	b, err := r.ReadByte()
	n, following := int64(int8(b)), 0
	switch {
	case n >= -32:
	case n >= -72:
		n, following = n+52, 1
	case n >= -104:
		n, following = n+88, 2
	case n >= -120:
		n, following = n+112, 3
	default:
		following = int(n) + 129 - 1
		b, err = r.ReadByte()
		n = int64(int8(b))
	}
	for ; following > 0 && err == nil; following-- {
		b, err = r.ReadByte()
		n = n<<8 | int64(b)
	}
	return n, err
}
